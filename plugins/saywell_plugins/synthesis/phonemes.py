"""Converts a script's pronunciations to the eSpeak symbols that a Piper voice was trained on."""

import re
from collections.abc import Iterator, Sequence
from itertools import batched, pairwise
from typing import Literal

from saywell.text.letter_alignment import align_phones_to_letters, is_lot_vowel
from saywell.text.phones import IPA, VOWELS, get_stress, strip_stress
from saywell.text.script import Script, Word

#: The accent of a voice and of its training transcripts. `mixed` is an American voice trained on British
#: transcripts, which has learned to pronounce ɑː, ɔː and ə with an r.
Dialect = Literal["american", "british", "mixed"]

# Inference memory is quadratic in sentence length. A sentence is split at the first phrase boundary after the
# soft limit, or the first word after the hard limit. Both are in symbols.
_SOFT_LENGTH_LIMIT, _HARD_LENGTH_LIMIT = 200, 400

_COMMON_SYMBOLS = {**IPA, "ER": "ɜː", "AO": "ɔː"}
_SYMBOLS: dict[Dialect, dict[str, str]] = {
    "american": {**_COMMON_SYMBOLS, "AA": "ɑː"},
    "british": {**_COMMON_SYMBOLS, "AA": "ɑː", "AE": "a", "OW": "əʊ"},
    "mixed": {**_COMMON_SYMBOLS, "AA": "ɒ", "AE": "a", "OW": "əʊ", "AO": "ɒɔ"},
}
_STRESS_MARKS: dict[int | None, str] = {1: "ˈ", 2: "ˌ"}
#: The first element of each centring diphthong.
_CENTRING_ONSETS = {"IH": "i", "IY": "i", "EH": "e", "UH": "ʊ"}
# Words that eSpeak leaves unstressed inside a phrase.
_FUNCTION_WORD = re.compile(
    r"an?|the|and|or|but|of|to|in|on|at|for|from|with|by|as|than|that|if|is|am|are|was|were|be|been|i|it|its|it's"
    r"|he|she|we|you|they|me|him|us|them|my|his|her|our|your|their|ha[ds]|have|can|will|[wc]ould|should|shall"
)
# The transcriptions for which the voices learned to produce these words' natural weak forms.
_WEAK_FORM_SYMBOLS = {"to": "tə", "an": "ɐn", "than": "ðɐn", "of": "ɒv", "was": "wɒz", "from": "fɹɒm"}


def phonemize_script(script: Script, dialect: Dialect) -> Iterator[str]:
    """Yield one string of symbols per inference call, from each word's first pronunciation."""
    sentence = ""
    for word, next_word in zip(script.words, [*script.words[1:], None], strict=True):
        next_onset = "" if word.boundary or not next_word else next_word.pronunciations[0].phones[0]
        for symbols in _phonemize_word(word, strip_stress(next_onset), dialect):
            if len(sentence) > _HARD_LENGTH_LIMIT:
                yield f"{sentence.lstrip()},"
                sentence = ""
            sentence += f" {symbols}"
        sentence += word.boundary or ("" if next_word else ".")
        if sentence[-1] in ".?" or not next_word or (word.boundary and len(sentence) > _SOFT_LENGTH_LIMIT):
            yield sentence.lstrip()
            sentence = ""


