"""Times `livechat import slack` beside a live server, and how long posts wait meanwhile."""

import os
import statistics
import subprocess
import time
from pathlib import Path
from resource import struct_rusage

import click
import httpx

from bench import BenchError
from bench.report import machine
from bench.slack_export import ExportMaker
from bench.throwaway import LIVECHAT, Livechat, throwaway_livechat
from livechat.db.connecting import connect

PAUSE_SECONDS = 0.1  # Between posts.


@click.command(help=__doc__)
@click.option("--messages", default=1_000_000, show_default=True)
def main(messages: int) -> None:
    with throwaway_livechat(settings={"LIVECHAT_POSTS_PER_MINUTE": "0"}) as chat:
        maker, export = ExportMaker(), chat.database.folder / "export.zip"
        maker.write(export, messages)
        expected = (messages, maker.counts["replies"], maker.counts["reactions"])
        click.echo(
            f"{machine()}\n" + "{:,} messages, {:,} replies, {:,} reactions".format(*expected)
        )
        with chat.client(chat.add_users(["poster"])["poster"]) as poster:
            idle = [_post(poster) for _ in range(20)]
            click.echo(f"no import: posts take {statistics.median(idle):.0f} ms at the median")
            for label in ("first run", "run again"):
                seconds, usage, waits = _import(chat, export, poster)
                check_counts(chat.database.url, expected)
                click.echo(
                    f"{label}: {seconds:.1f} s, {messages / seconds:,.0f} messages a second, "
                    f"{usage.ru_utime + usage.ru_stime:.1f} s of the command's CPU, "
                    f"{usage.ru_maxrss / 1024:.0f} MiB at its peak; {len(waits)} posts took "
                    f"{statistics.median(waits):.0f} ms at the median, {max(waits):.0f} ms at worst"
                )


def _import(
    chat: Livechat, export: Path, poster: httpx.Client
) -> tuple[float, struct_rusage, list[float]]:
    """Seconds, what the command used, and each post's milliseconds."""
    waits = []
    started = time.perf_counter()
    with subprocess.Popen(
        [*LIVECHAT, "import", "slack", export], env=chat.environment, stdout=subprocess.DEVNULL
    ) as process:
        while True:
            waits.append(_post(poster))
            time.sleep(PAUSE_SECONDS)
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if ended:
                break
    if status:
        raise BenchError("the import failed")
    return time.perf_counter() - started, usage, waits


def _post(poster: httpx.Client) -> float:
    started = time.perf_counter()
    poster.post("/api/messages", json={"channel": "general", "text": "hi"}).raise_for_status()
    return (time.perf_counter() - started) * 1000


def check_counts(url: str, expected: tuple[int, int, int]) -> None:
    with connect(url) as db:
        found = db.execute(
            """SELECT count(*), count(reply_to), (SELECT count(*) FROM reaction)
               FROM message WHERE imported"""
        ).fetchone()
    if found != expected:
        raise BenchError(
            f"the database has {found} messages, replies and reactions: not {expected}"
        )


if __name__ == "__main__":
    main()
