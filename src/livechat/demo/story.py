"""The demo's history: some animals who are building a dam."""

from typing import NamedTuple

GUEST = "guest"
ANIMALS = ("beaver", "heron", "otter", "vole")
BOT = "gauge"


class Line(NamedTuple):
    hours_ago: float
    author: str
    text: str
    reactions: str = ""  # Each is by another animal.
    is_reply: bool = False  # To the line before.
    is_pinned: bool = False
    has_chart: bool = False


class Room(NamedTuple):
    kind: str
    topic: str
    members: tuple[str, ...]
    lines: list[Line]


_ALL = (GUEST, *ANIMALS)
_TOUR = """Welcome to Willow Bend! Things to try:

- open this page in a second window, and watch both
- reply to, react to or pin a message, or drop a file on the page
- search for `from:beaver spillway`
- take the network away for a while: nothing is lost or repeated"""
_TABLE = """Stock after today:

| Material | Have | Need |
|---|--:|--:|
| Willow poles | 140 | 200 |
| Mud, in armfuls | 900 | 850 |
| Stones | 12 | 60 |"""
_CODE = """This is how I sized it:

```python
def spillway_width(flow: float, depth: float = 0.2) -> float:
    return flow / (1.7 * depth**1.5)
```"""

ROOMS = {
    "general": Room(
        "public",
        "Everyone on the river. All of it is made up.",
        _ALL,
        [
            Line(52, "beaver", "The new dam starts tomorrow. Plans are in #dam.", "🎉🎉🎉"),
            Line(51.8, "vole", "Will my burrow stay dry?"),
            Line(51.7, "beaver", "By a good *thirty* centimetres.", "👍", is_reply=True),
            Line(27, "heron", "Seen from above, it is nearly straight."),
            Line(26.9, "beaver", "It is **meant** to curve.", "😄😄", is_reply=True),
            Line(4, "otter", "Lunch at the flat rock :fish:", "🐟🐟👍"),
            Line(0.3, "heron", _TOUR, "👋👋", is_pinned=True),
        ],
    ),
    "dam": Room(
        "public",
        "Done before the autumn rain",
        _ALL,
        [
            Line(50, "beaver", "1. Stones\n2. Poles\n3. Mud\n4. The spillway", is_pinned=True),
            Line(29, "otter", "Why does the spillway have to be that wide?"),
            Line(28.8, "beaver", _CODE, "👀", is_reply=True),
            Line(23, "vole", _TABLE),
            Line(22.9, "otter", "> Stones: 12\n\nI may have been juggling some.", "😄"),
            Line(2, "heron", "The pond's level, day by day.", "🚀👍", has_chart=True),
            Line(1, "beaver", f"@{GUEST} could you look over the spillway before dusk?"),
        ],
    ),
    "river-level": Room(
        "public",
        "Posted by a script",
        (*_ALL, BOT),
        [
            Line(hours, BOT, f"The pond is at **{96 - hours // 2} cm**.")
            for hours in range(72, 0, -6)
        ],
    ),
    "surprise-party": Room(
        "private",
        "Not a word to beaver",
        (GUEST, "heron", "otter", "vole"),
        [
            Line(20, "vole", "When the last pole is in, we all jump out of the reeds."),
            Line(19.5, "otter", "I'll bring the birch bark cake.", "🎂🎂"),
        ],
    ),
    f"dm:{GUEST}:otter": Room(
        "direct",
        "",
        (GUEST, "otter"),
        [
            Line(25, "otter", "Settling in?"),
            Line(24.9, GUEST, "Yes, thanks. A little damp."),
            Line(0.5, "otter", "Log in as me in a private window, and we can try a call."),
        ],
    ),
}
