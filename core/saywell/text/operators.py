"""Decides from context whether a dash, slash or angle bracket is read aloud, and as which operator."""

import re

from saywell.text import abbreviations, numbers
from saywell.text.characters import (
    DIVIDED_BY,
    FRACTIONS,
    GAP,
    GREATER_THAN,
    LESS_THAN,
    MINUS,
    OPTIONAL_END,
    OPTIONAL_START,
    PER,
    POWER,
    RANGE,
)
from saywell.text.mapped_text import MappedText

#: Characters examined on each side of a sign.
_CONTEXT_LENGTH = 40
_SIGN = re.compile(r"<=|>=|!=|--|[-–—/*<>^·⋅]")
_COMPARISONS = {"<": LESS_THAN, ">": GREATER_THAN, "<=": "≤", ">=": "≥", "!=": "≠"}
_WITH = re.compile(r"(?<![\w/.])[wW]/(?!(?:o|out)\b)", re.IGNORECASE)

_LEFT_OPERAND = re.compile(rf"(?:[\d{FRACTIONS}{GAP}][%)]?|\b[A-Za-z]|\d ?[a-z]{{1,3}}) *$")
_RIGHT_OPERAND = re.compile(rf" *\(?(?:-?[$£€¥₹]?[\d{FRACTIONS}{GAP}]|[A-Za-z]\b(?!'))")
_TERMS = rf"(?:[-–+×÷*/^()., \d$£€%{FRACTIONS}{GAP}]|\b[a-z]\b|(?<=\d)[a-z]\b)*"
_EQUATION_AFTER = re.compile(rf"{_TERMS}(?:[=<>≠≤≥]|equals?\b)")
_EQUATION_BEFORE = re.compile(
    rf"(?:[=<>≠≤≥]|\b(?:what is|what's|much is|calculate|solve)){_TERMS}$", re.IGNORECASE
)
_RESULT_AFTER = re.compile(r" *\d+ (?:is|makes) \d")

_DATE_WORD = "|".join(
    word.title()
    for word in (*numbers.MONTHS, *abbreviations.MONTHS, *abbreviations.DAYS, *abbreviations.WEEKDAYS)
)
_UNAMBIGUOUS_DATE_WORD = "|".join((*numbers.MONTHS, *abbreviations.WEEKDAYS, "mon", "fri"))
_DATE = rf"(?:{_DATE_WORD}|{_DATE_WORD.upper()}|{_UNAMBIGUOUS_DATE_WORD})s?\b\.?"
_DAY_NUMBER = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?(?:[:.]\d\d)? ?[apAP]\.?[mM]\b\.?"
#: Each pair matches the text that ends before a range's dash, and the text that starts after it.
_RANGES = [
    (re.compile(rf"(?:{left}) *$"), re.compile(rf" *(?:{right})"))
    for left, right in (
        (rf"\b{_DATE}(?: {_DAY_NUMBER}| \d{{4}})?", rf"(?:{_DAY_NUMBER} )?{_DATE}"),
        (rf"(?:{_TIME}|\d:\d\d) |\d [apAP]\.?[mM]\.?|\.[mM]\.", rf"{_TIME}|\d\d?:\d\d|noon|midnight"),
        (r"\b(?:pages|pp\.|[Cc]hapters|[Pp]arts|[Ss]cenes) [ivxIVX]+", r"[ivxIVX]+\b"),
        (r"\bA", r"Z\b"),
    )
]
_LEFT_NUMBER, _RIGHT_NUMBER = re.compile(r"(\d[\d,]*) +$"), re.compile(r" +[$£€¥₹]?(\d[\d,]*)")

_LEFT_PRICE = re.compile(
    r"(?:[$£€¥₹] ?\d[\d,.]*[kKmM]?|\d ?(?:[$£€¢p]|USD|EUR|GBP|(?:dollar|euro|pound|cent)s?|pence|yen)) ?$"
)
_RIGHT_UNIT = re.compile(r" ?(?:[A-Za-z]|100 ?(?:g|ml)\b)")
_LEFT_QUANTITY = re.compile(r"\d ?[A-Za-z]+ ?$")
_RIGHT_MEASURE = re.compile(
    r" ?(?:second|sec|minute|min|hour|hr|(?<!km/)h|day|week|wk|month|year|yr|kg|km|person)\b"
)


def resolve_operators(text: MappedText) -> MappedText:
    """Replace each sign that is read aloud by its operator character, and "w/" by "with"."""
    return text.substitute(_WITH, "with ").substitute(_SIGN, _resolve_sign)


def _resolve_sign(match: re.Match[str]) -> str | None:
    sign = match[0]
    left = match.string[max(match.start() - _CONTEXT_LENGTH, 0) : match.start()].rpartition("\n")[2]
    right = match.string[match.end() : match.end() + _CONTEXT_LENGTH].partition("\n")[0]
    is_dash = sign in ("-", "–", "—", "--")
    if is_dash and any(end.match(right) and start.search(left) for start, end in _RANGES):
        return f" {RANGE} "
    if sign == "/" and (
        (_RIGHT_UNIT.match(right) and _LEFT_PRICE.search(left))
        or (_RIGHT_MEASURE.match(match.string, match.end()) and _LEFT_QUANTITY.search(left))
    ):
        return f" {PER} "
    if not (_RIGHT_OPERAND.match(right) and _LEFT_OPERAND.search(left)):
        return None
    if sign in _COMPARISONS:
        return f" {_COMPARISONS[sign]} "
    is_spaced = left.endswith(" ") and right.startswith(" ")
    is_numeric = left.rstrip()[-1].isdecimal() and right.lstrip()[0].isdecimal()
    in_equation = bool(
        _EQUATION_AFTER.match(right) or _EQUATION_BEFORE.search(left) or _RESULT_AFTER.match(right)
    )
    if is_dash:
        is_negative_number = left.endswith(" ") and not is_spaced
        return f" {MINUS} " if in_equation and not is_negative_number else _resolve_spaced_dash(left, right)
    if sign == "/":
        return f" {DIVIDED_BY} " if is_spaced and (in_equation or is_numeric) else None
    return f" {POWER if sign == '^' else '×'} " if in_equation or is_numeric else None


def _resolve_spaced_dash(left: str, right: str) -> str | None:
    """Between two numbers a dash is a range if they ascend. Otherwise it may be punctuation, or a score."""
    if not (low := _LEFT_NUMBER.search(left)) or not (high := _RIGHT_NUMBER.match(right)):
        return None
    low_value, high_value = (int(match[1].replace(",", "")) for match in (low, high))
    is_range = 0 < low_value < high_value <= 10 * low_value and not re.search(r"(?:^|[A-Z]\w+ )\d+ +$", left)
    return RANGE if is_range else f"{OPTIONAL_START}{RANGE}{OPTIONAL_END}"
