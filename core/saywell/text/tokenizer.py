"""Splits a text into tokens, one for each written word, with character offsets into the original."""

import re
import unicodedata
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from saywell.errors import Rejection
from saywell.text import formatting
from saywell.text.characters import (
    FRACTIONS,
    GAP,
    NOTE,
    OPERATORS,
    normalize_characters,
    remove_control_characters,
)
from saywell.text.mapped_text import MappedText
from saywell.text.operators import resolve_operators
from saywell.text.optional_spans import OptionalKind, find_optional_spans, mark_notes_and_gaps
from saywell.text.overrides import OVERRIDE, broken
from saywell.text.script import Boundary

MAX_WORDS = 2000
MAX_CHARACTERS = 100_000
MAX_DIGITS = 4000
MAX_WORD_LENGTH = 200

_TOKEN = re.compile(
    rf"""
    (?P<word>
        # Web and e-mail addresses.
        (?i: (?:https?://|www\.)[^\s{{}}<>"\x80-\U0010ffff]*[a-z0-9/]
           | [a-z0-9][\w.+-]{{0,63}}@[a-z0-9-]+(?:\.[a-z0-9-]+)+
           | (?:[a-z0-9][a-z0-9-]{{0,62}}\.){{1,4}}(?:com|org|net|edu|gov|io|co\.uk|ac\.uk)\b(?:/[\w/-]*\w)? )
        # Dotted initialisms, C++ and C-sharp.
      | (?i: (?:[a-z]|ph)(?:\.[a-z](?![a-z0-9]|'[^s]))+(?:\.?'s\b|\.?(?:-[a-z]+)+)? | c(?:\+\+|\#)(?!\w) )
        # Any other word, with its prefix symbols and internal punctuation.
      | (?: (?<![\w.,%)-])[-+](?=[$£€¥₹]?\.?\d) )?
        (?: (?:US|[ACR])?[$£€¥₹](?=\.?\d) | (?<!\d[ ])[$£€¥₹][ ](?=\d)
          | (?<![\w\#])(?<!\d[%¢€£$])[\#@](?=[A-Za-z0-9]) )?
        (?: (?<![\w.!?)"'])\.(?=\d) )?
        # Digits may be grouped by spaces: "10 000".
        (?: (?<![\d+])(?<!\d[ ])[1-9]\d{{0,2}}(?:[ ]\d{{3}}){{1,4}}(?:(?<=000)[a-z]+)?(?![ ]?\d|[A-Za-z:/])
          | [A-Za-z0-9{FRACTIONS}]+ )
        (?:
            ['&/-][A-Za-z0-9]+
          | (?<=\d) (?: [.:] | ,(?=\d{{3}}(?!\d)|\d\d,\d{{3}}) ) \d[A-Za-z0-9]*
          | (?<=\d[ ]\d{{3}}) [–-][$£€¥₹]?\d{{1,3}}(?:[ ]\d{{3}})+(?!\d)
          | (?<=[\dm%]) [–-][$£€¥₹]?\d[A-Za-z0-9]*
          | (?<=\d[apAP]) \.[mM]\b
          | (?<=\d) (?: [%¢€£$](?!\d) | °(?:[CFcf]\b)? )
          | (?<=\dm|km|cm|ft|\sm)[²³] | (?<=\d)[²³] | (?<=\d)\+(?![\w+])
        )*
        # A symbol that is read as a word. A run of symbols is decoration, and is skipped.
      | (?: (?<![&%+=×÷@$£€¥₹]) | (?<=\d[%$£€]) ) [&%+=×÷@$£€¥₹] (?![&%+=×÷@$£€¥₹>]) | °(?:[CFcf]\b)?
      | [{OPERATORS}≤≥≠≈±√{GAP}{NOTE}]
    )
    | (?P<unmatched_brace>[{{}}])
    """,
    re.VERBOSE | re.ASCII,
)
#: Allowed between a word and its override: the period of "Dr.", the apostrophe of "students'", or nothing.
_OVERRIDE_SEPARATOR = re.compile(r"(?<=[A-Za-z])\.|'|")


@dataclass(slots=True)
class Token:
    #: The word with its letters normalized to ASCII, case preserved.
    text: str
    #: Character offsets of the word in the original text.
    start: int
    end: int
    #: The end offset including any `{...}` override.
    span_end: int
    #: The content of the `{...}` override, if there is one.
    override: str | None
    #: The whitespace and punctuation on each side.
    gap_before: str = ""
    gap_after: str = ""
    boundary: Boundary = ""
    #: The token is an abbreviation written with its period.
    is_dotted: bool = False
    #: The token and the text around it are uppercase, so its case carries no information.
    in_uppercase_context: bool = False
    optional_kind: OptionalKind = ""


class _Override(NamedTuple):
    #: Its offset in the normalized text, from which all overrides have been removed.
    offset: int
    content: str
    #: Its end offset in the original text.
    span_end: int


