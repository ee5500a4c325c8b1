"""What goes on within a paragraph.

markdown-it stops at nearly all punctuation and tries each of its rules there, and a pasted log is
mostly punctuation. We stop only where a rule can begin, and try only that one.
"""

import re

from linkify_it import LinkifyIt
from markdown_it import rules_inline
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline

_CODE_BEFORE = re.compile(r"[A-Za-z0-9)\]/.=]")
_CODE_AFTER = re.compile(r"\.?[A-Za-z0-9]")
_SCHEME_END = re.compile(r":(?://|(?<=mailto:))", re.IGNORECASE)


class Linkifier(LinkifyIt):  # type: ignore[misc]
    """Finds only links with a scheme. Or `setup.py` would be one: py is a top-level domain."""

    def __init__(self) -> None:
        super().__init__({"//": None}, {"fuzzy_link": False, "fuzzy_email": False})

    # The library's own quick tests take longer than all the rest of parsing prose.
    def pretest(self, text: str) -> bool:
        return bool(_SCHEME_END.search(text) and super().pretest(text))

    def test(self, text: str) -> bool:
        return bool(_SCHEME_END.search(text) and super().test(text))


def _emphasis_around_words(state: StateInline, silent: bool) -> bool:
    """CommonMark's rule, except that `2*3*4` and `__init__.py` keep every character."""
    start, first_new = state.pos, len(state.delimiters)
    if not rules_inline.emphasis.tokenize(state, silent):
        return False
    dunder = state.src.startswith("__", start)
    in_code = start > 0 and _CODE_BEFORE.match(state.src, start - 1)
    for delimiter in state.delimiters[first_new:]:
        delimiter.open &= not (dunder or in_code)
        delimiter.close &= not (dunder or _CODE_AFTER.match(state.src, state.pos))
    return True


def _link(state: StateInline, silent: bool) -> bool:
    return state.src.find("](", state.pos) >= 0 and rules_inline.link(state, silent)


_RULES: dict[str, RuleFuncInlineType] = {
    "\n": rules_inline.newline,
    "\\": rules_inline.escape,
    "`": rules_inline.backtick,
    "*": _emphasis_around_words,
    "_": _emphasis_around_words,
    "~~": rules_inline.strikethrough.tokenize,
    "[": _link,
    "]": lambda state, silent: False,  # The search for the end of a link's label must see it.
    "![": rules_inline.image,
    "<": rules_inline.autolink,
    "://": rules_inline.linkify,
    "&": rules_inline.entity,
}
_NOT_IN_SNAKE_CASE = "(?<![A-Za-z0-9]_(?=[A-Za-z0-9]))"
_RULE_START = re.compile(f"(?:{'|'.join(map(re.escape, _RULES))}){_NOT_IN_SNAKE_CASE}")


def text_or_markup(state: StateInline, silent: bool) -> bool:
    """The one inline rule."""
    found = _RULE_START.search(state.src, state.pos, state.posMax)
    if found and found.start() == state.pos:
        return _RULES[found[0]](state, silent)
    end = found.start() if found else state.posMax
    if not silent:
        state.append_pending(state.src[state.pos : end])
    state.pos = end
    return True
