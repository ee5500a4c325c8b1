"""What the collectors of unread counts have in common."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from livechat.chat.log import Change
from livechat.chat.store import Store
from livechat.hub.audience import Audience

Concerns = Callable[[Change, Audience], Iterable[int | None]]


def unread_in(*channel_kinds: str) -> Concerns:
    """The accounts whose counts a change may alter, in channels of these kinds."""

    def concerns(change: Change, audience: Audience) -> Iterable[int | None]:
        if change.kind == "channel":  # Its kind may be what changed.
            return audience.members_of(change.channel_id)
        if change.kind == "leave":
            return (change.account_id,)
        if change.channel_kind not in channel_kinds:
            return ()
        if change.kind in ("post", "delete"):
            return audience.members_of(change.channel_id)
        return (change.account_id,) if change.kind in ("read", "join", "preference") else ()

    return concerns


def mentioned(change: Change, audience: Audience) -> Iterable[int | None]:
    """The accounts whose unread mentions a change may alter."""
    if change.kind == "mention" and not change.account_id:
        return audience.members_of(change.channel_id)
    if change.kind in ("mention", "post", "read", "join", "leave"):
        return (change.account_id,)
    return ()


async def unread_counts(
    store: Store, accounts: list[int], kinds: str, order: str = "name"
) -> dict[int, dict[str, int]]:
    found = await store.db.fetch(
        f"""SELECT account_id, name, count FROM unread_of(%s::integer[], '{{{kinds}}}')
            WHERE NOT hidden ORDER BY {order}""",
        [accounts],
    )
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for account_id, name, count in found:
        counts[account_id][name] = count
    return counts
