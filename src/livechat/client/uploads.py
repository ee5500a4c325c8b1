"""Make a file ready to be sent in pieces, and sent again."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

Source = str | os.PathLike[str] | IO[bytes]


@contextmanager
def rewindable(source: Source) -> Iterator[tuple[IO[bytes], str]]:
    """The content and its name.

    httpx takes the length from the file's descriptor, which is wrong for a pipe, a file in /proc
    or a decompressor, and a retry reads the content again. So those are copied to disk first.
    """
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(Path(source).open("rb"))
        name = Path(str(getattr(source, "name", "file"))).name
        if not _is_plain(source):
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            copy.flush()
            source = copy
        yield source, name


def _is_plain(file: IO[bytes]) -> bool:
    if isinstance(getattr(file, "raw", None), io.FileIO):
        return file.seekable() and os.fstat(file.fileno()).st_size > 0
    return isinstance(file, io.BytesIO)
