import msgspec

from livechat.chat.store import Store
from livechat.collectors._badges import unread_counts, unread_in
from livechat.hub.collector import Collector, by_account


class ChannelUnreads(msgspec.Struct):
    """The unread count of each public and private channel that the caller is in."""

    unreads: dict[str, int]


async def load(store: Store, accounts: list[int]) -> dict[int, ChannelUnreads]:
    counts = await unread_counts(store, accounts, "public,private")
    return {account: ChannelUnreads(unreads) for account, unreads in counts.items()}


collector = Collector(
    event="channel_unreads",
    empty=ChannelUnreads({}),
    key=by_account,
    load=load,
    concerns=unread_in("public", "private"),
)
