from collections.abc import Iterable

import msgspec

from livechat.chat.log import Change
from livechat.chat.store import Store
from livechat.collectors._badges import in_conversations, mentioned, read_by_posting
from livechat.hub.audience import Audience
from livechat.hub.collector import Collector, by_account


class UnreadCount(msgspec.Struct):
    """Unread messages that are direct or mention the caller. Muting leaves only the mentions."""

    count: int


async def load(store: Store, accounts: list[int]) -> dict[int, UnreadCount]:
    found = await store.db.fetch(
        """SELECT account, coalesce(direct.count, 0)::bigint + (
                      SELECT coalesce(sum(cardinality(ids)), 0) FROM unread_mentions(account)
                      WHERE channel_id <> ALL (coalesce(direct.channels, '{}'))
                  )
           FROM unnest(%(accounts)s::integer[]) account LEFT JOIN (
               SELECT account_id, sum(count) AS count, array_agg(channel_id) AS channels
               FROM unread_of(%(accounts)s::integer[], '{direct}') WHERE NOT muted GROUP BY 1
           ) direct ON direct.account_id = account""",
        {"accounts": accounts},
    )
    return {account: UnreadCount(count) for account, count in found if count}


def concerns(change: Change, audience: Audience) -> Iterable[int | None]:
    return (*in_conversations(change, audience), *mentioned(change, audience))


collector = Collector(
    event="unread_count",
    empty=UnreadCount(0),
    key=by_account,
    load=load,
    concerns=concerns,
    lessens=read_by_posting,
    derived=True,
)
