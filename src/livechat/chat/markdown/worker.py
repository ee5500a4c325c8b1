"""The child process that renders costly Markdown: a line of JSON in, a line of JSON out."""

import gc
import sys

import msgspec

from livechat.chat.markdown.dialect import render
from livechat.chat.markdown.references import Directory


def main() -> None:
    gc.set_threshold(50_000)  # A long text makes thousands of tokens, and none is garbage yet.
    for line in sys.stdin.buffer:
        text, directory = msgspec.json.decode(line, type=tuple[str, Directory])
        sys.stdout.buffer.write(msgspec.json.encode(render(text, directory)) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
