"""Finds the letters that spell a phone, so that advice can mark them in the word."""

import contextlib
import functools
import heapq
import tomllib
from collections.abc import Iterator, Sequence
from importlib import resources
from typing import NamedTuple

from saywell.errors import Rejection
from saywell.i18n.messages import Message, Span
from saywell.results import Assessment
from saywell.text.phones import VOWELS
from saywell.text.punctuation import annotate_punctuation
from saywell.text.tokenizer import Token, tokenize_text
from saywell.text.verbalization import verbalize_token

_GRAPHEMES = {
    phone: graphemes.split()
    for phone, graphemes in tomllib.loads(
        resources.read_text("saywell.feedback", "data/graphemes.toml")
    ).items()
}
#: Alignment costs. A listed grapheme costs nothing.
_SILENT_LETTER_COST, _UNLISTED_VOWEL_COST, _UNSPELLED_PHONE_COST = 2, 3, 4
#: Above this mean cost per phone, the text is not a spelling of the phones.
_MAX_MEAN_COST = 2

#: The (start, end) offsets of a phone's letters. They are equal if no letter spells it.
type LetterSpan = tuple[int, int]


class MarkedWord(NamedTuple):
    """A spoken word, split around the letters of one phone. `letters` is empty if they are unknown."""

    prefix: str
    letters: str = ""
    suffix: str = ""

    @property
    def text(self) -> str:
        return "".join(self)

    @property
    def message(self) -> Message:
        spans = (Span(text=text, emphasis=index == 1) for index, text in enumerate(self) if text)
        return Message(spans=tuple(spans))


def mark_phone(assessment: Assessment, word_index: int, phone_index: int) -> MarkedWord:
    """Return the spoken word that contains a phone: for the TH of "30", `th` in "thirty"."""
    word = assessment.words[word_index]
    phones = tuple(phone.phone for phone in word.phones)
    return mark_letters(_list_spellings(assessment, word_index), phones, phone_index)


def get_spoken_form(assessment: Assessment, word_index: int) -> str:
    """Return the words that were assessed for a token: "thirty" for "30"."""
    word = assessment.words[word_index]
    alignment = _align_phones(
        _list_spellings(assessment, word_index), tuple(phone.phone for phone in word.phones)
    )
    return alignment[0] if alignment else word.text


def mark_letters(spellings: tuple[str, ...], phones: tuple[str, ...], phone_index: int) -> MarkedWord:
    """Mark `phones[phone_index]` in the best-fitting spelling, or return `spellings[0]` unmarked."""
    if not (alignment := _align_phones(spellings, phones)):
        return MarkedWord(spellings[0])
    spelling, spans = alignment
    # An unspelled phone may share an adjacent phone's letters, as K and S do in "six".
    for start, end in (spans[phone_index], *spans[max(phone_index - 1, 0) : phone_index + 2]):
        letters = spelling[start:end]
        if letters and (
            (start, end) == spans[phone_index] or letters.lower() in _GRAPHEMES[phones[phone_index]]
        ):
            return MarkedWord(spelling[:start].rpartition(" ")[2], letters, spelling[end:].partition(" ")[0])
    return MarkedWord(spellings[0])


def _list_spellings(assessment: Assessment, word_index: int) -> tuple[str, ...]:
    """Return the word as written, followed by its verbalizations."""
    word = assessment.words[word_index]
    return (word.text, *_verbalize_token_at(assessment.text or "", word.span[0]))


@functools.lru_cache(maxsize=4)
def _parse_tokens(text: str) -> Sequence[Token]:
    tokens = tokenize_text(text)
    annotate_punctuation(text, tokens)
    return tokens


def _verbalize_token_at(text: str, offset: int) -> list[str]:
    # A stored text may be one that the current tokenizer rejects.
    with contextlib.suppress(Rejection):
        tokens = _parse_tokens(text)
        for index, token in enumerate(tokens):
            if token.start == offset:
                return verbalize_token(tokens, index)
    return []


@functools.lru_cache(maxsize=1024)
def _align_phones(
    spellings: tuple[str, ...], phones: tuple[str, ...]
) -> tuple[str, tuple[LetterSpan, ...]] | None:
    """Return the spelling with the cheapest alignment and each phone's letters, by Dijkstra's algorithm."""
    queue: list[tuple[int, int, int, tuple[LetterSpan, ...]]] = [
        (0, index, 0, ()) for index in range(len(spellings))
    ]
    visited = set()
    while queue:
        cost, spelling_index, offset, spans = heapq.heappop(queue)
        if cost > _MAX_MEAN_COST * len(phones):
            break
        if (state := (spelling_index, offset, len(spans))) in visited:
            continue
        visited.add(state)
        spelling = spellings[spelling_index]
        if offset == len(spelling) and len(spans) == len(phones):
            return spelling, spans
        for step_cost, end, consumes_phone in _list_steps(spelling, offset, phones[len(spans) :]):
            next_spans = (*spans, (offset, end)) if consumes_phone else spans
            heapq.heappush(queue, (cost + step_cost, spelling_index, end, next_spans))
    return None


def _list_steps(
    spelling: str, offset: int, remaining_phones: Sequence[str]
) -> Iterator[tuple[int, int, bool]]:
    """Yield (cost, next offset, whether a phone is consumed) for each transition from `offset`."""
    letter = spelling[offset : offset + 1].lower()
    if letter:
        yield _SILENT_LETTER_COST if letter.isalnum() else 0, offset + 1, False
    if remaining_phones:
        phone = remaining_phones[0]
        yield _UNSPELLED_PHONE_COST, offset, True
        if phone in VOWELS and letter in tuple("aeiouy"):
            yield _UNLISTED_VOWEL_COST, offset + 1, True
        for grapheme in _GRAPHEMES[phone]:
            if spelling[offset : offset + len(grapheme)].lower() == grapheme:
                yield 0, offset + len(grapheme), True
