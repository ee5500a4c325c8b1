"""After any mix of actions and disconnects, what a client built equals what it fetches anew."""

import random

import pytest

from tests.support import eventually

STATES = [
    "read_receipts",
    "dms",
    "channel_unreads",
    "private_channels",
    "mentions",
    "unread_count",
    "pins",
]


class Tab:
    def __init__(self, person, channel):
        self.person, self.channel = person, channel
        self.earlier, self.cursor = [], None
        self.stream = person.stream(channel)
        self.stream.next("messages")

    def drop(self):
        if self.stream:
            self.stream.close()
            self.earlier += self.stream.messages
            self.cursor = self.stream.last_event_id or self.cursor
            self.stream = None

    def resume(self):
        self.stream = self.stream or self.person.stream(self.channel, last_event_id=self.cursor)

    @property
    def delivered(self):
        return self.earlier + self.stream.messages

    def built(self):
        latest = {each["id"]: each for each in self.delivered}
        states = {event: [frame.raw for frame in self.stream.of(event)][-1:] for event in STATES}
        return {key: each for key, each in latest.items() if not each["deleted"]}, states

    def fetched(self):
        history = self.person.get_json("/api/history", channel=self.channel, limit=200)
        states = {
            event: [self.person.get(f"/api/{event}", params={"channel": self.channel}).content]
            for event in STATES
        }
        return {each["id"]: each for each in history["messages"]}, states


@pytest.mark.parametrize("seed", range(4))
def test_the_stream_builds_what_is_fetched(server, seed):
    chance = random.Random(seed)
    people = [server.user(name) for name in ("ann", "bob", "cy")]
    channels = [
        people[0].new_channel(people),
        people[0].new_channel(people, private=True),
        "dm:" + ":".join(person.username for person in people),
    ]
    tabs = [Tab(person, channel) for person, channel in zip(people, channels, strict=True)]
    alive = {}
    read_through = {(person, channel): 0 for person in people for channel in channels}

    def text():
        return chance.choice(["plain", "*x*", "@everyone", f"@{chance.choice(people).username}"])

    for _ in range(90):
        person, action = chance.choice(people), chance.randrange(12)
        if action < 3 or not alive:
            channel = chance.choice(channels)
            message = person.post_message(channel, text())
            alive[message["id"]] = (person, channel, message["posted"])
            read_through[person, channel] = message["posted"]
            continue
        message_id = chance.choice(sorted(alive))
        author, channel, posted = alive[message_id]
        path, mark = f"/api/messages/{message_id}", {"channel": channel, "message_id": message_id}
        method = chance.choice(["PUT", "PUT", "DELETE"])
        match action:
            case 3:
                author.patch(path, json={"text": text()}).raise_for_status()
            case 4:
                server.sql("UPDATE message SET text = %s WHERE id = %s", [text(), message_id])
            case 5:
                person.request(
                    method, f"{path}/reactions/{chance.choice('👍🎉')}"
                ).raise_for_status()
            case 6:
                person.request(method, f"{path}/pin").raise_for_status()
            case 7:
                author.delete(path).raise_for_status()
                del alive[message_id]
            case 8:
                person.post("/api/read", json=mark).raise_for_status()
                read_through[person, channel] = max(read_through[person, channel], posted)
            case 9:
                person.post("/api/unread", json=mark).raise_for_status()
                read_through[person, channel] = min(read_through[person, channel], posted - 1)
            case 10:
                chance.choice(tabs).drop()
            case 11:
                chance.choice(tabs).resume()

    for tab in tabs:
        tab.resume()
        fetched = tab.fetched()
        try:
            eventually(lambda tab=tab, fetched=fetched: tab.built() == fetched)
        finally:
            assert tab.built() == fetched
        versions = [(each["id"], each["cursor"]) for each in tab.delivered]
        assert len(versions) == len(set(versions))
        counts = tab.person.get_json("/api/channel_unreads")["unreads"]
        counts[channels[2]] = tab.person.get_json("/api/dms")["dms"][0]["unread"]
        for channel in channels:
            mark = read_through[tab.person, channel]
            assert counts[channel] == sum(c == channel and p > mark for _, c, p in alive.values())
