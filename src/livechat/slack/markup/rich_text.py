"""The `rich_text` block, which holds whatever people type in Slack."""

from itertools import groupby

from livechat.slack.loose import Json, object_of, objects_of, text_of
from livechat.slack.markup import mrkdwn, spans
from livechat.slack.markup.emojis import emoji_named
from livechat.slack.markup.references import References
from livechat.slack.markup.spans import BOLD, ITALIC, STRIKE, Span

_STYLES = {"bold": BOLD, "italic": ITALIC, "strike": STRIKE}


def convert(block: Json, references: References) -> str:
    parts = []
    for kind, run in groupby(objects_of(block, "elements"), lambda part: part.get("type")):
        if kind == "rich_text_list":
            parts.append(_lists(list(run), references))
            continue
        for part in run:
            if kind == "rich_text_preformatted":
                parts.append(spans.fenced("".join(span.text for span in _spans(part, references))))
            elif kind == "rich_text_quote":
                parts.append(spans.quoted(_section(part, references)))
            else:
                parts.append(_section(part, references))
    return spans.paragraphs(*parts)


def _lists(lists: list[Json], references: References) -> str:
    """Slack gives a nested list as a run of flat ones, each with its indent."""
    lines = []
    margins = [""]  # Of each level that an item can be at, so far.
    for each in lists:
        level = min(_count(each, "indent"), len(margins) - 1)
        for number, item in enumerate(objects_of(each, "elements"), _count(each, "offset") + 1):
            marker = f"{number}. " if each.get("style") == "ordered" else "- "
            margins[level + 1 :] = [margins[level] + " " * len(marker)]
            text = _section(item, references).replace("\n", "\n" + margins[-1])
            lines.append(margins[level] + marker + (text or "\xa0"))
    return spans.quoted("\n".join(lines)) if lists[0].get("border") else "\n".join(lines)


def _count(holder: Json, key: str) -> int:
    value = holder.get(key)
    return value if isinstance(value, int) and 0 <= value < (9 if key == "indent" else 10**6) else 0


def _section(section: Json, references: References) -> str:
    found = _spans(section, references)
    if len(found) == 1 and found[0] == Span(found[0].text):
        return spans.literal(found[0].text)
    return spans.write(found)


def _spans(section: Json, references: References) -> list[Span]:
    found = []
    for element in objects_of(section, "elements"):
        span = _span(element, references)
        if style := object_of(element, "style"):
            span = span._replace(
                style=sum(bit for name, bit in _STYLES.items() if style.get(name)),
                kind="code" if style.get("code") else span.kind,
            )
        found.append(span)
    return found


def _span(element: Json, references: References) -> Span:
    match element.get("type"):
        case "text":
            return Span(text_of(element, "text"))
        case "user":
            return references.user(text_of(element, "user_id"))
        case "channel":
            return references.channel(text_of(element, "channel_id"))
        case "broadcast" | "usergroup":
            return references.group(text_of(element, "range", "usergroup_id"))
        case "emoji":
            name, tone = text_of(element, "name"), text_of(element, "skin_tone")
            symbol = emoji_named(f"{name}::skin-tone-{tone}" if tone else name)
            return Span(symbol or _from_code_points(text_of(element, "unicode")) or f":{name}:")
        case "date":
            return mrkdwn.date(*(text_of(element, key) for key in ("timestamp", "fallback", "url")))
    return spans.link(text_of(element, "text", "value", "file_id"), text_of(element, "url"))


def _from_code_points(points: str) -> str:
    try:
        return "".join(chr(int(point, 16)) for point in points.split("-"))
    except (ValueError, OverflowError):
        return ""
