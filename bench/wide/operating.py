"""What an operator does."""

import subprocess
import time
from collections.abc import Iterator
from itertools import count

from bench import BenchError
from bench.files import copy_durably
from bench.throwaway import LIVECHAT, throwaway_folder
from bench.wide.site import EMPTY_PYTHON, Baseline, Case, Site, in_a_process
from bench.wide.talking import COMMAND
from livechat.db.cluster import postgres_binary


def starting(site: Site) -> Iterator[Case]:
    def serve(**settings: str) -> float:
        began = time.perf_counter()
        with subprocess.Popen(
            [*LIVECHAT, "serve", "--port=0"],
            env={**site.chat.environment, **settings},
            stdout=subprocess.PIPE,
        ) as server:
            said = server.stdout and server.stdout.readline()
            seconds = time.perf_counter() - began
            server.terminate()
        if not said:
            raise BenchError("the server did not start")
        return seconds

    def first_start() -> float:
        with throwaway_folder() as folder:
            return serve(LIVECHAT_DATA_DIR=str(folder))

    yield Case("start, making the database", COMMAND, first_start, EMPTY_PYTHON)
    yield Case("start, with the database running", COMMAND, serve, EMPTY_PYTHON)


def keeping(site: Site) -> Iterator[Case]:
    """Of the history and one upload."""
    folder, url, numbers = site.chat.database.folder, site.chat.database.url, count()
    backup, dump = str(folder / "backup.zip"), str(folder / "dump")
    dumper, restorer = postgres_binary("pg_dump"), postgres_binary("pg_restore")

    def empty_database() -> str:
        name = f"empty{next(numbers)}"
        site.sql.execute(f"CREATE DATABASE {name}")
        return url.replace("/livechat?", f"/{name}?")

    def raw_backup() -> None:
        subprocess.run([dumper, "--format=c", "--compress=1", "--file", dump, url], check=True)
        copy_durably(site.upload)

    def raw_restore() -> float:
        target, began = empty_database(), time.perf_counter()
        subprocess.run([restorer, "--single-transaction", "--dbname", target, dump], check=True)
        copy_durably(site.upload)
        return time.perf_counter() - began

    def restore() -> float:
        target, began = empty_database(), time.perf_counter()
        site.chat.run("restore", backup, database_url=target, files_dir=str(folder / "restored"))
        return time.perf_counter() - began

    def raw_export() -> None:
        with site.sql.cursor().copy("COPY message TO STDOUT") as rows:
            (folder / "messages.tsv").write_bytes(b"".join(rows))
        copy_durably(site.upload)

    def export() -> None:
        site.chat.run("export", str(folder / f"export{next(numbers)}"))

    raw = Baseline("pg_dump and a copy of the upload", raw_backup)
    yield Case("backup", COMMAND, lambda: site.chat.run("backup", backup), raw)
    yield Case("restore", COMMAND, restore, Baseline("pg_restore and a copy", raw_restore))
    yield Case("export", COMMAND, export, in_a_process(Baseline("the raw copies", raw_export)))
