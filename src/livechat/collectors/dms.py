import msgspec

from livechat.chat.names import conversation_users
from livechat.chat.store import Store
from livechat.collectors._badges import unread_counts, unread_in
from livechat.hub.collector import Collector, by_account


class Conversation(msgspec.Struct):
    channel: str
    users: list[str]
    unread: int


class Conversations(msgspec.Struct):
    """The caller's conversations that are not hidden, the latest to have a post first."""

    dms: list[Conversation]


async def load(store: Store, accounts: list[int]) -> dict[int, Conversations]:
    counts = await unread_counts(store, accounts, "direct", order="last_posted DESC, name")
    return {
        account: Conversations(
            [Conversation(name, conversation_users(name), count) for name, count in unreads.items()]
        )
        for account, unreads in counts.items()
    }


collector = Collector(
    event="dms", empty=Conversations([]), key=by_account, load=load, concerns=unread_in("direct")
)
