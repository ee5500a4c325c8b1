"""Failures that are the caller's or the operator's to read, each with its HTTP status."""


class LivechatError(Exception):
    """Its text names the cause, and is shown as it is: in a problem document or on one line."""

    status = 500
    retry_after: float | None = None


class BadInput(LivechatError):
    status = 400


class NotLoggedIn(LivechatError):
    status = 401


class Forbidden(LivechatError):
    status = 403


class NotFound(LivechatError):
    status = 404


class TooSlow(LivechatError):
    status = 408


class Conflict(LivechatError):
    status = 409


class TooLarge(LivechatError):
    status = 413


class OutOfRange(LivechatError):
    status = 416


class TooMany(LivechatError):
    status = 429

    def __init__(self, detail: str, retry_after: float) -> None:
        super().__init__(detail)
        self.retry_after = retry_after


class Unavailable(LivechatError):
    status = 503
    retry_after = 1


class CannotStore(LivechatError):
    status = 507
