"""The networks' outputs for a phrase, which are inputs to later components."""

from typing import NamedTuple

import numpy as np

#: Experts rarely penalise stress, so predictions stay near 1. Their distance from 1 is multiplied by this.
_STRESS_DEFICIT_GAIN = 5


class PhraseScores(NamedTuple):
    """Predicted expert scores, on a scale of 0 to 1."""

    #: (phones, 3): phone score, word accuracy and word stress. The last two are constant within a word.
    per_phone: np.ndarray
    #: (4,): overall, accuracy, fluency and prosody.
    per_phrase: np.ndarray


class DetectorLogits(NamedTuple):
    #: (phones,): the log odds that the phone is mispronounced.
    errors: np.ndarray
    #: (phones, 40): logits for what was said instead.
    classes: np.ndarray


class VerifierLogits(NamedTuple):
    #: (phones,): the calibrated log odds that the phone is mispronounced.
    phones: np.ndarray
    #: (phones + 1,): the log odds that a sound was added before the phone, or after the last.
    gaps: np.ndarray
    #: From 0 for a native-like speaker to 1 for a learner.
    accent_strength: float


def scale_stress_scores(predictions: np.ndarray) -> np.ndarray:
    """Spread predicted stress scores over the range 0.4 to 1."""
    return np.asarray(np.maximum(1 - _STRESS_DEFICIT_GAIN * (1 - predictions), 0.4))


def to_percentages(scores: np.ndarray) -> list[float]:
    return list((100 * scores.clip(0, 1)).tolist())
