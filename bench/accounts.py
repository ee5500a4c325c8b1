"""Time making, finding and deleting accounts: `python -m bench.accounts`."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click
import httpx

from bench.report import machine
from bench.throwaway import throwaway_livechat
from livechat.db.connecting import connect


@click.command(context_settings={"show_default": True})
@click.option("--users", default=10_000, help="Accounts to make with one command.")
@click.option("--messages", default=100_000, help="Messages of the account that is deleted.")
def main(users: int, messages: int) -> None:
    print(machine())
    with throwaway_livechat(settings={"LIVECHAT_POSTS_PER_MINUTE": "0"}) as chat:
        token = chat.add_users(["admin"], admin=True)["admin"]
        adding = _seconds(lambda: chat.add_users(f"user{number}" for number in range(users)))
        print(f"user add, {users:,} names: {adding:.2f} s")
        with connect(chat.database.url) as connection:
            [(author,)] = connection.execute("SELECT id FROM account WHERE username = 'user0'")
            connection.execute(
                """INSERT INTO message (channel_id, author_id, text, html)
                   SELECT 1, %s, 'hello', '<p>hello</p>' FROM generate_series(1, %s)""",
                [author, messages],
            )
        with chat.client(token) as admin, chat.client() as browser:
            login = {"username": "alice", "password": "correct horse"}
            code = admin.post("/api/invites").json()["code"]
            browser.post("/api/signup", json=login | {"invite": code}).raise_for_status()
            _report("find a user", lambda: admin.get("/api/users?q=nobody").raise_for_status())
            _report("log in", lambda: browser.post("/api/login", json=login).raise_for_status())
            for name in ("alice", "nobody"):
                wrong = partial(httpx.post, f"{chat.url}/api/login", verify=False, trust_env=False)
                guess = {"username": name, "password": "a guess"}
                _report(f"wrong password for {name}", partial(wrong, json=guess))
            _delete_beside_posts(admin, "user0", "keep")
            _delete_beside_posts(admin, f"deleted~{author}", "delete")


def _delete_beside_posts(admin: httpx.Client, username: str, messages: str) -> None:
    def delete() -> None:
        admin.delete(f"/api/users/{username}?messages={messages}", timeout=None).raise_for_status()

    def post() -> None:
        admin.post("/api/messages", json={"channel": "dm:admin", "text": "hi"}).raise_for_status()

    with ThreadPoolExecutor() as threads:
        deletion = threads.submit(_seconds, delete)
        slowest = _seconds(post)
        while not deletion.done():
            slowest = max(slowest, _seconds(post))
    print(
        f"delete an account, {messages} its messages: {deletion.result():.2f} s; "
        f"slowest post meanwhile: {slowest * 1000:.0f} ms"
    )


def _report(what: str, work: Callable[[], object]) -> None:
    # Nine, since the eleventh wrong password would be throttled.
    print(f"{what}: median {statistics.median(_seconds(work) for _ in range(9)) * 1000:.1f} ms")


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
