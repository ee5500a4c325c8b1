"""The STUN and TURN servers that browsers are told to use. By default there are none."""

import base64
import hmac
import re
import time

import msgspec

from livechat.errors import BadInput
from livechat.settings import Settings

CREDENTIAL_SECONDS = 3600

_HOST = r"([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?"
_STUN = re.compile(rf"stuns?:{_HOST}")
_TURN = re.compile(rf"turns?:{_HOST}(\?transport=(udp|tcp))?")


class IceServer(msgspec.Struct, omit_defaults=True):
    """WebRTC's RTCIceServer."""

    urls: list[str]
    username: str | None = None
    credential: str | None = None


class IceServers:
    def __init__(self, settings: Settings) -> None:
        self._stun = _urls(settings.stun_urls, _STUN, "stun")
        self._turn = _urls(settings.turn_urls, _TURN, "turn")
        self._secret = (settings.turn_secret or "").encode()
        if self._turn and not self._secret:
            raise BadInput("LIVECHAT_TURN_URLS needs LIVECHAT_TURN_SECRET as well")

    def for_account(self, account_id: int) -> list[IceServer]:
        """The credential is of the kind that coturn checks under `use-auth-secret`."""
        servers = [IceServer(self._stun)] if self._stun else []
        if self._turn:
            username = f"{int(time.time()) + CREDENTIAL_SECONDS}:{account_id}"
            digest = hmac.digest(self._secret, username.encode(), "sha1")
            servers.append(IceServer(self._turn, username, base64.b64encode(digest).decode()))
        return servers


def _urls(setting: str, form: re.Pattern[str], scheme: str) -> list[str]:
    """Checked at the start, since one bad URL makes a browser refuse every connection."""
    urls = setting.lower().replace(",", " ").split()
    for url in urls:
        if not form.fullmatch(url):
            raise BadInput(
                f"LIVECHAT_{scheme.upper()}_URLS cannot hold {url!r}: "
                f"each URL is like {scheme}:example.org:3478"
            )
    return urls
