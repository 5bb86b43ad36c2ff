"""Predicts, from a phrase's text, the pitch contours that a native speaker might give it."""

from collections.abc import Iterator

import numpy as np

from saywell.text.script import Boundary
from saywell_plugins.phone_features.phrasing import Phrase, find_syllable_nuclei

_MAX_GROUP_WORDS, _MIN_GROUP_WORDS = 14, 4
#: The rise after the nuclear accent. It is a rule, not learnt: the native corpus has no question marks.
_QUESTION_RISE_SEMITONES = 6.0
#: The pitch excursion on a focused syllable.
_FOCUS_SEMITONES = 4.0


def split_breath_groups(phrase: Phrase) -> Iterator[Phrase]:
    """Split a phrase of more than `_MAX_GROUP_WORDS` words at the speaker's longest pauses."""
    words, start = phrase.words, 0
    while len(words) - start > _MAX_GROUP_WORDS:
        candidates = range(start + _MIN_GROUP_WORDS, start + _MAX_GROUP_WORDS - _MIN_GROUP_WORDS + 1)
        stop = max(
            candidates, key=lambda index: words[index].phones[0].start - words[index - 1].phones[-1].end
        )
        yield Phrase(words[start:stop], phrase.word_indices[start:stop], ",")
        start = stop
    yield Phrase(words[start:], phrase.word_indices[start:], phrase.ending, phrase.tune)


class AccentPattern:
    """A phrase's syllables and pitch accents, as the input of a linear model of pitch."""

    def __init__(self, phrase: Phrase) -> None:
        self.phrase = phrase
        nuclei = [nucleus for word in phrase.words for nucleus in find_syllable_nuclei(word)]
        nuclei = nuclei or [(phrase.words[0].phones[0], True)]
        intervals = np.array([(vowel.start, vowel.end) for vowel, _ in nuclei])
        #: (2 * syllables,): the times in seconds, at 15% and 85% of each vowel, for which pitch is predicted.
        self.times = (intervals @ [[0.85, 0.15], [0.15, 0.85]]).ravel()
        self._is_stressed = np.array([is_stressed for _, is_stressed in nuclei])
        self._accent_indices = np.flatnonzero(self._is_stressed).tolist() or [len(nuclei) - 1]

    def build_features(self, ending: Boundary) -> np.ndarray:
        """Return (syllables, 13) position and stress features, for a phrase that ends with `ending`."""
        indices, is_stressed = np.arange(len(self._is_stressed)), self._is_stressed
        first_accent, nuclear_accent = self._accent_indices[0], self._accent_indices[-1]
        tail = np.array([indices == nuclear_accent, indices > nuclear_accent, indices == indices[-1]])
        head = [
            indices < first_accent,
            indices == first_accent,
            indices == first_accent + 1,
            is_stressed,
            is_stressed[indices - 1] & (indices > 0),
        ]
        return np.vstack(
            [indices >= 0, (indices + 0.5) / len(indices), *head, tail, tail * (ending == ",")]
        ).T

    def predict_contours(self, coefficients: np.ndarray) -> list[np.ndarray]:
        """Return every acceptable contour, the neutral first, in semitones at `times`. `coefficients` is (13, 2)."""
        falling = (self.build_features(".") @ coefficients).ravel()
        rise_start = 2 * self._accent_indices[-1]
        rise = np.linspace(0, _QUESTION_RISE_SEMITONES, len(falling) - rise_start)
        rising = falling.copy()
        rising[rise_start:] = falling[: rise_start + 1].mean() - 1 + rise
        if self.phrase.tune == "rise":
            return [rising]
        contours = [falling, (self.build_features(",") @ coefficients).ravel()]
        # The text does not determine the focus, so any accent may carry it.
        indices = np.arange(len(falling))
        contours += [
            falling + _FOCUS_SEMITONES * np.exp(-(((indices - 2 * accent - 0.5) / 1.5) ** 2))
            for accent in self._accent_indices
        ]
        return contours if self.phrase.tune == "fall" else [*contours, rising]