def tokenize_text(text: str, is_known_word: Callable[[str], bool] = lambda _: False) -> list[Token]:
    """Return at least one token that is not optional. Raises `Rejection` (`bad_text`, `too_long`).

    `is_known_word` takes a lowercase word, and decides whether a hyphen is part of the word that contains it.
    """
    if len(text) > MAX_CHARACTERS:
        raise build_too_long_rejection(f"{MAX_CHARACTERS:,} characters")
    (normalized, starts, ends), overrides = _preprocess_text(text, is_known_word)
    optional_kinds = _classify_characters(normalized)
    if sum(map(str.isdecimal, normalized)) > MAX_DIGITS:
        raise build_too_long_rejection(f"{MAX_DIGITS:,} digits")
    tokens: list[Token] = []
    offset = 0
    while match := _match_next_token(normalized, offset, overrides[0].offset if overrides else None):
        gap = _validate_gap(normalized[offset : match.start()])
        if match["unmatched_brace"]:
            raise broken(_describe_unmatched_brace(match["unmatched_brace"], tokens))
        if len(tokens) == MAX_WORDS:
            raise build_too_long_rejection(f"{MAX_WORDS:,} words")
        if len(match["word"]) > MAX_WORD_LENGTH:
            raise Rejection("too_long", f"One word is longer than {MAX_WORD_LENGTH} characters. Add spaces.")
        if tokens:
            tokens[-1].gap_after = gap
        offset, override = match.end(), None
        if overrides and _OVERRIDE_SEPARATOR.fullmatch(normalized, offset, overrides[0].offset):
            override = overrides.popleft()
            offset = override.offset
        end = ends[offset - 1]
        span_end, content = (override.span_end, override.content) if override else (end, None)
        start, kind = starts[match.start()], optional_kinds.get(match.start(), "")
        tokens.append(Token(match["word"], start, end, span_end, content, gap_before=gap, optional_kind=kind))
    if overrides:
        _validate_gap(normalized[offset : overrides[0].offset])
        raise broken(f"The braces{_describe_position(tokens)} must follow a word directly, with no space.")
    trailing_gap = _validate_gap(normalized[offset:])
    word_tokens = [token for token in tokens if any(map(str.isalnum, token.text))]
    if not word_tokens:
        raise Rejection("bad_text", "The text has no words to read. Type an English word or sentence.")
    if all(token.optional_kind for token in word_tokens):
        # With nothing else to read, the bracketed words are the text.
        aside_tokens = [token for token in word_tokens if token.optional_kind == "aside"]
        for token in aside_tokens or word_tokens:
            token.optional_kind = ""
    tokens[-1].gap_after = trailing_gap
    return tokens


def build_too_long_rejection(limit: str) -> Rejection:
    return Rejection("too_long", f"The text is longer than {limit}. Split it into shorter ones.")


def _match_next_token(normalized: str, start: int, override_offset: int | None) -> re.Match[str] | None:
    """Match the next token from `start`, or return None if the next override comes first.

    An override inside a word ends the token there, as in `well{W EH1 L}-known`.
    """
    if override_offset is None:
        return _TOKEN.search(normalized, start)
    match = _TOKEN.search(normalized, start, override_offset + MAX_WORD_LENGTH)
    if match and match.end() > override_offset:
        return _TOKEN.search(normalized, start, override_offset)
    return match


def _preprocess_text(text: str, is_known_word: Callable[[str], bool]) -> tuple[MappedText, deque[_Override]]:
    """Normalize `text`. Overrides are removed first, so that adding one never changes how other words tokenize."""
    mapped = remove_control_characters(MappedText.from_original(text).substitute(OVERRIDE, ""))
    mapped = formatting.remove_syllable_marks(mark_notes_and_gaps(formatting.remove_markup(mapped)))
    mapped = resolve_operators(formatting.join_broken_words(normalize_characters(mapped), is_known_word))
    overrides = (
        _Override(bisect_left(mapped.starts, match.start()), match[0][1:-1], match.end())
        for match in OVERRIDE.finditer(text)
    )
    return mapped, deque(overrides)


def _classify_characters(normalized: str) -> dict[int, OptionalKind]:
    """Return the kind of each character of `normalized` that is in an optional span, by offset."""
    kinds: dict[int, OptionalKind] = {}
    for start, end, kind in find_optional_spans(normalized):
        kinds |= dict.fromkeys(range(start, end), kind)
    for match in re.finditer(f"[{GAP}{NOTE}]", normalized):
        kinds[match.start()] = "gap" if match[0] == GAP else "note"
    return kinds


def _validate_gap(gap: str) -> str:
    """Return `gap`, the text between two tokens. Raises `Rejection` if it has a non-ASCII letter or U+FFFD."""
    if not gap.isascii():
        for character in gap:
            if character == "\ufffd":
                cause = "The text has a damaged character (\ufffd). Type it again, or save it as UTF-8."
                raise Rejection("bad_text", cause)
            if character.isalpha():
                script = unicodedata.name(character, "unknown").split()[0].title()
                script = {"Cjk": "Chinese", "Latin": "phonetic", "Modifier": "phonetic"}.get(script, script)
                cause = f'The text has {script} characters ("{character}"), and I can only read English.'
                raise Rejection("bad_text", f"{cause} Remove them, or spell the word in English letters.")
    return gap


def _describe_unmatched_brace(brace: str, tokens: list[Token]) -> str:
    problem = "is never closed" if brace == "{" else 'has no "{" before it'
    return f'The "{brace}"{_describe_position(tokens)} {problem}.'


def _describe_position(tokens: list[Token]) -> str:
    return f' after "{tokens[-1].text}"' if tokens else ""
