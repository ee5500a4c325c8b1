import signal

import trio


def stop_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGTERM, signal.SIGINT, *([] if under_nohup else [signal.SIGHUP])]


async def watch_signals(stopping: trio.Event) -> None:
    """Sets `stopping` at the first signal, and absorbs the rest, so that a drain is never cut."""
    with trio.open_signal_receiver(*stop_signals()) as signals:
        async for _ in signals:
            stopping.set()
