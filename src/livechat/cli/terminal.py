"""Everything that the talking commands print. Other people's text cannot steer the terminal."""

import json
import os
import re
import sys
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from livechat.client import Message

# C0 but for tab and newline, DEL, C1, the line and paragraph separators, and the bidi overrides.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters as `\\uXXXX`, which is visible, and in JSON means the same."""
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def say(text: str) -> None:
    _write(printable(text.replace("\r\n", "\n")), sys.stdout)


def say_json(value: object) -> None:
    import msgspec

    line = printable(json.dumps(msgspec.to_builtins(value), ensure_ascii=False))
    click.echo(line.encode())  # As bytes: JSON is UTF-8 in every locale.


def note(text: str) -> None:
    _write(f"livechat: {_one_line(text)}", sys.stderr)


def show(message: "Message", *, as_json: bool = False, stream: TextIO | None = None) -> None:
    if as_json:
        say_json(message)
    else:
        _write(_describe(message), stream or sys.stdout)


def _describe(message: "Message") -> str:
    channel = _one_line(message.channel if ":" in message.channel else f"#{message.channel}")
    if message.deleted or not message.created_at:
        return click.style(f"{channel} (message {message.id} was deleted)", dim=True)
    when = click.style(f"{message.created_at.astimezone():%Y-%m-%d %H:%M:%S} {channel}", dim=True)
    author = click.style(f"{_one_line(message.author or '')}:", fg="cyan", bold=True)
    # Later lines are indented, so that none can pass for another person's message.
    text = printable(re.sub(r"\r?\n", "\n    ", message.text))
    remarks = [
        *(f"[file {file.name}]" for file in message.files),
        *(["(edited)"] if message.edited_at else []),
        *(["(pinned)"] if message.pinned else []),
        *(f"[{emoji} {', '.join(names)}]" for emoji, names in message.reactions.items()),
    ]
    dimmed = [click.style(_one_line(remark), dim=True) for remark in remarks]
    return " ".join(filter(None, [when, author, text, *dimmed]))


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _write(line: str, stream: TextIO) -> None:
    encodable = line.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    # click flushes, and drops the colours unless the stream is a terminal.
    click.echo(encodable, stream, color=False if os.environ.get("NO_COLOR") else None)
