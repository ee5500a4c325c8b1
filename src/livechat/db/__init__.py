"""PostgreSQL: the connections, the bridge to asyncio, the schema and the private cluster."""

# psycopg binds asyncio.get_running_loop as it is imported, so trio_asyncio must patch it first.
import trio_asyncio  # noqa: F401
