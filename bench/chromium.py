"""The browser that the benchmarks drive."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

from bench import BenchError


@contextmanager
def open_chromium(flags: Sequence[str] = ()) -> Iterator[Browser]:
    program = shutil.which("chromium")
    if not program:
        raise BenchError("this benchmark needs chromium on the PATH")
    # Importing livechat brings in trio-asyncio, whose loops Playwright cannot drive.
    asyncio.set_event_loop_policy(asyncio.DefaultEventLoopPolicy())
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser
