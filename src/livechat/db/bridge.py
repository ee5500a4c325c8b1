"""The bridge from Trio to the asyncio loop that psycopg runs on.

Cancelling psycopg in mid-query costs the connection, and still does not say whether the work
committed. So no cancellation crosses: a unit of work runs to its end in an asyncio task, and a
Trio task that is cancelled merely stops waiting for it.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import psycopg
import trio
import trio_asyncio

from livechat.db.connecting import explain
from livechat.errors import Unavailable

T = TypeVar("T")


class Bridge:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self.running: set[asyncio.Task[Any]] = set()

    async def __call__(self, work: Callable[[], Awaitable[T]]) -> T:
        """Run asyncio code to its end, whether or not the caller stays to hear of it."""
        done = trio.Event()
        results: list[T] = []
        errors: list[Exception] = []

        async def unit() -> None:
            try:
                results.append(await work())
            except psycopg.Error as error:
                errors.append(explain(error))
            except Exception as error:
                errors.append(error)
            finally:
                self.running.discard(task)
                done.set()

        # A fresh context, so that idle connections keep no request alive.
        context = contextvars.Context()
        context.run(trio_asyncio.current_loop.set, self.loop)
        task = self.loop.create_task(unit(), context=context)
        self.running.add(task)
        await done.wait()
        if not results:
            raise errors.pop() if errors else Unavailable("the server is stopping")
        return results[0]
