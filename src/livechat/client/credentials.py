"""Which server to talk to, and as whom: arguments, then the environment, then the saved login."""

import os
import re
import tempfile
from pathlib import Path

import httpx
import msgspec

from livechat.errors import BadInput, NotLoggedIn


class Credentials(msgspec.Struct, frozen=True):
    url: str
    token: str

    def __repr__(self) -> str:
        return f"Credentials({self.url!r}, ...)"


def find_credentials(url: str | None, token: str | None) -> Credentials:
    url = url or os.environ.get("LIVECHAT_URL")
    token = token or os.environ.get("LIVECHAT_TOKEN")
    saved = None if url and token else _load()
    if not url:
        if not saved:
            raise BadInput("no server is set: run `livechat login URL`, or set LIVECHAT_URL")
        url = saved.url
    url = normal_url(url)
    if not token:
        # A saved token goes only to the server that it was saved for.
        if not saved or saved.url != url:
            raise NotLoggedIn(f"no token for {url}: run `livechat login`, or set LIVECHAT_TOKEN")
        token = saved.token
    token = token.strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise NotLoggedIn("the token has a space or another character that no token has")
    return Credentials(url, token)


def normal_url(text: str) -> str:
    try:
        url = httpx.URL(text.strip())
    except (httpx.InvalidURL, UnicodeError) as error:
        raise BadInput(f"the server's URL is not valid: {error}") from None
    if url.userinfo or url.query or url.fragment:
        raise BadInput("the server's URL cannot hold a name, a password, a query or a fragment")
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise BadInput(f"the server's URL must look like https://chat.example.com, not {text!r}")
    return str(url).rstrip("/")


def save(credentials: Credentials) -> Path:
    path = _path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The draft has mode 0600 from the start, and replaces the old login in one step.
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(msgspec.json.encode(credentials))
    return Path(draft.name).replace(path)


def _load() -> Credentials | None:
    path = _path()
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=Credentials)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {path} ({error}): run `livechat login URL`") from None


def _path() -> Path:
    import platformdirs  # Not at the top: a script that has both variables starts sooner.

    return platformdirs.user_config_path("livechat") / "login.json"
