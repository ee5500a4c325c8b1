"""What a server prints once it is ready."""

from livechat.settings import Settings


def greet(settings: Settings, database_url: str, address: str) -> None:
    print(f"livechat is ready at {address}", flush=True)
