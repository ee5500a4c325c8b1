"""Finds the system's PostgreSQL programs, which most systems keep off the PATH."""

import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from livechat.errors import LivechatError

OLDEST_VERSION = 15
FOLDERS = (
    "usr/lib/postgresql/*/bin",  # Debian, Ubuntu
    "usr/pgsql-*/bin",  # RHEL, Fedora
    "usr/libexec/postgresql*",  # Alpine
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def postgres_binary(name: str, prefer: int | None = None) -> Path:
    """The program of the major version `prefer` if that is installed, or else the newest."""
    versions = installed_versions(name)
    if not versions:
        raise LivechatError(
            f"`{name}` of PostgreSQL {OLDEST_VERSION} or later is not installed. "
            f"Install it with: {_install_command()}"
        )
    return versions[prefer if prefer in versions else max(versions)]


@cache
def installed_versions(name: str) -> dict[int, Path]:
    programs = [program for folder in FOLDERS for program in Path("/").glob(f"{folder}/{name}")]
    if on_path := shutil.which(name):
        programs.append(Path(on_path))
    versions: dict[int, Path] = {}
    for program in programs:
        answer = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        if (match := re.search(r"\(PostgreSQL\) (\d+)", answer)) and (
            int(match[1]) >= OLDEST_VERSION
        ):
            versions.setdefault(int(match[1]), program)
    return versions


def _install_command() -> str:
    if sys.platform == "darwin":
        return "brew install postgresql@17"
    if shutil.which("dnf"):
        return "sudo dnf install postgresql-server postgresql-contrib"
    return "sudo apt-get install postgresql"
