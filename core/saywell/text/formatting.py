"""Removes pasted formatting: HTML, Markdown, syllable marks and hyphens at line ends."""

import html
import re
from collections.abc import Callable, Iterator

from saywell.text.mapped_text import Edit, MappedText

_BLOCK_TAGS = (
    "p|br|hr|div|li|[uod]l|d[td]|h[1-6]|table|t[rdh]|thead|tbody|caption|blockquote|section|article|header|footer"
    "|pre|center|html|head|body|title|figure|figcaption"
)
_INLINE_TAGS = (
    "[abiusq]|em|strong|span|font|mark|small|big|su[bp]|ins|del|strike|code|tt|cite|abbr|img|wbr|meta|label"
    "|o:p"
)
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+"""
_TAG = re.compile(
    rf"""<!--[^<]*?-->|<!doctype[^<>]*>|<style[^<>]*>[^<]*</style>
    | </?(?:(?P<block>{_BLOCK_TAGS})|{_INLINE_TAGS}){_ATTRIBUTES}\s*+/?>""",
    re.IGNORECASE | re.VERBOSE,
)
_SUPERSCRIPT_ELEMENT = re.compile(r"<sup>(?P<target>[0-9]{1,3})</sup>", re.IGNORECASE)
_TO_SUPERSCRIPT = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ENTITY = re.compile(r"&(?:amp;)?(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
#: Each has two groups: the opening and the closing markup.
_MARKDOWN_SPANS = (
    re.compile(r"(!?\[)[^\[\]\n]{1,200}(\]\((?:https?:|www\.|[/#])[^\s()\[]*\))"),
    re.compile(r"(?<![*\d])(\*{1,3}+|~~)[^\s*~](?:[^*~\n]*[^\s*~])?(\1)"),
    re.compile(r"(?<!\w)(_{1,3}+)[^\s_](?:[^_\n]*[^\s_])?(\1)(?!\w)"),
)
_SYLLABLE_MARK = re.compile(r"(?<=[A-Za-z])[·‧•∙⋅・ˈˌ]+(?=[A-Za-z])|(?<!\w)[ˈˌ](?=[A-Za-z]+\b)")
_SOFT_LINE_BREAK = re.compile(r"(?<=[A-Za-z])\u00ad[ \t]*\r?\n[ \t]*(?=[A-Za-z])")
_BROKEN_WORD = re.compile(
    r"\b(?P<head>[A-Za-z]{1,40})(?P<target>-(?:[ \t]*+(?P<newline>\r?\n)[ \t]*+| ))(?=(?P<tail>[A-Za-z]{2,40}))"
)
_SYLLABIFIED_WORD = re.compile(
    r"(?<![\w.@/-])[A-Za-z]{1,8}(?:([-.])[A-Za-z]{1,8})(?:\1[A-Za-z]{1,8}){0,6}(?![\w@-])"
)


def remove_markup(text: MappedText) -> MappedText:
    """Remove HTML tags and Markdown delimiters, and decode HTML entities. A block-level tag becomes a line break."""
    text = text.substitute(_SUPERSCRIPT_ELEMENT, lambda match: match["target"].translate(_TO_SUPERSCRIPT))
    text = text.substitute(_TAG, lambda match: "\n" if match["block"] else "")
    text = text.substitute(_ENTITY, _decode_entity)
    for pattern in _MARKDOWN_SPANS:
        text = text.apply_edits(_find_delimiters(pattern, text.text))
    return text


def remove_syllable_marks(text: MappedText) -> MappedText:
    return text.substitute(_SYLLABLE_MARK, "").substitute(_SOFT_LINE_BREAK, "")


def join_broken_words(text: MappedText, is_known_word: Callable[[str], bool]) -> MappedText:
    """Rejoin "govern-\\nment" and "beau-ti-ful". `is_known_word` tells these from "well-\\nknown"."""

    def replace_line_break(match: re.Match[str]) -> str | None:
        head, tail = match["head"].lower(), match["tail"].lower()
        is_new_sentence = match["tail"].istitle() and not match["head"].istitle()
        if is_new_sentence or tail in ("and", "or"):  # An interruption, or "pre- and post-war".
            return None
        if is_known_word(head + tail):
            return ""
        if not match["newline"]:
            return None
        return "-" if is_known_word(head) and is_known_word(tail) else ""

    def join_syllables(match: re.Match[str]) -> str | None:
        parts = match[0].lower().split(match[1])
        is_spelled_out = all(len(part) == 1 for part in parts)
        if is_spelled_out or (len(parts) == 2 and (match[1] == "." or all(map(is_known_word, parts)))):
            return None
        is_word = not is_known_word(match[0].lower()) and is_known_word("".join(parts))
        return match[0].replace(match[1], "") if is_word else None

    return text.substitute(_BROKEN_WORD, replace_line_break).substitute(_SYLLABIFIED_WORD, join_syllables)


def _decode_entity(match: re.Match[str]) -> str | None:
    entity = f"&{match[1]};"
    return None if (decoded := html.unescape(entity)).endswith(";") and len(decoded) > 1 else decoded


def _find_delimiters(pattern: re.Pattern[str], text: str) -> Iterator[Edit]:
    for match in pattern.finditer(text):
        yield *match.span(1), ""
        yield *match.span(2), ""
