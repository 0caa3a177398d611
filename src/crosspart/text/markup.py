"""Taking out of a text what a digital edition put in: tags, headers and line-end hyphens."""

import html
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

# Every pattern stops at the next opening character or at a fixed length, so none can be made slow.
_ATTRIBUTES = r"(?:\s++[\w:.-]++\s*+=\s*+(?:\"[^\"<]*+\"|'[^'<]*+'|[^\s<>]++))*+\s*+/?"
_TAG = re.compile(rf"</?[A-Za-z][\w:.-]*+{_ATTRIBUTES}>|<[!?][^<>]*+>")
# These may stand inside a word, so they leave no space behind.
_INLINE_TAG = re.compile(rf"</?(?:a|b|i|u|em|hi|span|strong|font|small){_ATTRIBUTES}>", re.I)
# TEI's line or page break within a word.
_BREAK_IN_WORD = re.compile(r"""-?\s{0,80}<[lp]b\b[^<>]{0,200}?break=["']no["'][^<>]*+>\s*+""")
_HIDDEN_ELEMENT = re.compile(r"<(/?)(head|script|style|teiHeader)\b[^<>]*+(?<!/)>", re.I)
_ENTITY = re.compile(r"&#?\w{1,30};")

_GUTENBERG_MARK = re.compile(
    r"\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG(?:[^*]{0,500}\*\*\*)?", re.I
)
_LONGEST_LICENCE = 25_000  # characters, with the next book's header; more is somebody's text

_OPENITI_SIGNS = re.compile(r"######OpenITI#|#META#|PageV\d\dP\d")
_OPENITI = re.compile(
    r"#(?:#####OpenITI#|META#[^\n]*+|#*+(?: (?:\|++|\$\w*+\$*+))?(?: (?:AUTO|CHECK))?)|~~|%~?%?"
    r"|PageV\d++P\d++[AB]?|ms\d++|@[A-Z]++\d*+@|!\[[^\]\n]{0,80}\]\([^)\n]{0,200}\)"
)

_HYPHENS = "-\u00ad\u2010¬⸗"  # the plain, the soft, the typographic, and two that OCR gives
# After a blank line, a capital starts a paragraph and the hyphen was a dash.
_LINE_BREAK = r"[ \t]*+\r?\n[ \t]*+(?:\r?\n[ \t]*+(?![A-Z]))?(?=[^\W\d_])"
# One pattern for each, since a search for a single character is ten times as quick.
_BROKEN_WORDS = {
    hyphen: re.compile(hyphen + r"(?<=[^\W\d_].)" + _LINE_BREAK) for hyphen in _HYPHENS
}


def _without_hidden_elements(text: str) -> str:
    kept, start = [], 0
    opened: re.Match[str] | None = None
    for tag in _HIDDEN_ELEMENT.finditer(text):
        if opened is None and not tag[1]:
            opened = tag
        elif opened is not None and tag[1] and tag[2].lower() == opened[2].lower():
            kept.append(text[start : opened.start()])
            start, opened = tag.end(), None
    return " ".join([*kept, text[start:]])


def _without_tags(text: str) -> str:
    if "break=" in text:
        text = _BREAK_IN_WORD.sub("", text)
    return _TAG.sub(" ", _INLINE_TAG.sub("", _without_hidden_elements(text)))


def _without_gutenberg(text: str) -> str:
    """Drop what lies before each book's first mark and after its last. Several may be joined."""
    kept, start = [], 0
    is_licence = False
    for mark in _GUTENBERG_MARK.finditer(text):
        before = text[start : mark.start()]
        is_header = mark[1].upper() == "START"
        if not (is_licence or is_header) or len(before) > _LONGEST_LICENCE:
            kept.append(before)
        start, is_licence = mark.end(), not is_header
    if not is_licence or len(text) - start > _LONGEST_LICENCE:
        kept.append(text[start:])
    return "\n".join(kept)


def _without_openiti(text: str) -> str:
    return _OPENITI.sub(" ", text) if _OPENITI_SIGNS.search(text) else text


def _without_broken_words(text: str) -> str:
    for hyphen, pattern in _BROKEN_WORDS.items():
        if hyphen in text:
            text = pattern.sub("", text)
    return text


class _Markup(NamedTuple):
    name: str
    signs: str  # a text needs one of these characters to have it; they are quick to look for
    remove: Callable[[str], str]


_KINDS = (
    _Markup("HTML or XML tags", "<", _without_tags),
    _Markup("HTML entities", "&", partial(_ENTITY.sub, lambda found: html.unescape(found[0]))),
    _Markup("Project Gutenberg's header and licence", "*", _without_gutenberg),
    _Markup("OpenITI's markup", "#~", _without_openiti),
    _Markup("hyphens at the ends of lines", _HYPHENS, _without_broken_words),
)


class PlainText(NamedTuple):
    """A text without its markup."""

    text: str
    removed: list[str]  # the name of each kind that it had


def strip_markup(text: str) -> PlainText:
    """Remove every kind of markup. What is not a string is left for the scanner to refuse."""
    removed = []
    for kind in _KINDS if isinstance(text, str) else ():
        if any(map(text.__contains__, kind.signs)):
            plain = kind.remove(text)
            if len(plain) != len(text):
                text = plain
                removed.append(kind.name)
    return PlainText(text, removed)
