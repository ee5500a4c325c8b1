import msgspec

from livechat.chat.store import Store
from livechat.collectors._badges import unread_counts, unread_in
from livechat.hub.collector import Collector, by_account


class PrivateChannel(msgspec.Struct):
    name: str
    unread: int


class PrivateChannels(msgspec.Struct):
    """The caller's private channels, by name."""

    channels: list[PrivateChannel]


async def load(store: Store, accounts: list[int]) -> dict[int, PrivateChannels]:
    counts = await unread_counts(store, accounts, "private")
    return {
        account: PrivateChannels([PrivateChannel(*each) for each in unreads.items()])
        for account, unreads in counts.items()
    }


collector = Collector(
    event="private_channels",
    empty=PrivateChannels([]),
    key=by_account,
    load=load,
    concerns=unread_in("private"),
)
