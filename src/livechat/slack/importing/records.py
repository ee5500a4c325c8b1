"""A file that is a JSON array, read an element at a time, so that a large one takes little room."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from livechat import limits
from livechat.slack.importing.archive import Damaged, Entry

_decode = json.JSONDecoder(strict=False).raw_decode
_BLANK = re.compile(r"\s*")


def read_array(entry: Entry) -> Iterator[tuple[Any, int]]:
    """Each element, and how many characters it took."""
    with closing(entry.chunks()) as chunks:
        window = _Window(entry.path, chunks)
        if window.take() != "[":
            raise Damaged(f"{entry.path} is not a JSON array")
        separator = window.take() if window.peek() == "]" else ","
        while separator == ",":
            yield window.value()
            separator = window.take()
        if separator != "]" or window.take():
            raise window.invalid("Expecting ',' or the end of the array")


class _Window:
    def __init__(self, path: str, chunks: Iterator[bytes]) -> None:
        self._path = path
        self._chunks = codecs.iterdecode(chunks, "utf-8-sig")
        self._text = ""
        self._at = 0
        self._lines_before = 0

    def peek(self) -> str:
        """The next character that is not blank; none at the end of the file."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            assert blank
            self._at = blank.end()
            if self._at < len(self._text) or not self._slide():
                return self._text[self._at : self._at + 1]

    def take(self) -> str:
        character = self.peek()
        self._at += len(character)
        return character

    def value(self) -> tuple[Any, int]:
        self.peek()
        while True:
            try:
                start = self._at
                value, self._at = _decode(self._text, start)
                return value, self._at - start
            except json.JSONDecodeError as error:
                if len(self._text) - self._at > limits.SLACK_RECORD_CHARACTERS:
                    raise self.invalid(
                        f"{error.msg}, or the record is larger than the limit of "
                        f"{limits.SLACK_RECORD_CHARACTERS:,} characters"
                    ) from None
                if not self._slide():
                    self._at = error.pos
                    raise self.invalid(error.msg) from None
            except (RecursionError, ValueError):
                raise self.invalid("too deep a nesting, or too long a number") from None

    def invalid(self, cause: str) -> Damaged:
        line = self._lines_before + self._text.count("\n", 0, self._at) + 1
        return Damaged(f"{self._path} is not valid JSON, at line {line}: {cause}")

    def _slide(self) -> bool:
        try:
            chunk = next(self._chunks, "")
        except UnicodeDecodeError:
            raise Damaged(f"{self._path} is not in UTF-8, as Slack writes it") from None
        if chunk:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)
