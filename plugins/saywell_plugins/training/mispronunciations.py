"""Random mispronunciations, for synthesising or splicing training speech and for perturbing scripts.

The encoder's implicit language model biases it towards the intended word. The frame classifier learns to rely
on the acoustics only from speech whose phones differ from those of the word.
"""

from collections.abc import Sequence

import numpy as np

from saywell.text.phones import CONFUSIONS, PHONES, VOWELS, strip_stress
from saywell.text.script import Script

#: Substitution probability, in drill mode, of the phones that learners mispronounce most. Rarer phones get more.
_DRILL_PROBABILITIES = {
    "TH": 0.85, "V": 0.5, "SH": 0.35, "UH": 0.35, "JH": 0.3, "CH": 0.3, "F": 0.2,
    **dict.fromkeys(("W", "NG", "AE", "EH", "UW", "AA"), 0.15),
    **dict.fromkeys(("DH", "R", "L", "Z", "IY", "IH", "AH"), 0.1),
}  # fmt: skip


def sample_drill_indices(phones: Sequence[str], rng: np.random.Generator) -> list[int]:
    """Sample indices of `phones` by `_DRILL_PROBABILITIES`. Unstressed vowels are never selected."""
    probabilities = [
        0 if phone.endswith("0") else _DRILL_PROBABILITIES.get(strip_stress(phone), 0) for phone in phones
    ]
    return list(np.flatnonzero(rng.random(len(phones)) < probabilities).tolist())


def sample_substitute(phone: str, rng: np.random.Generator, *, confusion_probability: float) -> str:
    """Return a different phone with the same stress digit.

    With `confusion_probability` it is a common confusion; otherwise it is any vowel for a vowel, or any
    consonant for a consonant.
    """
    base = strip_stress(phone)
    if rng.random() < confusion_probability:
        candidates: Sequence[str] = (CONFUSIONS[base][0], *CONFUSIONS[base])
    else:
        candidates = [other for other in PHONES if other != base and (other in VOWELS) == (base in VOWELS)]
    return candidates[int(rng.integers(len(candidates)))] + phone[len(base) :]


def inject_mispronunciations(
    script: Script, rng: np.random.Generator, *, is_drill: bool = False
) -> tuple[str, str]:
    """Return (spoken text, intended text), with phone overrides on every changed word and on some others.

    The errors are substitutions, final-consonant deletions and stress shifts; with `is_drill`, only substitutions
    from `sample_drill_indices`. Words and phones of the two texts correspond one to one, apart from deletions.
    """
    spoken_words, intended_words = [], []
    for word in script.words:
        intended_phones = word.pronunciations[0].phones
        phones = list(intended_phones)
        vowel_indices = [index for index, phone in enumerate(phones) if strip_stress(phone) in VOWELS]
        draw = 1 if is_drill else rng.random()
        if is_drill and (drill_indices := sample_drill_indices(intended_phones, rng)):
            phones[drill_indices[0]] = sample_substitute(
                phones[drill_indices[0]], rng, confusion_probability=1
            )
        elif draw < 0.4:
            # Unstressed vowels are excluded, because their substitutes cannot be identified by ear.
            candidates = [index for index, phone in enumerate(phones) if not phone.endswith("0")] or [0]
            index = candidates[rng.integers(len(candidates))]
            phones[index] = sample_substitute(phones[index], rng, confusion_probability=0.85)
        elif draw < 0.45 and len(phones) > 2 and phones[-1] in ("S", "Z", "T", "D", "K", "P", "V"):
            phones.pop()
        elif draw < 0.7 and len(vowel_indices) > 1:
            candidates = [
                index for index in vowel_indices if not phones[index].endswith("1")
            ] or vowel_indices
            stressed_index = rng.choice(candidates)
            for index in vowel_indices:
                phones[index] = strip_stress(phones[index]) + ("1" if index == stressed_index else "0")
        elif rng.random() < 0.7:
            spoken_words.append(word.text)
            intended_words.append(word.text)
            continue
        spoken_words.append(f"{word.text}{{{' '.join(phones)}}}")
        intended_words.append(f"{word.text}{{{' '.join(intended_phones)}}}")
    return " ".join(spoken_words), " ".join(intended_words)
