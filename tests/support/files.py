import io

from PIL import Image


def upload(person, name="notes.txt", content=b"0123456789", declared=None):
    response = person.post("/api/files", files={"file": (name, content, declared)})
    assert response.status_code == 201, response.text
    return response.json()


def image_bytes(image=None, format="PNG", **options):
    saved = io.BytesIO()
    (image or Image.new("RGB", (8, 8), "red")).save(saved, format, **options)
    return saved.getvalue()


def on_disk(server, file=None):
    """What is in the files folder, or all of it that belongs to one file."""
    pattern = f"files/*/{file['id'] if file else ''}*"
    return sorted(path.name for path in server.data_dir.glob(pattern))
