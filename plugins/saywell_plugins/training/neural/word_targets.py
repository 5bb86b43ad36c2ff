"""Word-level training targets, and the script edits that simulate pronunciation errors.

Changing a phone in the script, while the audio stays the same, makes the spoken phone an error with a known
substitute.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from saywell.reading import AlignedPhone, AlignedWord
from saywell.text.phones import INDEX, SILENCE, VOWELS, strip_stress
from saywell.text.script import Pronunciation, Word
from saywell_plugins.models.whisper import HOP_SECONDS
from saywell_plugins.training.mispronunciations import sample_substitute
from saywell_plugins.training.neural.examples import IGNORE_LABEL

#: Final consonants for simulating a dropped ending. Inflectional ones are listed twice.
_FINAL_CONSONANTS = ("Z", "S", "T", "D", "Z", "S", "T", "D", "K", "P", "V", "L", "N")


@dataclass(frozen=True)
class WordTarget:
    #: The script's word, restricted to one pronunciation.
    word: Word
    #: (phones, 3), as `PhraseExample.scores`.
    scores: np.ndarray
    #: One per phone, as `PhraseExample.spoken_classes`.
    spoken_classes: list[int]


def build_correct_target(word: Word, pronunciation: Pronunciation) -> WordTarget:
    """Return the target of `word` spoken correctly as `pronunciation`."""
    phone_count = len(pronunciation.phones)
    return WordTarget(
        replace(word, pronunciations=(pronunciation,)),
        np.ones((phone_count, 3), np.float32),
        [IGNORE_LABEL] * phone_count,
    )


def build_mispronounced_target(spoken: WordTarget, intended: Word) -> WordTarget:
    """Return the target of the word `intended`, given that the audio contains `spoken`."""
    if not intended.fixed:
        return spoken
    target = build_correct_target(intended, intended.pronunciations[0])
    spoken_phones = spoken.word.pronunciations[0].phones
    target.scores[: len(spoken_phones)] = spoken.scores
    for index, phone in enumerate(intended.pronunciations[0].phones):
        if index == len(spoken_phones):
            target.spoken_classes[index] = SILENCE
        elif strip_stress(spoken_phones[index]) != strip_stress(phone):
            target.spoken_classes[index] = INDEX[strip_stress(spoken_phones[index])]
        elif (
            spoken_phones[index] != phone
        ):  # A stress shift, which changes vowel quality by an unknown amount.
            target.scores[index] = np.nan
            if phone.endswith("1"):
                target.scores[:, 2] = 0.5
    return target


def inject_single_error(
    target: WordTarget, word: AlignedWord, is_reliable: np.ndarray, next_phone: str, rng: np.random.Generator
) -> WordTarget:
    """Substitute one phone of the script, or add one to simulate a deletion. Returns `target` if neither is valid.

    `is_reliable` (phones,) masks the phones that may be substituted. `next_phone` starts the following word.
    """
    phones, spoken_classes, scores = (
        list(word.pronunciation.phones),
        list(target.spoken_classes),
        target.scores,
    )
    if word.pronunciation.weak or word.pronunciation.breaks:
        return target
    if rng.random() < 0.12:
        if strip_stress(phones[0]) in VOWELS and rng.random() < 0.4:
            index, added_phone = 0, "HH"
        else:
            index, added_phone = len(phones), _FINAL_CONSONANTS[rng.integers(len(_FINAL_CONSONANTS))]
        neighbours = {strip_stress(phones[-1]), next_phone}
        has_voicing_pair = any({added_phone} | neighbours >= pair for pair in ({"S", "Z"}, {"T", "D"}))
        if added_phone in neighbours or has_voicing_pair:
            return target
        phones.insert(index, added_phone)
        spoken_classes.insert(index, SILENCE)
        scores = np.insert(scores, index, scores[0], axis=0)
    else:
        candidates = np.flatnonzero(is_reliable & _mask_unreduced_phones(phones) & (scores[:, 0] == 1))
        if not len(candidates):
            return target
        # Initial consonants and stressed vowels contribute most to intelligibility, so they are oversampled.
        weights = np.array([3.0 if not i or strip_stress(phones[i]) in VOWELS else 1.0 for i in candidates])
        index = int(rng.choice(candidates, p=weights / weights.sum()))
        spoken_classes[index] = INDEX[strip_stress(phones[index])]
        phones[index] = sample_substitute(phones[index], rng, confusion_probability=0.8)
    return _build_edited_target(word.word, phones, scores, spoken_classes) or target


def inject_multiple_errors(
    target: WordTarget, word: AlignedWord, is_reliable: np.ndarray, rng: np.random.Generator
) -> WordTarget:
    """Substitute up to four phones of the script, among those that `is_reliable` (phones,) allows."""
    phones, spoken_classes = list(word.pronunciation.phones), list(target.spoken_classes)
    candidates = rng.permutation(np.flatnonzero(is_reliable & _mask_unreduced_phones(phones)))
    for index in candidates[: rng.choice([1, 2, 2, 3, 4])]:
        spoken_classes[index] = INDEX[strip_stress(phones[index])]
        phones[index] = sample_substitute(phones[index], rng, confusion_probability=0.35)
    return _build_edited_target(word.word, phones, target.scores, spoken_classes) or target


def label_replaced_word(target: WordTarget, word: AlignedWord, spoken_phones: Sequence[AlignedPhone]) -> None:
    """Label `target`, a word that was never spoken, in place: by the `spoken_phones` that its alignment overlaps."""
    for index, phone in enumerate(word.phones):
        overlaps = np.array(
            [min(phone.end, spoken.end) - max(phone.start, spoken.start) for spoken in spoken_phones]
        )
        nearby = {spoken.phone for spoken in compress(spoken_phones, overlaps > -2.5 * HOP_SECONDS)}
        if phone.phone in nearby or (phone.stress == 0 and nearby & VOWELS):
            target.scores[index] = np.nan
        elif overlaps.max() < 1.5 * HOP_SECONDS:
            target.spoken_classes[index] = SILENCE
        else:
            target.spoken_classes[index] = INDEX[spoken_phones[int(overlaps.argmax())].phone]


def _build_edited_target(
    word: Word, phones: Sequence[str], scores: np.ndarray, spoken_classes: list[int]
) -> WordTarget | None:
    """Return the target of `word` pronounced as `phones`, or None if that is one of its valid pronunciations."""
    if tuple(phones) in {pronunciation.phones for pronunciation in word.pronunciations}:
        return None
    return WordTarget(replace(word, pronunciations=(Pronunciation(tuple(phones)),)), scores, spoken_classes)


def _mask_unreduced_phones(phones: Sequence[str]) -> np.ndarray:
    """Return False for each unstressed vowel of a polysyllable, whose substitute could not be identified by ear."""
    is_monosyllable = sum(strip_stress(phone) in VOWELS for phone in phones) == 1
    return np.array([is_monosyllable or not phone.endswith("0") for phone in phones])
