"""The child process that renders costly Markdown: a line of JSON in, a line of JSON out."""

import sys

import msgspec

from livechat.chat.markdown.dialect import render
from livechat.chat.markdown.references import Directory


def main() -> None:
    for line in sys.stdin.buffer:
        text, directory = msgspec.json.decode(line, type=tuple[str, Directory])
        sys.stdout.buffer.write(msgspec.json.encode(render(text, directory)) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
