"""Parses a text into a `Script`: tokenize, classify punctuation, verbalize, then look up pronunciations."""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from saywell.errors import Rejection
from saywell.text.heteronyms import ReadingChoice, apply_reading_choice, choose_reading
from saywell.text.overrides import borrow_stress, read_override
from saywell.text.phones import VOWELS
from saywell.text.pronunciations import (
    LexiconLookup,
    Onset,
    WordPronouncer,
    apply_connected_speech,
    classify_onset,
    is_known_word,
    merge_accents,
)
from saywell.text.punctuation import annotate_punctuation
from saywell.text.script import Accent, Pronunciation, Script, Word
from saywell.text.tokenizer import Token, build_too_long_rejection, tokenize_text
from saywell.text.verbalization import verbalize_token

__all__ = ["MAX_PHONES", "LexiconLookup", "parse_text"]

#: Limit on the total length of each word's longest pronunciation. 2,000 ordinary words have about 9,000 phones.
MAX_PHONES = 30_000

_MAX_CACHE_ENTRIES = 10_000
#: A word whose first pronunciation has this many phones or more is not cached.
_CACHE_PHONE_LIMIT = 50


class _WordPronunciations(NamedTuple):
    pronunciations: tuple[Pronunciation, ...]
    is_guessed: bool


#: One cache for each owner of a lookup function (an engine), released together with that owner.
_CACHES: WeakKeyDictionary[object, dict[tuple[Any, ...], _WordPronunciations]] = WeakKeyDictionary()


def parse_text(text: str, lookup: LexiconLookup, *, accent: Accent) -> Script:
    """Return the words of `text` with the pronunciations that `accent` allows.

    Raises `Rejection` (`bad_text`, `too_long`).
    """
    cache = _CACHES.setdefault(getattr(lookup, "__self__", lookup), {})
    # `cache` has one entry for each context of a word, and these entries share their lookups.
    lookup = functools.cache(lookup)
    tokens = tokenize_text(text, lambda word: is_known_word(word, lookup))
    annotate_punctuation(text, tokens)
    words: list[Word] = []
    next_onset: Onset = ""
    phone_count = 0
    # Iterate backwards, because a word's variants depend on the onset of the next word.
    for index in reversed(range(len(tokens))):
        token = tokens[index]
        written_form = text[token.start : token.end]
        readings = tuple(verbalize_token(tokens, index))
        choice = choose_reading(tokens, index)
        if token.boundary:
            next_onset = ""
        key = (written_form, token.override, readings, choice, next_onset, accent)
        if (result := cache.get(key)) is None:
            if token.override is None:
                result = _pronounce_token(written_form, token, readings, choice, next_onset, lookup, accent)
            else:
                result = _pronounce_override(written_form, token.override, readings, choice, lookup)
            if len(cache) > _MAX_CACHE_ENTRIES:
                cache.clear()
            if len(result.pronunciations[0].phones) < _CACHE_PHONE_LIMIT:
                cache[key] = result
        phone_count += max(len(pronunciation.phones) for pronunciation in result.pronunciations)
        if phone_count > MAX_PHONES:
            raise build_too_long_rejection(f"{MAX_PHONES:,} sounds")
        if not token.optional_kind:
            next_onset = classify_onset(readings[0], result.pronunciations[0])
        words.append(
            Word(
                written_form,
                result.pronunciations,
                span=(token.start, token.span_end),
                boundary=token.boundary,
                fixed=token.override is not None,
                guessed=result.is_guessed,
                optional=bool(token.optional_kind),
                wildcard=token.optional_kind in ("gap", "note"),
            )
        )
    return Script(text, tuple(reversed(words)), accent)


def _pronounce_token(
    written_form: str,
    token: Token,
    readings: tuple[str, ...],
    choice: ReadingChoice | None,
    next_onset: Onset,
    lookup: LexiconLookup,
    accent: Accent,
) -> _WordPronunciations:
    word = token.text.lower()
    # Unlike `word`, this keeps diacritics and outer apostrophes: "café", "'em", "walkin'".
    spelling = unicodedata.normalize("NFC", written_form.lower()).replace("’", "'")
    if spelling.endswith("in'") and readings[0] == word:
        readings = (f"{word}'",)
    elif (
        spelling != word
        and len(readings) == 1
        and readings[0].lower() == word
        and lookup(spelling, guess=False)
    ):
        readings = (spelling,)
    pronouncer = WordPronouncer(readings, lookup, written_form=token.text.partition("'")[0])
    by_accent = {}
    for accent_name, pronunciations in pronouncer.by_accent.items():
        if not pronunciations:
            raise Rejection(
                "bad_text",
                f'I do not know how to say "{written_form}". '
                "Give its sounds in braces, as in think{TH IH1 NG K}.",
            )
        if spelling.endswith(("é", "és")):  # "résumé", not "resume".
            pronunciations = sorted(pronunciations, key=_has_final_ey, reverse=True)
        elif choice:
            pronunciations = apply_reading_choice(word, pronunciations, choice)
        by_accent[accent_name] = apply_connected_speech(pronunciations, word, next_onset)
    return _WordPronunciations(merge_accents(by_accent, accent), pronouncer.is_guessed)


def _has_final_ey(pronunciation: Pronunciation) -> bool:
    return any(phone[:2] == "EY" for phone in pronunciation.phones[-2:])


def _pronounce_override(
    written_form: str,
    override: str,
    readings: tuple[str, ...],
    choice: ReadingChoice | None,
    lookup: LexiconLookup,
) -> _WordPronunciations:
    """Parse `override`, and fill in its missing stress digits from the dictionaries."""

    def lookup_without_guessing(word: str, *, guess: bool) -> Sequence[Pronunciation]:
        return () if guess else lookup(word, guess=False)

    parsed = read_override(written_form, override)
    entries: list[Pronunciation] = []
    # A phone is in VOWELS only if it has no stress digit.
    if any(phone in VOWELS for pronunciation in parsed for phone in pronunciation.phones):
        entries = list(merge_accents(WordPronouncer(readings, lookup_without_guessing).by_accent, "any"))
        if choice:
            entries = apply_reading_choice(readings[0], entries, choice._replace(is_settled=False))
    pronunciations = tuple(
        replace(
            pronunciation, phones=borrow_stress(pronunciation.phones, entries), spoken=readings[0].lower()
        )
        for pronunciation in parsed
    )
    return _WordPronunciations(pronunciations, is_guessed=False)
