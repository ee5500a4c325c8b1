"""A made-up Slack export of any size, in the shape of a present-day one."""

import json
import random
import zipfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PEOPLE = 500
CHANNELS = 50
MESSAGES_A_DAY = 100  # In each channel.
# The share of messages that have each of these.
MARKUP, REPLIES, REACTED, EDITED, FROM_BOTS = 0.25, 0.2, 0.15, 0.05, 0.03

_FIRST_DAY = 1_600_000_000
_EMOJI = ["+1", "tada", "eyes", "heart", "white_check_mark", "pray::skin-tone-3"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]


class ExportMaker:
    def __init__(self) -> None:
        self._dice = dice = random.Random(1)
        self._words = ["".join(dice.choices(_SYLLABLES, k=dice.randint(1, 4))) for _ in range(9999)]
        self._ids = [f"U{number:08}" for number in range(PEOPLE)]
        self.counts: Counter[str] = Counter()

    def write(self, path: Path, messages: int) -> None:
        users = [{"id": each, "team_id": "T1", "name": each.lower()} for each in self._ids]
        channels = [
            {"id": f"C{n}", "name": f"room-{n}", "members": self._dice.sample(self._ids, 100)}
            for n in range(CHANNELS)
        ]
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("users.json", json.dumps(users))
            archive.writestr("channels.json", json.dumps(channels))
            for number, done in enumerate(range(0, messages, MESSAGES_A_DAY)):
                start = _FIRST_DAY + number // CHANNELS * 86_400
                day = [self._message(start, n) for n in range(min(MESSAGES_A_DAY, messages - done))]
                name = f"room-{number % CHANNELS}/{datetime.fromtimestamp(start, UTC):%F}.json"
                archive.writestr(name, json.dumps(day))

    def _message(self, start: int, place: int) -> Json:
        dice = self._dice
        message: Json = {"type": "message", "ts": f"{start + place}.000100"}
        if dice.random() < FROM_BOTS:
            alert = {
                "title": self._phrase(4),
                "title_link": "https://ci.example/1",
                "color": "good",
            }
            message |= {"username": "ci", "attachments": [alert | {"text": self._phrase(9)}]}
        else:
            message |= self._typed()
        if place and dice.random() < REPLIES:
            message["thread_ts"] = f"{start + dice.randrange(place)}.000100"
        if dice.random() < EDITED:
            message["edited"] = {"ts": f"{start + place + 30}.000000"}
        if dice.random() < REACTED:
            message["reactions"] = [
                {"name": name, "users": dice.sample(self._ids, dice.randint(1, 2))}
                for name in dice.sample(_EMOJI, dice.randint(1, 2))
            ]
        self.counts["replies"] += "thread_ts" in message
        self.counts["reactions"] += sum(len(each["users"]) for each in message.get("reactions", ()))
        return message

    def _typed(self) -> Json:
        dice, text = self._dice, self._phrase(self._dice.randint(2, 20)) + ". "
        elements: list[Json] = [{"type": "text", "text": text}]
        if dice.random() < MARKUP:
            word, user = self._phrase(1), dice.choice(self._ids)
            choices: list[tuple[str, Json]] = [
                (f"<@{user}>", {"type": "user", "user_id": user}),
                (
                    f"<https://x.example/{word}>",
                    {"type": "link", "url": f"https://x.example/{word}"},
                ),
                (f"*{word}*", {"type": "text", "text": word, "style": {"bold": True}}),
                (f"`{word}`", {"type": "text", "text": word, "style": {"code": True}}),
                (":tada:", {"type": "emoji", "name": "tada"}),
            ]
            mrkdwn, element = dice.choice(choices)
            text += mrkdwn
            elements.append(element)
        section = {"type": "rich_text_section", "elements": elements}
        user = dice.choice(self._ids)
        return {
            "user": user,
            "team": "T1",
            "text": text,
            "user_profile": {"name": user.lower(), "real_name": user, "is_restricted": False},
            "blocks": [{"type": "rich_text", "block_id": "b1", "elements": [section]}],
        }

    def _phrase(self, words: int) -> str:
        return " ".join(self._dice.choices(self._words, k=words))