def _phonemize_word(word: Word, next_onset: str, dialect: Dialect) -> Iterator[str]:
    """Yield the symbols of each spoken word in `word`.

    `next_onset` is the first phone of the next written word, or empty before a pause.
    """
    pronunciation = word.pronunciations[0]
    phones = pronunciation.phones
    spans = list(pairwise((0, *pronunciation.breaks, len(phones))))
    spellings = pronunciation.spoken.split()
    if len(spellings) != len(spans):
        spellings = [""] * len(spans)
    for spelling, (start, end) in zip(spellings, spans, strict=True):
        next_phone = strip_stress(phones[end]) if end < len(phones) else next_onset
        # In a multi-word reading, "a" and "i" are letter names and keep their stress.
        is_ordinary_word = not word.fixed and (len(spans) == 1 or len(spelling) > 1)
        is_reduced = is_ordinary_word and bool(next_phone) and bool(_FUNCTION_WORD.fullmatch(spelling))
        if is_reduced and spelling in _WEAK_FORM_SYMBOLS and not (spelling == "to" and next_phone in VOWELS):
            symbols = _WEAK_FORM_SYMBOLS[spelling]
            yield symbols.replace("ɒ", "ʌ") if dialect == "american" else symbols
            continue
        has_linking_r = (
            dialect == "british" and is_ordinary_word and next_phone in VOWELS and re.search("re?$", spelling)
        )
        for chunk in batched(phones[start:end], _SOFT_LENGTH_LIMIT, strict=False):
            symbols = _transcribe_phones(chunk, spelling, dialect, stressed=not is_reduced)
            yield f"{symbols}ɹ" if has_linking_r and strip_stress(chunk[-1]) in VOWELS else symbols


def _transcribe_phones(phones: Sequence[str], spelling: str, dialect: Dialect, *, stressed: bool) -> str:
    """Convert one spoken word's `phones` to symbols, with stress marks if `stressed`."""
    symbols = [_select_symbol(phones, index, dialect) for index in range(len(phones))]
    if dialect == "british":
        for index, letter_index in enumerate(align_phones_to_letters(spelling, phones)):
            if strip_stress(phones[index]) == "AA" and is_lot_vowel(spelling, letter_index):
                symbols[index] = "ɒ"
    if dialect == "mixed" and spelling == "the" and phones[-1] == "AH0":
        symbols[-1] = "ə"
    if not stressed:
        return "".join(symbols)
    stresses = {
        index: get_stress(phone) for index, phone in enumerate(phones) if strip_stress(phone) in VOWELS
    }
    unmarked_indexes = [index for index, stress in stresses.items() if stress is None]
    if unmarked_indexes and 1 not in stresses.values():
        stresses[unmarked_indexes[0]] = 1
    return "".join(
        _STRESS_MARKS.get(stresses.get(index), "") + symbol for index, symbol in enumerate(symbols)
    )


def _select_symbol(phones: Sequence[str], index: int, dialect: Dialect) -> str:
    """Return the allophone of `phones[index]` in its context."""
    phone, base_phone = phones[index], strip_stress(phones[index])
    previous = phones[index - 1] if index else ""
    following, second_following = (*phones[index + 1 : index + 3], "", "")[:2]
    if phone == "AH0":
        if not index:
            return "ɐ"
        if dialect == "mixed" and following not in ("N", "L", "M"):
            return "ʌ" if not following or (following == "Z" and not second_following) else "ɐ"
        return "ə"
    if phone == "ER0":
        return "ɚ" if dialect == "american" else "əɹ"
    if base_phone == "ER" and strip_stress(following) in VOWELS:
        return "ɜːɹ"
    if phone == "IY0" and (
        not following
        or strip_stress(following) in VOWELS
        or (following in ("Z", "D") and not second_following)
    ):
        return "i"
    default_symbol = _SYMBOLS[dialect][base_phone]
    if dialect == "american":
        in_flap_context = (previous == "R" or strip_stress(previous) in VOWELS) and following.endswith("0")
        return "ɾ" if phone == "T" and in_flap_context and second_following != "N" else default_symbol
    if dialect == "british":
        is_centring = base_phone in ("IH", "EH") and following == "AH0"
        return _CENTRING_ONSETS[base_phone] if is_centring else default_symbol
    precedes_coda_r = following == "R" and strip_stress(second_following) not in VOWELS
    if precedes_coda_r and base_phone in _CENTRING_ONSETS:
        return f"{_CENTRING_ONSETS[base_phone]}ə"
    if precedes_coda_r and base_phone == "AA":
        return "ɑː"
    return "ɔː" if base_phone == "AO" and following in ("R", "L") else default_symbol
