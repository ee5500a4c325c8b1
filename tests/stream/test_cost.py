"""Work follows the change, not the number of waiters."""

from collections import Counter

import trio

from livechat.chat.access import Caller
from livechat.chat.posting import NewMessage
from livechat.db.migrate import migrate
from livechat.nursery import Stream, stream_events
from livechat.settings import Settings
from livechat.sse.outbox import Outbox
from livechat.web.services import open_services
from tests.support.postgres import sql
from tests.support.rig import Wire

# Those that work for streams. The hub's one task reads the log, for all of them at once.
COUNTED_TASKS = ("livechat.hub.views", "livechat.cursor", "livechat.collectors")


async def queries_for_one_post(services, wires, author):
    """Waits until every badge shows the post, and every collector has done its part."""
    counts, fetch = Counter(), services.db.fetch

    async def settled():
        for views in services.hub.views.values():
            while not all(map(views._stale.is_current, views._views.values())):
                await services.hub.catch_up()

    async def counted(query, *arguments, **options):
        counts[query] += trio.lowlevel.current_task().name.startswith(COUNTED_TASKS)
        return await fetch(query, *arguments, **options)

    while not all(wire.data("channel_unreads") for wire in wires):
        await services.hub.catch_up()
    await settled()
    before = [wire.data("channel_unreads")[-1]["unreads"]["general"] for wire in wires]
    services.db.fetch = counted
    await services.poster.post(author, None, NewMessage("general", "hello"))
    await services.hub.catch_up()
    await settled()
    for wire, count in zip(wires, before, strict=True):
        while wire.data("channel_unreads")[-1]["unreads"]["general"] != count + 1:
            await services.hub.catch_up()
        assert wire.texts[-1] == "hello"
    services.db.fetch = fetch
    return +counts


async def test_a_post_costs_the_same_queries_with_10_streams_as_with_1000(database_url, tmp_path):
    migrate(database_url)
    sql(database_url, "INSERT INTO account (username) SELECT generate_series(1, 1001)")
    sql(
        database_url,
        """INSERT INTO credential (id, account_id, kind, secret_hash)
           SELECT id, id, 'token', username::bytea FROM account""",
    )
    settings = Settings(data_dir=str(tmp_path))
    wires, costs = [], []

    async with open_services(settings, database_url) as services, trio.open_nursery() as nursery:

        async def serve(account, wire):
            caller = Caller(account, account, str(account), False, secret_hash=str(account))
            with services.hub.viewer(caller, "general", "", "streams", 1) as viewer:
                await services.hub.admit(viewer)
                outbox = Outbox(wire.send, wire, chunked=False)
                await stream_events(
                    services.hub,
                    Stream(settings, services.keepalive, viewer, outbox, wire.receive),
                    None,
                )

        for streams in 10, 1000:
            while len(wires) < streams:
                wires.append(Wire(nursery))
                nursery.start_soon(serve, len(wires), wires[-1])
            costs.append(await queries_for_one_post(services, wires, author=1001))
        nursery.cancel_scope.cancel()

    assert costs[0] == costs[1]
    assert 0 < costs[0].total() <= 3
