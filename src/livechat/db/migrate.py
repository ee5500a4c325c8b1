"""Numbered SQL migrations, applied on start."""

from collections.abc import Iterable
from importlib.resources import files

import psycopg

from livechat.db.connecting import connect, explain
from livechat.errors import LivechatError

_OLDEST_POSTGRES = 15_0000


def migrations() -> dict[str, str]:
    paths = sorted((files("livechat.db") / "migrations").iterdir(), key=lambda path: path.name)
    return {path.name: path.read_text("utf-8") for path in paths if path.name.endswith(".sql")}


def migrate(url: str) -> None:
    """Bring the schema up to date, all or nothing. Processes that start together take turns."""
    try:
        with connect(url) as connection, connection.transaction():
            take_turn(connection)
            apply(connection, migrations())
    except psycopg.Error as error:
        raise LivechatError(f"cannot migrate the database: {explain(error)}") from None


def take_turn(connection: psycopg.Connection) -> None:
    """Until the transaction ends, nobody else changes the schema."""
    check_server(connection)
    connection.execute("SELECT pg_advisory_xact_lock(x'6c697665'::integer, 2)")


def apply(connection: psycopg.Connection, names: Iterable[str]) -> None:
    known = migrations()
    # Looks before it creates, so that a server can start while the database is read-only.
    for name in sorted(set(names) - applied(connection)):
        connection.execute(
            """CREATE TABLE IF NOT EXISTS migration (
                   name text PRIMARY KEY, applied_at timestamptz DEFAULT now()
               )"""
        )
        connection.execute(known[name].encode())
        connection.execute("INSERT INTO migration (name) VALUES (%s)", [name])


def check_server(connection: psycopg.Connection) -> None:
    if connection.info.server_version < _OLDEST_POSTGRES:
        version = connection.info.parameter_status("server_version")
        raise LivechatError(f"livechat needs PostgreSQL 15 or later, and this is {version}")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise LivechatError(
            f"the database's encoding is {encoding}: "
            "make one with `createdb --encoding UTF8 --template template0`"
        )


def applied(connection: psycopg.Connection) -> set[str]:
    """The migrations that a database has. One that is newer than this program is refused."""
    if connection.execute("SELECT to_regclass('migration')").fetchone() == (None,):
        return set()
    names = {name for (name,) in connection.execute("SELECT name FROM migration")}
    if unknown := names - migrations().keys():
        raise LivechatError(
            f"the database is newer than this livechat (it has migration {max(unknown)}): "
            "upgrade livechat, or restore a backup that this version made"
        )
    return names
