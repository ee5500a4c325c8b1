"""Storing the HTML and the mentions of messages that were written in SQL."""

import msgspec

from livechat.chat.messages import LARGEST_ID
from livechat.chat.store import Store

BATCH = 200


async def derive_missing(store: Store) -> bool:
    """Newest first, as those are what people see. False if some had to be left, being locked."""
    before, finished = LARGEST_ID, True
    while found := await store.db.fetch(
        "SELECT id, text FROM message WHERE html IS NULL AND id < %s ORDER BY id DESC LIMIT %s",
        [before, BATCH],
    ):
        rendered = await store.renderer.render_all([text for _, text in found])
        derived = [
            {"id": message_id, "text": text, "html": html, "mentioned": mentioned}
            for (message_id, text), (html, mentioned) in zip(found, rendered, strict=True)
        ]
        stored = await store.db.write(
            """UPDATE message m SET html = d.html, mentioned = d.mentioned
               FROM json_to_recordset(%s) d (id bigint, text text, html text, mentioned integer[]),
                    LATERAL (
                        SELECT id FROM message WHERE id = d.id AND text = d.text AND html IS NULL
                        FOR NO KEY UPDATE SKIP LOCKED
                    ) free
               WHERE m.id = free.id AND m.id = ANY (%s::bigint[]) RETURNING m.id""",
            [msgspec.json.encode(derived).decode(), [message_id for message_id, _ in found]],
        )
        before, finished = found[-1][0], finished and len(stored) == len(found)
    return finished
