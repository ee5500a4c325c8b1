from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "problem"]
    subject: str
    seen: str
    advice: str = ""
