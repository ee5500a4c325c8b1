"""The limits of this machine, as this process has them."""

import os
import resource
import shutil
from pathlib import Path

from livechat.chat.files.disk import RESERVE_BYTES
from livechat.doctor.finding import Finding

ENOUGH_OPEN_FILES = 16_384
ENOUGH_BYTES = 4 * RESERVE_BYTES


def check_open_files() -> Finding:
    """The hard limit, since a server raises its own to that."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard == resource.RLIM_INFINITY:
        return Finding("ok", "open files", "there is no limit")
    seen = f"a worker can have {hard:,}, and each stream takes one"
    if hard >= ENOUGH_OPEN_FILES:
        return Finding("ok", "open files", seen)
    advice = "Raise the hard limit: LimitNOFILE=1048576 under systemd, or nofile in limits.conf."
    return Finding("warning", "open files", seen, advice)


def check_uploads(folder: Path) -> Finding:
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()):
        advice = "Run livechat as its owner, or set LIVECHAT_FILES_DIR."
        return Finding("problem", "uploads", f"{nearest} is not a folder one can write in", advice)
    free = shutil.disk_usage(nearest).free
    seen = f"{free / 2**30:,.1f} GiB are free for {folder}"
    if free < ENOUGH_BYTES:
        return Finding("warning", "uploads", seen, "Make room, or set LIVECHAT_RETENTION_DAYS.")
    return Finding("ok", "uploads", seen)
