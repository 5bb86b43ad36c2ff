"""Edits the accepted pronunciations of an item, which are stored in its text as `word{...}` overrides."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, chain

from saywell.engine import Engine
from saywell.errors import Rejection
from saywell.results import WordResult
from saywell.text.heteronyms import group_by_reading
from saywell.text.overrides import read_override, strip_overrides, with_pronunciations
from saywell.text.phones import VOWELS, get_stress, strip_stress
from saywell.text.script import Accent, Pronunciation, Word
from saywell.text.transcription import transcribe_word

#: One reading of a word, such as one sense of a heteronym, with its accent variants and weak forms.
type WordReading = tuple[Pronunciation, ...]
#: An index into `WordChoice.readings`, a typed pronunciation, or None to remove the override.
type Decision = int | str | None


@dataclass(frozen=True)
class WordChoice:
    """A word and the readings that the editor offers for it."""

    word_index: int
    #: The parsed word, with its current override applied.
    word: Word
    readings: list[WordReading]
    #: The index of the reading that equals the override; None if there is no override or no such reading.
    selected_index: int | None
    #: True for words that the teacher should verify, such as numbers, names and heteronyms.
    needs_review: bool

    @property
    def synthesis_text(self) -> str:
        """A text that synthesizes the word in isolation, with the pronunciation it has in its sentence."""
        return with_pronunciations("", replace(self.word, span=(0, 0)), self.word.pronunciations[:1])


def describe_pronunciation(word: Word, pronunciation: Pronunciation, accent: Accent) -> str:
    """Return the spoken form if it differs from the spelling of `word`, and otherwise the IPA."""
    spelling = word.text.lower().replace("’", "'").replace("-", " ")
    if pronunciation.spoken and pronunciation.spoken.lower() != spelling:
        return pronunciation.spoken
    return format_ipa(word, pronunciation, accent)


def format_ipa(word: Word, pronunciation: Pronunciation, accent: Accent) -> str:
    """Return IPA between slashes. In a polysyllable, an acute accent marks the primary stress."""
    is_polysyllabic = sum(strip_stress(phone) in VOWELS for phone in pronunciation.phones) > 1
    symbols = []
    transcription = transcribe_word(word, pronunciation, accent)
    for index, (phone, ipa) in enumerate(zip(pronunciation.phones, transcription, strict=True)):
        separator = " " if index in pronunciation.breaks else ""
        stress_mark = "\u0301" if is_polysyllabic and get_stress(phone) == 1 else ""
        symbols.append(separator + ipa[:1] + stress_mark + ipa[1:])
    return f"/{''.join(symbols)}/"


def list_word_choices(engine: Engine, text: str, *, accent: Accent) -> list[WordChoice]:
    """Return one choice per required word of `text`. Raises `Rejection` if `text` cannot be parsed."""
    words = engine.parse_text(text, accent=accent).words
    default_words = _parse_default_words(engine, text, words, accent)
    choices = []
    for index, (word, default_word) in enumerate(zip(words, default_words, strict=True)):
        if word.optional:
            continue
        readings = _list_readings(engine, default_word, accent)
        selected_index = _find_reading(readings, word.pronunciations) if word.fixed else None
        starts_sentence = index == 0 or words[index - 1].optional or words[index - 1].boundary in (".", "?")
        is_name = word.text[0].isupper() and not starts_sentence and not re.match("I(?:['’]|$)", word.text)
        is_expanded = not describe_pronunciation(default_word, readings[0][0], accent).startswith("/")
        needs_review = word.fixed or word.guessed or is_name or is_expanded or len(readings) > 1
        choices.append(WordChoice(index, word, readings, selected_index, needs_review))
    return choices


def _parse_default_words(engine: Engine, text: str, words: Sequence[Word], accent: Accent) -> Sequence[Word]:
    """Parse `text` without its overrides. Return `words` if that fails or changes the word count."""
    with suppress(Rejection):
        default_words = engine.parse_text(strip_overrides(text), accent=accent).words
        if len(default_words) == len(words):
            return default_words
    return words


def _list_readings(engine: Engine, word: Word, accent: Accent) -> list[WordReading]:
    """Return the readings of `word`, followed by any that its context excluded, possibly in error."""
    readings = group_by_reading(word)
    if word.text.isalpha() and not word.fixed:
        isolated_readings = group_by_reading(engine.parse_text(word.text, accent=accent).words[0])
        known_phones = _collect_phone_sequences(word.pronunciations)
        spoken_forms = {pronunciation.spoken for pronunciation in word.pronunciations}
        readings += [
            reading
            for reading in isolated_readings
            if reading[0].spoken in spoken_forms and not _collect_phone_sequences(reading) & known_phones
        ]
    return readings


def _find_reading(readings: Sequence[WordReading], pronunciations: Sequence[Pronunciation]) -> int | None:
    expected = _collect_phone_sequences(pronunciations)
    indexes = (
        index for index, reading in enumerate(readings) if _collect_phone_sequences(reading) == expected
    )
    return next(indexes, None)


def _collect_phone_sequences(pronunciations: Sequence[Pronunciation]) -> set[tuple[str, ...]]:
    return {pronunciation.phones for pronunciation in pronunciations}


def apply_decisions(
    engine: Engine, text: str, decisions: Mapping[int, Decision], *, accent: Accent, previous_accent: Accent
) -> str:
    """Return `text` with `decisions`, keyed by word index, written as overrides.

    Readings that were selected under `previous_accent` are rewritten for `accent`.
    """
    if accent != previous_accent:
        previous_decisions = {
            choice.word_index: choice.selected_index
            for choice in list_word_choices(engine, text, accent=previous_accent)
            if choice.selected_index is not None
        }
        decisions = {**previous_decisions, **decisions}
    # In reverse, so that an edit does not shift the spans of the remaining words.
    for choice in reversed(list_word_choices(engine, text, accent=accent) if decisions else []):
        decision = decisions.get(choice.word_index)
        if isinstance(decision, str):
            pronunciations = _parse_typed_pronunciation(engine, choice.word, decision, accent)
            text = with_pronunciations(text, choice.word, pronunciations)
        elif decision in range(len(choice.readings)):
            text = with_pronunciations(text, choice.word, choice.readings[decision or 0])
        elif choice.word_index in decisions:
            text = with_pronunciations(text, choice.word, ())
    return text


def _parse_typed_pronunciation(
    engine: Engine, word: Word, typed_text: str, accent: Accent
) -> Sequence[Pronunciation]:
    """Parse uppercase ARPAbet, IPA, or a respelling in English words."""
    typed_text = typed_text.strip("{} ")
    if typed_text.isupper() or not typed_text.isascii() or typed_text.startswith(("/", "[")):
        return read_override(word.text, typed_text)
    pronunciations = []
    target_accents: tuple[Accent, ...] = ("us", "uk") if accent == "any" else (accent,)
    for target_accent in target_accents:
        typed_words = engine.parse_text(typed_text, accent=target_accent).words
        word_phones = [typed_word.pronunciations[0].phones for typed_word in typed_words]
        breaks = tuple(accumulate(map(len, word_phones[:-1])))
        pronunciations.append(Pronunciation(tuple(chain(*word_phones)), breaks=breaks))
    return pronunciations


def get_heard_phones(word: WordResult) -> tuple[str, ...]:
    """Return the recognized ARPAbet phones, with stress digits; empty if they equal the expected ones."""
    if word.error == "omitted" or not any(phone.heard or phone.error == "omitted" for phone in word.phones):
        return ()
    heard = ((phone.heard or phone.phone, phone.stress) for phone in word.phones if phone.error != "omitted")
    return tuple(symbol + (str(stress or 0) if symbol in VOWELS else "") for symbol, stress in heard)


def add_pronunciation(
    engine: Engine, text: str, word_index: int, phones: tuple[str, ...], *, accent: Accent
) -> str:
    """Return `text` with `phones` also accepted for a word. Raises `Rejection` if it then has too many."""
    word = engine.parse_text(text, accent=accent).words[word_index]
    text = with_pronunciations(text, word, [*word.pronunciations, Pronunciation(phones)])
    return engine.parse_text(text, accent=accent).text


def remove_pronunciation(
    engine: Engine, text: str, word_index: int, phones: tuple[str, ...], *, accent: Accent
) -> str:
    """Revert `add_pronunciation`. The override is removed if only the word's default pronunciations remain."""
    words = engine.parse_text(text, accent=accent).words
    word, default_word = words[word_index], _parse_default_words(engine, text, words, accent)[word_index]
    remaining = [pronunciation for pronunciation in word.pronunciations if pronunciation.phones != phones]
    is_default = _collect_phone_sequences(remaining) == _collect_phone_sequences(default_word.pronunciations)
    return with_pronunciations(text, word, () if is_default else remaining)


def split_optional_spans(engine: Engine, text: str) -> list[tuple[str, bool]]:
    """Split `text`, without its overrides, into (substring, whether it is an optional word) pairs."""
    script, spans, offset = engine.parse_text(text), [], 0
    for start, end in (word.span for word in script.words if word.optional):
        spans += [(script.text[offset:start], False), (script.text[start:end], True)]
        offset = end
    spans.append((script.text[offset:], False))
    return [(strip_overrides(substring), is_optional) for substring, is_optional in spans]
