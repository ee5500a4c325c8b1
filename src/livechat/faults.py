"""Logging a fault once, however many streams, requests or retries run into it."""

import logging
import math
import time

from livechat.errors import Unavailable

QUIET_SECONDS = 30  # A cause that was not seen for this long is news again.

log = logging.getLogger("livechat")


class Fault:
    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._last_seen: dict[str, float] = {}

    def failed(self, error: Exception) -> None:
        cause = str(error) if isinstance(error, Unavailable) else type(error).__name__
        now = time.monotonic()
        is_news = now - self._last_seen.get(cause, -math.inf) > QUIET_SECONDS
        self._last_seen[cause] = now
        if is_news and isinstance(error, Unavailable):
            names_subject = cause.startswith(self._subject)
            log.warning("%s", cause if names_subject else f"{self._subject} failed: {cause}")
        elif is_news:
            log.error("%s failed", self._subject, exc_info=error)

    def failed_unless_outage(self, error: Exception) -> None:
        """For the database's users: it logs its outages itself."""
        if not isinstance(error, Unavailable):
            self.failed(error)
