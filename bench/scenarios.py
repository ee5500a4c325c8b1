"""The scenarios, the servers that each compares, and livechat's targets in them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from bench.driver.plan import Load, Team
from bench.servers import livechat, minimost, nginx, recipe
from bench.servers.server import Server
from bench.targets import Target


@dataclass(frozen=True)
class Contender:
    name: str
    start: Callable[[Team], AbstractContextManager[Server]]
    cores: int = 1

    @property
    def product(self) -> str:
        return self.name.partition(" ")[0]


LIVECHAT = Contender("livechat", livechat.start)
OVER_TLS = Contender("livechat over TLS, HTTP/2", partial(livechat.start, tls=True))
PROXIED = Contender("livechat behind nginx", partial(livechat.start, proxied=True))
ONE_WORKER = Contender("livechat on 2 cores, 1 worker", livechat.start, cores=2)
TWO_WORKERS = Contender("livechat on 2 cores, 2 workers", partial(livechat.start, workers=2), 2)
RECIPE = Contender("recipe", recipe.start)
NCHAN = Contender("nchan", nginx.start_nchan)
MINIMOST = Contender("minimost", minimost.start)

PRODUCTS = [contender.name for contender in (LIVECHAT, RECIPE, NCHAN, MINIMOST)]


@dataclass(frozen=True)
class Scenario:
    name: str
    team: Team
    load: Load  # In a search for capacity, where it starts.
    seconds: float
    contenders: tuple[Contender, ...] = (LIVECHAT, RECIPE, NCHAN)
    targets: tuple[Target, ...] = ()
    kind: Literal["latency", "idle", "capacity"] = "latency"

    def resized(self, users: int | None, posts: float | None) -> "Scenario":
        """The targets were set for the original size, so another size has none."""
        if not (users or posts):
            return self
        users = users or self.team.users
        channels = max(self.team.channels_each, self.team.channels * users // self.team.users)
        return replace(
            self,
            team=replace(self.team, users=users, channels=channels),
            load=replace(self.load, posts=posts or self.load.posts),
            targets=(),
        )


def _p99(factor: float, peer: Contender) -> Target:
    return Target("p99_ms", factor, peer.name)


CROWD = Team(1000)
ROOMS = Team(2000, channels=100)

SCENARIOS = [
    Scenario(
        "small",
        Team(100),
        Load(5),
        seconds=8,
        contenders=(LIVECHAT, RECIPE, NCHAN, MINIMOST),
        targets=(_p99(1 / 20, MINIMOST), _p99(1.25, RECIPE)),
    ),
    Scenario("crowd-2", CROWD, Load(2), seconds=10, targets=(_p99(1, RECIPE), _p99(0.5, RECIPE))),
    Scenario("crowd-100", CROWD, Load(100), 5, targets=(_p99(1 / 10, RECIPE), _p99(1, NCHAN))),
    Scenario("crowd-400", CROWD, Load(400), seconds=5, targets=(_p99(1 / 50, RECIPE),)),
    Scenario("rooms", ROOMS, Load(100), seconds=5, targets=(_p99(2, RECIPE),)),
    Scenario(
        "idle",
        Team(10_000, channels=100),
        Load(0),
        seconds=15,  # One keepalive on every stream.
        contenders=(LIVECHAT, RECIPE),
        targets=(
            Target("kib_per_stream", 1.25, RECIPE.name),
            Target("server_cpu", 1, RECIPE.name),
            Target("opened_per_second", 0.4, RECIPE.name, more_is_better=True),
        ),
        kind="idle",
    ),
    # The recipe's NOTIFY cannot hold more than 8,000 bytes.
    Scenario("long", CROWD, Load(10, (500, 7000), marked_up=0.5), 4, (LIVECHAT, RECIPE)),
    Scenario("uneven", replace(ROOMS, uneven=True), Load(100), 4, (LIVECHAT, RECIPE)),
    Scenario("busy-crowd", CROWD, Load(10, typing=20, reads=200), 4, (LIVECHAT,)),
    Scenario("busy-rooms", ROOMS, Load(50, typing=100, reads=200), 4, (LIVECHAT,)),
    Scenario(
        "day",
        Team(5000, channels=250, uneven=True, channels_each=5),
        # Each user posts every four minutes, and recycles as often as the default lifetime has it.
        Load(20, (10, 400), marked_up=0.2, typing=40, reads=100, switches=25, recycles=15),
        seconds=10,
        contenders=(LIVECHAT,),
    ),
    Scenario("tls", CROWD, Load(100), 5, (OVER_TLS,)),
    Scenario("nginx", CROWD, Load(100), 5, (PROXIED,)),
    Scenario("workers", ROOMS, Load(400), 4, (ONE_WORKER, TWO_WORKERS)),
    Scenario("capacity", CROWD, Load(50), seconds=3, kind="capacity"),
    # MiniMost needs a thread for each stream, so it gets the smaller team.
    Scenario("capacity-small", Team(100), Load(3), 3, (MINIMOST,), kind="capacity"),
]
