import subprocess
from contextlib import ExitStack

import pytest

from livechat.client import Client
from tests.support import PATIENCE, eventually
from tests.support.server import LIVECHAT, environment


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No saved login and no known server, whoever runs the tests."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "LIVECHAT_URL", "LIVECHAT_TOKEN", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # It would hide a missing flush.
    return tmp_path


@pytest.fixture
def bot(server):
    return server.user("bot")


@pytest.fixture
def room(bot, alice):
    return alice.new_channel(members=[bot])


@pytest.fixture
def chat(server, bot):
    with Client(server.url, bot.token) as client:
        yield client


class Running:
    """A process whose output so far can be read at any time."""

    def __init__(self, command, folder, env, input, stdout):
        folder.mkdir()
        self._folder = folder
        (folder / "in").write_bytes(input)
        with ExitStack() as files:
            stdin, out, err = (
                files.enter_context((folder / name).open(mode))
                for name, mode in (("in", "rb"), ("out", "wb"), ("err", "wb"))
            )
            self.process = subprocess.Popen(
                command, env=env, stdin=stdin, stdout=stdout or out, stderr=err
            )

    @property
    def out(self):
        return (self._folder / "out").read_bytes().decode()

    @property
    def err(self):
        return (self._folder / "err").read_bytes().decode()

    @property
    def status(self):
        return self.process.wait(PATIENCE)

    def shows(self, text):
        def shown():
            ended = self.process.poll() is not None
            assert text in self.out + self.err or not ended, self.err
            return text in self.out + self.err

        eventually(shown)

    def output(self):
        assert self.status == 0, self.err
        return self.out

    def error(self, status=2):
        assert (self.status, self.out) == (status, ""), self.err
        [line] = self.err.splitlines()
        return line


@pytest.fixture
def livechat(tmp_path):
    """Starts a command as a person, or with None as nobody. `url=` and the like are settings."""
    started = []

    def start(person, *args, input=b"", stdout=None, program=LIVECHAT, **settings):
        if person is not None:
            settings = {"url": person.server.url, "token": person.token} | settings
        folder = tmp_path / f"run-{len(started)}"
        command = [*program, *map(str, args)]
        started.append(Running(command, folder, environment(**settings), input, stdout))
        return started[-1]

    yield start
    for running in started:
        running.process.kill()
        running.process.wait()
