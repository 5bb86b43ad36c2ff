"""Plants errors in a script: the recording stays as it is, and the text is changed so that it is wrong."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from saywell.reading import AlignedWord, Reading
from saywell.text.learner_errors import get_error_matrix
from saywell.text.phones import INDEX, PHONES, SILENCE, VOWELS, strip_stress
from saywell.text.script import Pronunciation, Script, Word
from saywell_plugins.training.mispronunciations import sample_substitute

_ENDINGS = ("Z", "S", "T", "D")
_ERROR_KINDS = ("substitution", "usual_substitution", "garbled", "omission", "added_consonant", "added_word")
_ERROR_SHARES = (0.25, 0.15, 0.08, 0.1, 0.24, 0.18)


class TextErrors(NamedTuple):
    script: Script
    #: The (word index, phone index) in `script` of each phone that was not said.
    wrong_phones: frozenset[tuple[int, int]]
    #: The same of each phone before which something else was said. The phone index may be the word's length.
    added_sounds: frozenset[tuple[int, int]]


def plant_text_errors(reading: Reading, is_editable: list[bool], rng: np.random.Generator) -> TextErrors:
    """Change about a third of the editable words, never two in a row."""
    words: list[Word] = []
    wrong_phones: set[tuple[int, int]] = set()
    added_sounds: set[tuple[int, int]] = set()
    aligned_words, last_edited = reading.alignment.words, -2
    for index, word in enumerate(aligned_words):
        words.append(word.word)
        if (
            not is_editable[index]
            or index == last_edited + 1
            or rng.random() > max(0.5, 1 / len(aligned_words))
        ):
            continue
        phones, kind = list(word.pronunciation.phones), rng.choice(_ERROR_KINDS, p=_ERROR_SHARES)
        if kind == "added_word":
            if len(phones) <= 3 and 0 < index < len(aligned_words) - 1:
                added_sounds.add((len(words) - 1, 0))
                words.pop()
                last_edited = index
            continue
        if word.pronunciation.weak or word.pronunciation.breaks:
            continue
        following = aligned_words[index + 1].pronunciation.phones[0] if index + 1 < len(aligned_words) else ""
        edited_indices = _edit_phones(phones, kind, strip_stress(following), rng)
        if edited_indices and not _is_accepted(word, phones):
            words[-1] = replace(word.word, pronunciations=(Pronunciation(tuple(phones)),))
            labels = added_sounds if kind == "added_consonant" else wrong_phones
            labels.update((len(words) - 1, phone_index) for phone_index in edited_indices)
            last_edited = index
    return TextErrors(
        replace(reading.script, words=tuple(words)), frozenset(wrong_phones), frozenset(added_sounds)
    )


def _is_accepted(word: AlignedWord, phones: list[str]) -> bool:
    bare_phones = list(map(strip_stress, phones))
    return any(list(map(strip_stress, variant.phones)) == bare_phones for variant in word.word.pronunciations)


def _edit_phones(phones: list[str], kind: str, following: str, rng: np.random.Generator) -> list[int]:
    """Edit the expected `phones` in place, and return the indices of the edits. `following` is the next phone."""
    is_vowel = [strip_stress(phone) in VOWELS for phone in phones]
    if kind == "omission":
        ending = str(rng.choice(_ENDINGS))
        similar = {"S", "Z"} if ending in "SZ" else {"T", "D"}
        if similar & {phones[-1], following}:
            return []
        phones.append(ending)
        return [len(phones) - 1]
    if kind == "added_consonant":
        # A consonant in a cluster, or a final one.
        candidates = [
            index
            for index in range(1, len(phones))
            if not is_vowel[index]
            and (not is_vowel[index - 1] or index == len(phones) - 1)
            and phones[index] != following
        ]
        indices = rng.permutation(candidates)[: len(phones) > 2].tolist()
        for index in indices:
            del phones[index]
        return list(indices)

    # Nobody could say what an unstressed vowel had been replaced with.
    candidates = [
        index for index, phone in enumerate(phones) if not phone.endswith("0") or sum(is_vowel) == 1
    ]
    indices = rng.permutation(candidates)[: 3 if kind == "garbled" else 1].tolist()
    for index in indices:
        spoken = strip_stress(phones[index])
        rates = get_error_matrix()[:SILENCE, INDEX[spoken]]
        if kind == "usual_substitution" and rates.any():
            expected = PHONES[rng.choice(len(rates), p=rates / rates.sum())]
            phones[index] = expected + phones[index][len(spoken) :] * (expected in VOWELS)
        else:
            phones[index] = sample_substitute(
                phones[index], rng, confusion_probability=0.3 if kind == "garbled" else 0.7
            )
    return list(indices)
