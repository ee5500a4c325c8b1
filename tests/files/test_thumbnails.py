import io

import pytest
from PIL import ExifTags, Image

from livechat.chat.files import disk
from tests.support.files import image_bytes, upload


def test_a_photo_taken_sideways_is_upright_and_loses_its_metadata(server):
    photo = Image.new("RGB", (3200, 1600), "blue")
    photo.paste("red", (0, 0, 1600, 1600))
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "alice"})
    content, alice = image_bytes(photo, "JPEG", exif=exif), server.user()

    file = upload(alice, "IMG_1.JPG", content)
    thumbnail = Image.open(io.BytesIO(alice.get(file["thumbnail"]).content))
    assert (file["width"], file["height"], thumbnail.size) == (1600, 3200, (400, 800))
    assert thumbnail.getpixel((200, 100)) == pytest.approx((255, 0, 0), abs=8)
    assert not thumbnail.getexif()
    assert alice.get(file["url"]).content == content


@pytest.mark.parametrize(
    ("mode", "colour", "format", "shown"),
    [
        ("RGBA", (0, 0, 255, 128), "PNG", (0, 0, 255, 128)),
        ("I;16", 0x8000, "PNG", (128, 128, 128)),
        ("CMYK", (255, 0, 0, 0), "JPEG", (0, 255, 255)),
        ("P", (255, 0, 0), "GIF", (255, 0, 0)),
        ("RGB", "red", "WEBP", (255, 0, 0)),
        ("RGB", "red", "AVIF", (255, 0, 0)),
        ("1", 1, "BMP", (255, 255, 255)),
    ],
)
def test_colours_survive(tmp_path, mode, colour, format, shown):
    stored = disk.store_file(tmp_path, "a", [image_bytes(Image.new(mode, (9, 5), colour), format)])
    assert (stored.type, stored.width, stored.height) == (f"image/{format.lower()}", 9, 5)
    with Image.open(disk.thumbnail_path(tmp_path, stored.id)) as thumbnail:
        assert thumbnail.getpixel((4, 2)) == pytest.approx(shown, abs=8)


@pytest.mark.parametrize(
    "make",
    [
        lambda: image_bytes(Image.new("1", (9000, 9000))),
        lambda: image_bytes(Image.effect_noise((200, 200), 50))[:5000],
        lambda: b"\xff\xd8\xff and then no image",
    ],
    ids=["huge", "cut short", "damaged"],
)
def test_an_image_that_cannot_be_decoded_is_kept_as_a_file(server, make):
    alice, content = server.user(), make()
    file = upload(alice, "a.png", content)
    assert (file["thumbnail"], file["width"]) == (None, None)
    assert alice.get(f"{file['url']}/thumbnail").status_code == 404
    assert alice.get(file["url"]).content == content
