"""Reading Slack's JSON, where any field may be missing, null or of another type than documented."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TIMESTAMP = re.compile(r"([0-9]{1,11})(?:\.([0-9]{1,6})[0-9]*)?")
_EPOCH = datetime.fromtimestamp(0, UTC)


def text_of(holder: Json, *keys: str) -> str:
    """The first of these fields that holds any text, or a number."""
    for key in keys:
        value = holder.get(key)
        if isinstance(value, str):
            if value:
                return value
        elif isinstance(value, int | float):
            return str(value)
    return ""


def object_of(holder: Json, key: str) -> Json:
    value = holder.get(key)
    return value if isinstance(value, dict) else {}


def list_of(holder: Json, key: str) -> list[Any]:
    value = holder.get(key)
    return value if isinstance(value, list) else []


def objects_of(holder: Json, key: str) -> list[Json]:
    return [each for each in list_of(holder, key) if isinstance(each, dict)]


def strings_of(holder: Json, key: str) -> list[str]:
    return [each for each in list_of(holder, key) if isinstance(each, str)]


def microseconds(ts: str) -> int | None:
    """Exact, which a float is not: a `ts` is also its message's id."""
    match = _TIMESTAMP.fullmatch(ts)
    return int(match[1] + (match[2] or "").ljust(6, "0")) if match else None


def moment(ts: str) -> datetime | None:
    count = microseconds(ts)
    return _EPOCH + timedelta(microseconds=count) if count else None


def as_id(text: str) -> str:
    """Slack's ids are short. A damaged one must still fit in an index."""
    return storable(text[:100])


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)
