"""The first signal stops the server. Later ones are absorbed, so that they cut short neither the
drain nor the stopping of the private cluster. Trio's own receiver would end with its task.
"""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import trio


def exit_on_signal() -> None:
    """For the time before there is anything to drain."""
    _on_signal(partial(sys.exit, 0))


def stop_on_signal(stopping: trio.Event) -> None:
    token = trio.lowlevel.current_trio_token()

    def stop() -> None:
        with suppress(trio.RunFinishedError):  # It is stopping for some other reason.
            token.run_sync_soon(stopping.set)

    _on_signal(stop)


def _on_signal(act: Callable[[], object]) -> None:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    numbers = [signal.SIGTERM, signal.SIGINT, *([] if under_nohup else [signal.SIGHUP])]
    acts = [act]

    def handle(*_: object) -> None:
        if acts:
            acts.pop()()

    for number in numbers:
        signal.signal(number, handle)
