"""The log goes to standard error, as text or as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from livechat.settings import Settings


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def configure_logging(settings: Settings) -> None:
    """There is no access log, because the paths of invites and webhooks are secrets."""
    handler = logging.StreamHandler()
    if settings.log_format == "json":
        handler.setFormatter(_JsonFormatter())
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    hypercorn = logging.getLogger("hypercorn.error")  # Its own command gives it a handler.
    handler.addFilter(lambda record: record.name != hypercorn.name or not hypercorn.handlers)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("livechat").setLevel(logging.INFO)
    logging.getLogger("python_multipart").setLevel(logging.ERROR)  # Its sender gets a 400.
    logging.captureWarnings(True)
