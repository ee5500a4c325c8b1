"""A limit on how often each account may do something, kept by each process."""

import trio

from livechat.errors import TooMany


class PerMinute:
    """A token bucket: a minute's allowance at once, then at the steady rate. 0 is no limit."""

    def __init__(self, allowance: int, what: str) -> None:
        self._allowance = allowance
        self._what = what
        self._full_at: dict[int, float] = {}

    def spend(self, account_id: int) -> None:
        if not self._allowance:
            return
        now = trio.current_time()
        debt = max(self._full_at.get(account_id, now) - now, 0) + 60 / self._allowance
        if (wait := debt - 60) > 1e-6:
            raise TooMany(f"more than {self._allowance} {self._what} a minute", retry_after=wait)
        self._full_at[account_id] = now + debt

    def refund(self, account_id: int) -> None:
        if account_id in self._full_at:
            self._full_at[account_id] -= 60 / self._allowance
