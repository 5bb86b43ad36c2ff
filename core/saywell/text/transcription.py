"""IPA for display, in the conventions of American or British learner's dictionaries."""

from collections.abc import Iterator
from itertools import pairwise

from saywell.text.letter_alignment import align_phones_to_letters, is_lot_vowel
from saywell.text.phones import strip_stress, to_ipa
from saywell.text.script import Accent, Pronunciation, Word

_BRITISH_SYMBOLS = {
    "AA": "ɑː",
    "AO": "ɔː",
    "EH": "e",
    "ER": "ɜː",
    "ER0": "ə",
    "OW": "əʊ",
    "R": "r",
    "UW0": "u",
}


def transcribe_phone(phone: str, accent: Accent) -> str:
    """Return the IPA of one ARPAbet `phone` out of context. It is British only if `accent` is "uk"."""
    symbols = _BRITISH_SYMBOLS if accent == "uk" else {}
    return symbols.get(phone) or symbols.get(strip_stress(phone)) or to_ipa(phone)


def transcribe_word(word: Word, pronunciation: Pronunciation, accent: Accent) -> tuple[str, ...]:
    """Return one IPA symbol for each phone of `pronunciation`, which is one of `word.pronunciations`."""
    symbols = [transcribe_phone(phone, accent) for phone in pronunciation.phones]
    if accent == "uk":
        # ARPAbet has no LOT vowel. It is listed as AA, and variants may have AO at the same index.
        for variant in word.pronunciations:
            if variant.spoken == pronunciation.spoken:
                for index in _find_lot_indexes(variant):
                    if symbols[index : index + 1] in (["ɑː"], ["ɔː"]):
                        symbols[index] = "ɒ"
    return tuple(symbols)


def _find_lot_indexes(pronunciation: Pronunciation) -> Iterator[int]:
    """Yield the index of each AA phone whose spelling shows it to be the vowel of "lot"."""
    spans = pairwise((0, *pronunciation.breaks, len(pronunciation.phones)))
    for spelling, (start, end) in zip(pronunciation.spoken.split(), spans, strict=False):
        phones = pronunciation.phones[start:end]
        if any(phone.startswith("AA") for phone in phones):
            for offset, letter_index in enumerate(align_phones_to_letters(spelling, phones)):
                if phones[offset].startswith("AA") and is_lot_vowel(spelling, letter_index):
                    yield start + offset
