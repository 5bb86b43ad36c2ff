"""Finds the numbers and letters of list items: "1.", "a)", "(iv)"."""

import re

from saywell.text.numbers import parse_roman_numeral
from saywell.text.word_classes import is_common_word

#: The text before an item or a speaker label that starts a line: indentation and bullets.
LINE_START = re.compile(r"[\n\r][^\w\n]*$")
#: Characters before a marker that are searched for the start of its line or sentence.
CONTEXT_LENGTH = 60

_MARKER = re.compile(
    r"""(?<![^\s*>•])(?P<open>\()?
    (?P<value>\d{1,3}(?:\.\d{1,2})*[a-z]?|[A-Za-z]|[ivx]{2,5}|[IVX]{2,5})
    (?P<close>\.?\)|\.(?![\d.]|[A-Za-z]\.)|:(?!\d)|[ ]?[-–—](?=[ ]\D)|(?=[ \t]+[A-Z]))
    (?=[^\w\n]*+\n?[^\w\n]*+(?P<next_word>\w+\.?)|[ ]*[\ue000\ue001])""",
    re.VERBOSE,
)
_SENTENCE_START = re.compile(r"""[.?!:]["')”]?\s+$""")


def get_left_context(text: str, offset: int) -> str:
    """Return the `CONTEXT_LENGTH` characters before `offset`. A line break precedes the start of `text`."""
    return "\n" * (offset < CONTEXT_LENGTH) + text[max(offset - CONTEXT_LENGTH, 0) : offset]


def find_list_markers(text: str) -> list[tuple[int, int]]:
    """Return the (start, end) of each marker that is unambiguous by itself or belongs to an ascending sequence."""
    spans = set()
    #: By style and ordinal, the latest marker that may begin or continue a sequence.
    sequence_ends: dict[tuple[str, str, int], tuple[int, int]] = {}
    for match in _MARKER.finditer(text):
        left, close = get_left_context(text, match.start()), match["close"]
        starts_line, is_bracketed = bool(LINE_START.search(left)), close.endswith(")")
        is_closing_bracket = is_bracketed and not match["open"] and left.rfind("(") > left.rfind(")")
        if is_closing_bracket or not (starts_line or is_bracketed or close == "."):
            continue
        if starts_line and _is_unambiguous(match):
            spans.add(match.span())
        for alphabet, ordinal in _parse_ordinals(match["value"]):
            if previous_span := sequence_ends.get((alphabet, close, ordinal - 1)):
                # "J. K. Rowling" has no item between its initials.
                if text[previous_span[1] : match.start()].strip():
                    spans |= {previous_span, match.span()}
            elif not (starts_line or (ordinal == 1 and (is_bracketed or _SENTENCE_START.search(left)))):
                continue
            sequence_ends[alphabet, close, ordinal] = match.span()
    return list(spans)


def _is_unambiguous(match: re.Match[str]) -> bool:
    value, close, next_word = match["value"], match["close"], match["next_word"] or "the"
    if close != ".":
        return close.endswith(")")
    if value[0].isdecimal() or len(value) > 1:
        return True
    # A single letter may be an initial ("A. Smith") or an abbreviation ("p. 5").
    is_initial = len(next_word) == 2 and next_word.endswith(".")
    return (
        not is_initial
        and next_word[0].isalpha()
        and (value.islower() or is_common_word(next_word.rstrip(".")))
    )


def _parse_ordinals(value: str) -> list[tuple[str, int]]:
    """Return each (alphabet, ordinal) that `value` can stand for: "i" is the ninth letter or the first numeral."""
    if value[0].isdecimal():
        return [("digits", int(re.findall(r"\d+", value)[-1]))]
    case = "lower" if value.islower() else "upper"
    ordinals = [(case, ord(value.lower()) - ord("a") + 1)] if len(value) == 1 else []
    if numeral := parse_roman_numeral(value.upper()):
        ordinals.append((f"{case} roman", numeral))
    return ordinals
