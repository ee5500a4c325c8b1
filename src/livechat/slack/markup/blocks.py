"""Block Kit. Controls that need an app to answer them are left out; buttons that link are links."""

from livechat.slack.loose import Json, list_of, object_of, objects_of, text_of
from livechat.slack.markup import mrkdwn, rich_text, spans
from livechat.slack.markup.references import References
from livechat.slack.markup.spans import BOLD, Span

_MOST_COLUMNS = 20  # Slack's own limit.


def convert(holder: Json, references: References) -> str:
    return spans.paragraphs(*[_block(each, references) for each in objects_of(holder, "blocks")])


def row(elements: list[Json], references: References) -> str:
    return " · ".join(filter(None, (_element(each, references) for each in elements)))


def _block(block: Json, references: References) -> str:
    match block.get("type"):
        case "rich_text":
            return rich_text.convert(block, references)
        case "header":
            return spans.write([Span(mrkdwn.unescape(_label(block, "text")), BOLD)])
        case "divider":
            return "---"
        case "markdown":
            return text_of(block, "text")
        case "context" | "actions":
            return row(objects_of(block, "elements"), references)
        case "image" | "video":
            return _element(block, references)
        case "table":
            return _table(block, references)
    parts = [object_of(block, "text"), *objects_of(block, "fields"), object_of(block, "accessory")]
    return spans.paragraphs(*(_element(part, references) for part in parts))


def _element(element: Json, references: References) -> str:
    match element.get("type"):
        case "mrkdwn":
            return mrkdwn.convert(text_of(element, "text"), references)
        case "plain_text" | "raw_text":
            return spans.literal(mrkdwn.unescape(text_of(element, "text")))
        case "rich_text":
            return rich_text.convert(element, references)
    url = text_of(element, "url", "image_url", "title_url", "video_url")
    label = _label(element, "text") or _label(element, "title") or text_of(element, "alt_text")
    return spans.write([spans.link(label, url)]) if url else ""


def _label(holder: Json, key: str) -> str:
    """A text object's text; the buttons of attachments have a bare string."""
    return text_of(holder, key) or text_of(object_of(holder, key), "text")


def _table(table: Json, references: References) -> str:
    rows = [
        [_cell(cell, references) for cell in cells[:_MOST_COLUMNS]]
        for cells in list_of(table, "rows")
        if isinstance(cells, list) and cells
    ]
    if not rows:
        return ""
    width = max(map(len, rows))
    rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def _cell(cell: object, references: References) -> str:
    text = _element(cell, references) if isinstance(cell, dict) else ""
    return text.replace("\n", " ").replace("|", r"\|")
