"""Thumbnails, each made by a process of its own.

A few kilobytes of image can ask a decoder for gigabytes or for hours, and a thread can be neither
limited nor stopped. Whatever goes wrong in there, the file simply has no thumbnail.
"""

import contextlib
import resource
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

LONGEST_SIDE = 800  # Twice what the page shows, for dense screens.
MOST_PIXELS = 64_000_000  # As decoded: a JPEG is decoded at as little as an eighth of each side.
MEMORY_BYTES = 1024**3
CPU_SECONDS = 10
WAIT_SECONDS = 40

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "AVIF")
_ON_ITS_SIDE = (5, 6, 7, 8)  # Values of the EXIF orientation.


class Picture(NamedTuple):
    width: int  # Of the whole image, upright.
    height: int
    thumbnail: bytes  # WebP


def make(path: Path) -> Picture | None:
    try:
        made = subprocess.run(
            [sys.executable, "-P", __file__, path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=WAIT_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        return None
    width, height, thumbnail = made.stdout.split(b" ", 2)
    return Picture(int(width), int(height), thumbnail)


def _print_picture(path: str) -> None:
    from PIL import ExifTags, Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # It would count a JPEG's pixels before the reduction.
    with Image.open(path, formats=_FORMATS) as original:
        width, height = original.size
        original.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        if original.width * original.height > MOST_PIXELS:
            sys.exit("too many pixels")
        if original.getexif().get(ExifTags.Base.Orientation) in _ON_ITS_SIDE:
            width, height = height, width
        profile = original.info.get("icc_profile") if original.mode in ("RGB", "RGBA") else None
        image: Image.Image = original
        if image.mode == "I;16":  # Converting would clip it to white.
            image = image.point(lambda level: level / 256)
        # Before shrinking, as Pillow does not smooth a palette.
        if image.mode != (mode := "RGBA" if image.has_transparency_data else "RGB"):
            image = image.convert(mode)
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        ImageOps.exif_transpose(image, in_place=True)
        sys.stdout.buffer.write(b"%d %d " % (width, height))
        image.save(sys.stdout.buffer, "WEBP", quality=80, method=2, icc_profile=profile)


if __name__ == "__main__":
    for limit, most in (
        (resource.RLIMIT_DATA, MEMORY_BYTES),
        (resource.RLIMIT_CPU, CPU_SECONDS),
        (resource.RLIMIT_CORE, 0),
    ):
        with contextlib.suppress(ValueError):  # The system's own limit is lower.
            resource.setrlimit(limit, (most, most))
    _print_picture(sys.argv[1])
