"""What the index knows of a message, and asks of it. All text here is folded.

A feature is a number. Single characters and tags are negative, and each is a key of its own. Longer
pieces of text are hashed, and share a segment's buckets: so the index of Chinese or of random text
has no more rows than that of English, and holds nothing that can be read back.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from zlib import crc32

LONGEST_GRAM = 4
GRAMS_ASKED = 6  # Of each word; more would cost more to read than they rule out.
SEAM_WIDTHS = (2, 3)

HAS_FILE = -(1 << 32)


def in_channel(channel_id: int) -> int:
    return -(3 << 32) - channel_id


def by_author(account_id: int) -> int:
    return -(5 << 32) - account_id


def key(feature: int, buckets: int) -> int:
    return feature if feature < 0 else feature % buckets


def of_word(word: str) -> list[int]:
    return [gram for length in range(1, LONGEST_GRAM + 1) for gram in _grams(word, length)]


def seams(words: Sequence[str], width: int) -> list[int]:
    """Where one word meets the next. These are what is rare in a phrase of common words."""
    return [crc32(f"{left[-width:]} {right[:width]}".encode()) for left, right in pairwise(words)]


def required_by(phrase: Sequence[str]) -> Iterator[int]:
    """Features that every message with these words in a row has."""
    for word in phrase:
        length = min(len(word), LONGEST_GRAM)
        grams = _grams(word, length)
        if len(grams) == 1 and length > 1:  # Its bucket may be shared with a common gram.
            grams += _grams(word, length - 1)
        yield from grams[:: -(-len(grams) // GRAMS_ASKED)]
        yield grams[-1]
    for width in SEAM_WIDTHS:
        # The first and the last word may be parts of longer ones.
        start = 0 if len(phrase[0]) >= width else 1
        stop = len(phrase) if len(phrase[-1]) >= width else -1
        yield from seams(phrase[start:stop], width)


def _grams(word: str, length: int) -> list[int]:
    if length == 1:
        return [-ord(character) for character in word]
    return [crc32(word[at : at + length].encode()) for at in range(len(word) - length + 1)]
