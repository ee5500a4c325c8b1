"""What an import brought in, what it left out and why, and what the operator should look at."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Report:
    added: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)  # Keys read "things: reason".
    notes: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
