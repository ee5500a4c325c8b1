"""For `hypercorn -k trio livechat.asgi:app`."""

from livechat.logs import configure_logging
from livechat.server.greeting import invitation
from livechat.settings import load_settings
from livechat.web.app import create_app

settings = load_settings()
configure_logging(settings)


def _invite(database_url: str) -> None:
    # Only Hypercorn knows the address, and it prints that next.
    print(invitation(settings, database_url, address=""), end="", flush=True)


app = create_app(settings, on_start=_invite)
