"""`livechat wait`"""

import re
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from livechat.cli import options, terminal
from livechat.cli.connection import connect
from livechat.cli.exits import TalkingCommand, time_limit

if TYPE_CHECKING:
    from livechat.client import Client, Message


def _pattern(typed: str) -> re.Pattern[str]:
    try:
        return re.compile(typed)
    except (re.error, OverflowError, RecursionError) as error:
        raise click.BadParameter(terminal.printable(str(error))) from None


@click.command("wait", cls=TalkingCommand)
@options.channel
@click.option("--match", type=_pattern, metavar="REGEX", help="Only text in which this is found.")
@options.authors("Only messages by this user.")
@options.after("Only messages posted after this cursor.  [default: now]")
@options.as_json
@options.timeout
@options.connect_timeout
def command(
    channel: str,
    match: re.Pattern[str] | None,
    authors: tuple[str, ...],
    after: int | None,
    as_json: bool,
    timeout: float | None,
    connect_timeout: float,
) -> None:
    """Wait for a message, and print its text.

    Each message that lands meanwhile is shown on standard error. Exits 0 on a match, 124 on
    timeout and 2 on an error. CHANNEL may be '*', for all of yours.

    \b
    Examples:
      livechat wait ci --match 'passed|failed' --after "$(livechat send ci 'build abc123')"
      livechat wait ops --from alice --match '(?i)^go$' --timeout 3600
    """

    def is_wanted(message: "Message") -> bool:
        by_author = not authors or message.author in authors
        return not message.deleted and by_author and bool(not match or match.search(message.text))

    with connect(connect_timeout, patient=True) as client, time_limit(timeout):
        message = _first(client, channel, after, is_wanted)
    if as_json:
        terminal.say_json(message)
    else:
        terminal.say(message.text)


def _first(
    client: "Client", channel: str, after: int | None, is_wanted: Callable[["Message"], bool]
) -> "Message":
    """Follows changes too, so that "running" may be edited to "passed", early or late."""
    if after is None:
        after = client.changes(channel).cursor
    messages = client.follow(channel, after)
    found: dict[int, Message] = {}
    # A backlog comes in order of latest change, so the first to be posted may be the last to come.
    while not (found and messages.caught_up):
        message = next(messages)
        if message.posted > after and not message.imported:
            terminal.show(message, stream=sys.stderr)
            found.pop(message.id, None)
            if is_wanted(message):
                found[message.id] = message
    return min(found.values(), key=lambda message: message.posted)
