"""Uploads and downloads beside a plain copy of the same file. `python -m bench.files --help`"""

import io
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

import click
import psutil
from PIL import Image

from bench.report import machine, table
from bench.throwaway import throwaway_livechat

MIB = 1024 * 1024


def copy_durably(source: Path) -> None:
    with source.open("rb") as original, source.with_suffix(".copy").open("wb") as copy:
        shutil.copyfileobj(original, copy)
        os.fsync(copy.fileno())


@click.command(help="Time uploads and downloads, and watch the server's memory.")
@click.option("--mib", type=click.IntRange(1, 1024), default=1000, show_default=True)
@click.option("--tls", is_flag=True)
def main(mib: int, tls: bool) -> None:
    photo = io.BytesIO()
    Image.effect_noise((4000, 3000), 20).convert("RGB").save(photo, "JPEG")
    urls = []
    with throwaway_livechat(tls=tls) as chat, chat.client(chat.add_users(["a"])["a"]) as client:
        server, large = psutil.Process(chat.pid), chat.database.folder / "large"
        with large.open("wb") as file:
            file.writelines([os.urandom(MIB)] * mib)

        def upload(content: IO[bytes]) -> None:
            with content:
                response = client.post("/api/files", files={"file": content}, timeout=None)
            urls.append(response.raise_for_status().json()["url"])

        def download() -> None:
            with client.stream("GET", urls[-1]) as response:
                for _ in response.raise_for_status().iter_raw():
                    pass

        steps: dict[str, Callable[[], None]] = {
            "The first upload": lambda: upload(io.BytesIO(b"x")),
            "Upload 1 KiB": lambda: upload(io.BytesIO(bytes(1024))),
            "Download 1 KiB": download,
            "Upload a 12-megapixel photo": lambda: upload(io.BytesIO(photo.getvalue())),
            f"Copy and flush {mib:,} MiB": lambda: copy_durably(large),
            f"Upload {mib:,} MiB": lambda: upload(large.open("rb")),
            f"Download {mib:,} MiB": download,
        }
        rows = []
        for title, step in steps.items():
            cpu, started = sum(server.cpu_times()[:4]), time.perf_counter()
            step()
            seconds, cpu = time.perf_counter() - started, sum(server.cpu_times()[:4]) - cpu
            figures = (seconds * 1000, cpu * 1000, server.memory_info().rss / MIB)
            rows.append([title, *(f"{figure:,.0f}" for figure in figures)])
    print(f"{machine()}.\n")
    print(*table("Files", ["Step", "ms", "Server CPU ms", "Server MiB afterwards"], rows))


if __name__ == "__main__":
    main()
