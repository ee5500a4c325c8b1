"""For `hypercorn -k trio livechat.asgi:app`."""

from livechat.logs import configure_logging
from livechat.settings import load_settings
from livechat.web.app import create_app

settings = load_settings()
configure_logging(settings)
app = create_app(settings)
