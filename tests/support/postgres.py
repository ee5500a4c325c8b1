from contextlib import contextmanager

from livechat.db.cluster import database_url
from livechat.settings import Settings
from tests.support import unique


def connect(url, **options):
    import psycopg  # After livechat.db, which has to import trio_asyncio first.

    return psycopg.connect(url, **options)


def sql(url, query, params=None):
    """Runs and commits one query, and returns its rows as tuples."""
    with connect(url, autocommit=True) as connection:
        cursor = connection.execute(query, params)
        return cursor.fetchall() if cursor.description else []


def answers(url):
    from psycopg import pq

    return pq.PGconn.ping(url.encode()) == pq.Ping.OK


class Postgres:
    def __init__(self, url):
        self.url = url

    @contextmanager
    def database(self):
        name = unique("test").replace("-", "_")
        sql(self.url, f"CREATE DATABASE {name}")
        try:
            yield self.url.replace("/livechat?", f"/{name}?")
        finally:
            sql(self.url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def shared_postgres(folder):
    with database_url(Settings(data_dir=str(folder))) as url:
        # Tests that crash PostgreSQL have a durable one of their own.
        sql(url, "ALTER SYSTEM SET fsync = off")
        sql(url, "SELECT pg_reload_conf()")
        yield Postgres(url)
