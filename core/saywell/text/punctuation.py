"""Classifies punctuation as part of a word ("Dr.", "students'") or as a phrase boundary."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from saywell.text import abbreviations
from saywell.text.characters import RANGE
from saywell.text.script import Boundary
from saywell.text.tokenizer import Token

_SENTENCE_STARTERS = re.compile(
    "the|an?|i|it|he|she|we|you|they|there|this|that|these|those|my|his|her|our|your|their|but|so|then|"
    "if|when|what|who|why|how|where|please|however|after|now|yes|no|let"
)
# Matched case-sensitively, because in all-uppercase text these are no evidence of a new sentence.
_TITLE_CASE_STARTERS = re.compile("And|In|On|At|Is|Are|Do|Did|Can|For|To")
_DOTTED_INITIALISM = re.compile(r"(?:[a-z]|ph)(?:\.[a-z])+|.*\d[ap]\.m")
#: Words written with a leading apostrophe: 'em, 'til, '80s.
_ELIDED_WORD = re.compile(r"em|tis|twas|cause|til|bout|n|\d\ds?")
_PAUSE = re.compile(r"[,;:…—–―()\[\]]|\.\s?\.|--|\s-|-\s")


def annotate_punctuation(text: str, tokens: Sequence[Token]) -> None:
    """Set each token's `boundary`, `is_dotted` and `in_uppercase_context` in place.

    Also extends a token's offsets over an apostrophe or period that is part of the word.
    """
    in_quotation = tokens[0].gap_before.endswith("'") and not _ELIDED_WORD.fullmatch(tokens[0].text.lower())
    is_all_uppercase = text.isupper()
    for index, token in enumerate(tokens):
        previous = tokens[index - 1] if index else None
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        if token.text.isupper():
            token.in_uppercase_context = (
                is_all_uppercase
                or _is_uppercase_neighbour(previous, token.gap_before)
                or _is_uppercase_neighbour(following, token.gap_after)
            )
        gap = token.gap_after
        if token.gap_before.endswith("'"):
            if _ELIDED_WORD.fullmatch(token.text.lower()) and text[token.start - 1] in "'’‘":
                token.start -= 1
            else:
                in_quotation = True
        if gap == " ":
            continue
        if token.optional_kind == "marker" and gap.startswith(".") and len(token.text) == 1:
            token.boundary = "."  # The letter of a list item is not an initial.
            continue
        if gap.startswith("'"):
            if not in_quotation and re.search("(?:s|in|^n)$", token.text.lower()):
                _extend_token(text, token, "'’")
            in_quotation = False
        # In "Dr.{...}", the token's offsets already include the period.
        includes_period = text[token.end - 1] in ".．"
        if (includes_period or re.match(r"\.(?!\.)", gap)) and _is_abbreviation(token, previous, following):
            token.is_dotted = True
            _extend_token(text, token, ".．")
            if not _ends_sentence(token, previous, following):
                gap = gap.removeprefix(".")
        token.boundary = _classify_boundary(gap, is_last=following is None)
    _propagate_boundaries(tokens)


def _propagate_boundaries(tokens: Sequence[Token]) -> None:
    """Give the token before each run of optional tokens the boundary that it has when the run is skipped."""
    for index in reversed(range(1, len(tokens))):
        previous, token = tokens[index - 1], tokens[index]
        if token.optional_kind == "marker" and not previous.optional_kind:
            previous.boundary = previous.boundary or "."
        elif token.optional_kind and not previous.optional_kind and previous.boundary in ("", ","):
            last = list(takewhile(lambda other: other.optional_kind not in ("", "marker"), tokens[index:]))[
                -1
            ]
            previous.boundary = (
                last.boundary or previous.boundary or ("," if token.optional_kind == "gap" else "")
            )
    for token, following in pairwise(tokens):
        if token.optional_kind == "marker" and following.optional_kind != "marker":
            token.boundary = token.boundary or ","


def starts_sentence(token: Token) -> bool:
    """Return whether `token` is a capitalized function word, which suggests the start of a sentence."""
    word = token.text.partition("'")[0]
    return bool(
        _TITLE_CASE_STARTERS.fullmatch(word)
        or (word[:1].isupper() and _SENTENCE_STARTERS.fullmatch(word.lower()))
    )


def _is_uppercase_neighbour(neighbour: Token | None, gap: str) -> bool:
    return neighbour is not None and gap.isspace() and bool(re.fullmatch("[A-Z][A-Z'-]+", neighbour.text))


def _extend_token(text: str, token: Token, characters: str) -> None:
    """Extend `token` over the next character of `text` if it is one of `characters`."""
    if token.override is None and token.end < len(text) and text[token.end] in characters:
        token.end = token.span_end = token.end + 1


def _is_abbreviation(token: Token, previous: Token | None, following: Token | None) -> bool:
    """Return whether the period after `token` marks an abbreviation."""
    word, next_word = token.text.lower(), following.text if following else ""
    if word in abbreviations.TITLES or _DOTTED_INITIALISM.fullmatch(word):
        return True
    if word in abbreviations.COMMON:
        return word.isalpha() and word not in ("ok", "asap", "phd", "pls")
    if word in abbreviations.PLACEHOLDERS:
        return next_word[:1].islower()
    is_date_word = word in abbreviations.MONTHS or word in abbreviations.DAYS
    if next_word[:1].isdigit():
        return word in abbreviations.NUMBER_PREFIXES or (is_date_word and token.text[0].isupper())
    if is_date_word:
        in_date = next_word == RANGE or bool(
            previous and (previous.text[0].isdigit() or previous.text == RANGE)
        )
        return word not in abbreviations.AMBIGUOUS_DATE_WORDS or in_date
    if following is None:
        return False
    precedes_initial = len(next_word) == 1 and following.gap_after[:1] == "."
    if starts_sentence(following) and not precedes_initial:
        return False
    if word in abbreviations.UNITS and previous and previous.text[-1].isdigit():
        return next_word[0].islower()
    is_initial = len(word) == 1 and word != "i"
    return (is_initial or word in abbreviations.RANKS) and token.text[0].isupper() and next_word[0].isupper()


def _ends_sentence(token: Token, previous: Token | None, following: Token | None) -> bool:
    """Return whether the period of the abbreviation `token` also ends a sentence."""
    word = token.text.lower()
    if following is None:
        return True
    if re.search("[,;:]", token.gap_after):
        return False
    if word in ("st", "dr"):
        return starts_sentence(following) and previous is not None and not previous.boundary
    return word not in abbreviations.TITLES and len(word) > 1 and starts_sentence(following)


def _classify_boundary(gap: str, *, is_last: bool) -> Boundary:
    if "?" in gap:
        return "?"
    if "!" in gap or re.search(r"(?<!\.)(?<!\. )\.(?! ?\.)", gap) or (is_last and re.search("[.…]", gap)):
        return "."
    return "," if _PAUSE.search(gap) else ""
