"""Our Markdown: CommonMark with tables, less whatever would eat the characters of pasted code."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from livechat.chat.markdown.references import Directory, mark_references

MOST_NESTING = 30
MOST_HTML = 1_000_000

_SAFE_LINK = re.compile(r"https?://|mailto:|/(?!/)", re.IGNORECASE)
_MAYBE_MARKUP = re.compile(r"[\x00-\x1f*_`~\[<&\\@#|]|:\S|^[\s>+-]|^\d+[.)]|\s$|^$")
_CODE_BEFORE = re.compile(r"[A-Za-z0-9)\]/.=]")
_CODE_AFTER = re.compile(r"\.?[A-Za-z0-9]")


class Rendered(NamedTuple):
    html: str
    mentioned: list[int]


def render(text: str, directory: Directory) -> Rendered:
    """HTML for any text. It can take seconds on a contrived one: a server uses Renderer."""
    return as_plain(text) if is_plain(text) else parse(text, directory)


def is_plain(text: str) -> bool:
    """True of most chat lines, which then need no parser."""
    return not _MAYBE_MARKUP.search(text)


def as_plain(text: str) -> Rendered:
    return Rendered("<p>" + escapeHtml(text).replace("\n", "<br>\n") + "</p>\n", [])


def parse(text: str, directory: Directory) -> Rendered:
    parser = _parser()
    env: dict[str, Any] = {"directory": directory, "mentioned": set()}
    tokens = parser.parse(text, env)
    html = parser.renderer.render(tokens, parser.options, env)
    # The parser drops what is nested deeper than its limit.
    if len(html) > MOST_HTML or any(token.level >= MOST_NESTING - 1 for token in tokens):
        return as_plain(text)
    return Rendered(html, sorted(env["mentioned"]))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))

    def normalizeLinkText(self, link: str) -> str:
        return link  # Decoding it would let one address pass for another.


class _Html(RendererHTML):
    """markdown-it calls the method that is named after each token's type."""

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = True
        return _anchor(tokens[idx].attrs["href"])

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = False
        return "</a>"

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """A link: loading the image would tell its host who reads the message."""
        source = tokens[idx].attrs["src"]
        label = escapeHtml(tokens[idx].content or str(source))
        return label if env.get("in_link") else f"{_anchor(source)}{label}</a>"

    def td_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Alignment as a class: the page's security policy forbids style attributes."""
        side = str(tokens[idx].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} class="align-{side}">' if side else f"<{tokens[idx].tag}>"

    th_open = td_open


@cache
def _parser() -> MarkdownIt:
    options = {
        "html": False,
        "breaks": True,
        "linkify": True,
        "maxNesting": MOST_NESTING,
        "highlight": _highlight,
    }
    parser = _Parser("js-default", options, renderer_cls=_Html)
    # `[x]: y` would vanish, and a line above `---` would turn into a heading.
    parser.disable(["reference", "lheading"])
    # Without a scheme, `setup.py` is a link: py is a top-level domain.
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False}).add("//", None)
    parser.inline.ruler.at("emphasis", _emphasis_around_words)
    parser.core.ruler.after("linkify", "references", mark_references)
    return parser


def _emphasis_around_words(state: StateInline, silent: bool) -> bool:
    """CommonMark's rule, except that `2*3*4` and `__init__.py` keep every character."""
    start, first_new = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    dunder = state.src.startswith("__", start)
    in_code = start > 0 and _CODE_BEFORE.match(state.src, start - 1)
    for delimiter in state.delimiters[first_new:]:
        delimiter.open &= not (dunder or in_code)
        delimiter.close &= not (dunder or _CODE_AFTER.match(state.src, state.pos))
    return True


def _anchor(href: object) -> str:
    return f'<a href="{escapeHtml(str(href))}" target="_blank" rel="noopener noreferrer">'


def _highlight(code: str, language: str, attributes: str) -> str:
    if not language:
        return ""
    # Imported here, so that only the process that highlights pays for them.
    from pygments import formatters, highlight, lexers, util

    try:
        lexer = lexers.get_lexer_by_name(language, stripnl=False)
    except util.ClassNotFound:
        return ""
    return highlight(code, lexer, formatters.HtmlFormatter(nowrap=True))
