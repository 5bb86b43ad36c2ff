"""Texts that make a synthetic voice say near misses of real words, as a learner might."""

from collections.abc import Sequence

import numpy as np

from saywell.text.phones import INDEX, PHONES, SILENCE, VOICELESS, VOWELS, strip_stress
from saywell.text.script import Word
from saywell_plugins.training.detection.excerpts import get_confusion_weights

_SIBILANTS = frozenset({"S", "Z", "SH", "ZH", "CH", "JH"})
#: These cannot stand in every position, so they are never drawn at random.
_RESTRICTED_PHONES = frozenset({"NG", "HH", "Y", "W"})


def write_mispronounced_text(words: Sequence[Word], rng: np.random.Generator) -> str:
    """Return `words` with overrides that perturb about three in four of them."""
    parts = []
    for word in words:
        original = list(word.pronunciations[0].phones)
        phones = _add_sound(_replace_sounds(original, rng), rng) if rng.random() < 0.75 else original
        bare_phones = [strip_stress(phone) for phone in phones]
        phones = [
            phone
            for index, phone in enumerate(phones)
            if not index or bare_phones[index] != bare_phones[index - 1]
        ]
        parts.append(word.text if phones == original else f"{word.text}{{{' '.join(phones)}}}")
    return " ".join(parts)


def _replace_sounds(phones: Sequence[str], rng: np.random.Generator) -> list[str]:
    output = []
    for index, phone in enumerate(phones):
        base, draw = strip_stress(phone), rng.random()
        weights, stress = get_confusion_weights()[INDEX[base], :SILENCE], phone[len(base) :]
        if phone in ("AH0", "IH0", "ER0"):
            output.append(phone if draw > 0.1 else str(rng.choice(["AA0", "EH0", "IY0", "OW0"])))
        elif draw < min(0.45, weights.sum() / 2):
            substitute = PHONES[rng.choice(SILENCE, p=weights / weights.sum())]
            output.append(substitute + stress if (substitute in VOWELS) == (base in VOWELS) else phone)
        elif draw > 0.96:
            others = [
                other
                for other in PHONES
                if (other in VOWELS) == (base in VOWELS) and other not in _RESTRICTED_PHONES
            ]
            output.append(str(rng.choice(others)) + stress)
        elif not (draw > 0.87 and base not in VOWELS and 0 < index == len(phones) - 1):
            output.append(phone)
    return output


def _add_sound(phones: list[str], rng: np.random.Generator) -> list[str]:
    """Now and then add an ending, a vowel, a silent letter's stop, or a liquid after the onset."""
    draw, last = rng.random(), strip_stress(phones[-1])
    if draw < 0.04 and last not in _SIBILANTS:
        return [*phones, "S" if last in VOICELESS else "Z"]
    if draw < 0.07 and last not in ("T", "D"):
        return [*phones, "T" if last in VOICELESS else "D"]
    if draw < 0.09 and last not in VOWELS:
        return [*phones, "AH0"]
    if draw < 0.11 and last in ("M", "NG"):
        return [*phones, "B" if last == "M" else "G"]
    if (
        draw < 0.13
        and phones[0] in ("P", "B", "K", "G", "F")
        and VOWELS.intersection(map(strip_stress, phones[1:2]))
    ):
        return [phones[0], str(rng.choice(["L", "R"])), *phones[1:]]
    return phones
