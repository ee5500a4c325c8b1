"""What one server process holds while it runs, and the tasks that keep it going."""

import contextlib
import uuid
from collections.abc import AsyncIterator
from functools import partial

import trio

from livechat import limits
from livechat.chat import access, presence
from livechat.chat.calls.ice import IceServers
from livechat.chat.calls.ledger import Ledger
from livechat.chat.deriving import derive_missing
from livechat.chat.files.clearing import Clearer
from livechat.chat.files.library import Library
from livechat.chat.housekeeping import keep_house
from livechat.chat.log import MESSAGE_KINDS, Log, News
from livechat.chat.markdown.renderer import Renderer
from livechat.chat.marks import Marks
from livechat.chat.posting import Poster
from livechat.chat.rates import PerMinute
from livechat.chat.search.indexer import Indexer
from livechat.chat.search.searcher import Searcher
from livechat.chat.store import Store
from livechat.chat.typists import Typists
from livechat.collectors import all_collectors
from livechat.db.batch import Batcher
from livechat.db.database import Database, open_database
from livechat.db.notifications import listen
from livechat.hub.call_timer import CallTimer
from livechat.hub.chore import Chore
from livechat.hub.hub import Hub
from livechat.hub.lease import Lease
from livechat.hub.listener import Listener
from livechat.hub.wake import Wakers
from livechat.hub.waves import Waves
from livechat.settings import Settings
from livechat.wakeup import Delay
from livechat.web.metrics.reading import take_reading
from livechat.web.metrics.workers import Workers
from livechat.web.proxies import Proxies


class Services:
    def __init__(self, settings: Settings, db: Database) -> None:
        self.settings = settings
        self.db = db
        self.proxies = Proxies(settings.trusted_proxies)
        self.store = Store(db, Renderer(db))
        self.identify = Batcher(partial(access.identify, db))
        self.known_callers: dict[bytes, access.Caller] = {}
        self.marks = Marks(db)
        self.typists = Typists(db)
        self.hub = Hub(self.store, Log(self.store), all_collectors())
        self.poster = Poster(self.store, self.hub.tail, settings.posts_per_minute)
        self.listener = Listener(
            self.hub.tail,
            listen=partial(listen, db, settings.listen_url or db.url),
            notify=partial(db.fetch, "NOTIFY livechat"),
            reconcile=settings.reconcile,
        )
        self.lease = Lease(partial(presence.renew_lease, db, uuid.uuid4()))
        self.keepalive = Delay(settings.keepalive)
        self.waves = Waves()
        self.wakers = Wakers(self.hub.audience)
        self.deriving = Chore("rendering messages", partial(derive_missing, self.store))
        self.files = Library(db, settings.files_path)
        self.clearer = Clearer(db, settings.files_path)
        self.searcher = Searcher(self.store)
        self.indexer = Indexer(db, settings.listen_url or db.url)
        self.ice_servers = IceServers(settings)
        self.call_rate = PerMinute(limits.CALL_ACTIONS_PER_MINUTE, "calls, joins and invitations")
        self.signal_rate = PerMinute(limits.SIGNALS_PER_MINUTE, "signals")
        self.call_timer = CallTimer(Ledger(db))
        reading = partial(take_reading, db, self.hub, self.listener)
        self.workers = Workers(settings.data_path, reading)
        self.hub.observers += [self.clearer.observe, self.indexer.observe, self.call_timer.observe]
        self.hub.observers += [self.wakers.observe, self._observe]

    def start(self, nursery: trio.Nursery) -> None:
        nursery.start_soon(self.hub.run)
        nursery.start_soon(self.listener.run)
        nursery.start_soon(self.lease.run)
        nursery.start_soon(self.keepalive.run)
        nursery.start_soon(self.call_timer.run)
        nursery.start_soon(self.deriving.run)
        nursery.start_soon(self.clearer.run)
        nursery.start_soon(self.indexer.run)
        nursery.start_soon(keep_house, self.db, self.settings.retention_days, self.indexer.wake)
        if self.settings.metrics_token:
            nursery.start_soon(self.workers.run)

    def _observe(self, news: News, reload: bool) -> None:
        if reload:
            self.known_callers.clear()
            self.lease.renew_now()
        if news.messages is None:
            may_be_bare = any(change.kind in MESSAGE_KINDS for change in news.changes)
        else:
            may_be_bare = any(message.html is None for _, message in news.messages)
        if reload or may_be_bare:
            self.deriving.request()


@contextlib.asynccontextmanager
async def open_services(settings: Settings, url: str) -> AsyncIterator[Services]:
    async with open_database(url, pooled=settings.listen_url is not None) as db:
        services = Services(settings, db)
        async with contextlib.aclosing(services.store.renderer), trio.open_nursery() as nursery:
            services.start(nursery)
            await services.listener.settled.wait()
            yield services
            nursery.cancel_scope.cancel()
            db.stop()
