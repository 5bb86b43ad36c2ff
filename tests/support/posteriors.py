"""Builders of synthetic scripts and posteriors whose correct alignment is known."""

import numpy as np

from saywell.text.phones import INDEX, PHONES, SILENCE
from saywell.text.script import Pronunciation, Script, Word
from saywell_plugins.models.posteriors import Posteriors


def build_script(*words):
    """Each word is its phones, "K AE T", or several pronunciations, "K AE T|K AA T"."""
    return Script(
        "",
        tuple(
            Word(word, tuple(Pronunciation(tuple(variant.split())) for variant in word.split("|")))
            for word in words
        ),
    )


def build_one_hot_posteriors(phones, *, frames_per_state=4, states_per_phone=1):
    """Return posteriors at a 20 ms hop for the space-separated `phones`, where "_" is silence."""
    silence_column = SILENCE * states_per_phone
    columns = []
    for phone in phones.split():
        for state in range(states_per_phone):
            columns += [
                silence_column if phone == "_" else INDEX[phone] * states_per_phone + state
            ] * frames_per_state
    return Posteriors(np.eye(silence_column + 1, dtype=np.float32)[columns], 0.02)


def generate_words(seed, count):
    """Return random words in which no phone recurs within 25 phones, so that the correct alignment is unique."""
    rng, words, recent_phones = np.random.default_rng(seed), [], []
    for _ in range(count):
        candidates = [phone for phone in PHONES if phone not in recent_phones]
        phones = list(rng.choice(candidates, rng.integers(3, 6), replace=False))
        recent_phones = (recent_phones + phones)[-25:]
        words.append(" ".join(phones))
    return words


def get_spoken_mask(alignment):
    return [bool(word.phones) for word in alignment.words]
