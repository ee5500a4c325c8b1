import uuid
from pathlib import PurePosixPath

import msgspec

from livechat.chat.files.disk import content_path, thumbnail_path
from livechat.chat.messages import File
from livechat.errors import NotFound
from livechat.web.call import Call
from livechat.web.downloads import send_file
from livechat.web.routing import Body, route
from livechat.web.uploads import Upload
from livechat.web.wire import DOWNLOAD, UPLOAD


class DownloadQuery(msgspec.Struct):
    download: bool = False


@route("POST", "/api/files", status=201, direct=True, wire=UPLOAD)
async def upload_file(call: Call) -> File:
    """Upload the multipart field `file`. Post its id with a message within a day."""
    return await call.services.files.add(call.caller, Upload(call))


@route("GET", "/files/<file_id>", wire=DOWNLOAD)
async def get_file(call: Call, file_id: uuid.UUID, query: DownloadQuery) -> Body:
    """A file's bytes, or a range of them. `download=1` makes a browser save even an image."""
    files = call.services.files
    file = await files.see(call.caller, file_id, thumbnail=False)
    path = content_path(files.folder, file_id)
    return await send_file(call, path, file.name, file.type, save=query.download)


@route("GET", "/files/<file_id>/thumbnail", wire=DOWNLOAD)
async def get_thumbnail(call: Call, file_id: uuid.UUID) -> Body:
    """An image, small and upright, as WebP."""
    files = call.services.files
    file = await files.see(call.caller, file_id, thumbnail=True)
    if not file.has_thumbnail:
        raise NotFound(f"the file {file_id} has no thumbnail")
    name = f"{PurePosixPath(file.name).stem}.webp"
    path = thumbnail_path(files.folder, file_id)
    return await send_file(call, path, name, "image/webp", save=False)
