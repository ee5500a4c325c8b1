"""The usual Python recipe (peers/recipe_app.py), on a database set up like livechat's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.conninfo import conninfo_to_dict

from bench.driver.plan import Team
from bench.processes import HOST, free_port, listening
from bench.servers.server import PEERS, Server, peer_program
from bench.throwaway import throwaway_database

# asyncpg cannot read libpq's key=value form, but it does read libpq's variables.
VARIABLES = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "dbname": "PGDATABASE"}


@contextmanager
def start(team: Team) -> Iterator[Server]:
    with throwaway_database() as database:
        address = conninfo_to_dict(database.url)
        environment = {VARIABLES[key]: str(address[key]) for key in VARIABLES if key in address}
        port = free_port()
        command = [
            *(str(peer_program("uvicorn")), "recipe_app:app", f"--app-dir={PEERS}"),
            *(f"--host={HOST}", f"--port={port}", "--backlog=4096", "--timeout-keep-alive=600"),
            *("--loop=uvloop", "--http=httptools", "--no-access-log", "--no-proxy-headers"),
        ]
        log = database.folder / "recipe.log"
        with listening(command, port, log, os.environ | environment) as pid:
            yield Server(port=port, pids=[pid, database.pid])
