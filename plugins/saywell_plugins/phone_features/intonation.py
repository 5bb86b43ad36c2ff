"""Per-phrase pitch contours of a reading, and their DTW distance from predicted or recorded references."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from saywell.reading import Reading
from saywell_plugins.dsp.dtw import find_nearest_candidate
from saywell_plugins.dsp.pitch import PITCH_HOP_SECONDS
from saywell_plugins.dsp.pitch_cleaning import clean_pitch_track
from saywell_plugins.phone_features.phrasing import Phrase, split_phrases
from saywell_plugins.phone_features.pitch_contours import AccentPattern, split_breath_groups

#: A contour keeps every second frame of the `pitch` extractor.
CONTOUR_HOP_SECONDS = 2 * PITCH_HOP_SECONDS
_MIN_CONTOUR_POINTS = 4
#: The pitch standard deviation of a neutral native reading. A wider range is not penalised.
_NEUTRAL_STD_SEMITONES = 2.0
#: The fraction of the reference's standard deviation below which the monotony penalty applies.
_MIN_STD_RATIO = 0.8


class PhraseContour(NamedTuple):
    phrase: Phrase
    #: Both (points,), for voiced points only: seconds, and semitones relative to the speaker's median pitch.
    times: np.ndarray
    semitones: np.ndarray


class ContourMatch(NamedTuple):
    #: In semitones.
    distance: float
    #: (points,): the nearest candidate, shifted and scaled to the learner's mean and range.
    contour: np.ndarray


@dataclass(frozen=True)
class IntonationModel:
    #: (13, 2): maps `AccentPattern.build_features` to the pitch at the start and end of a syllable.
    contour_coefficients: np.ndarray
    distance_scale: float = 1.0
    distance_exponent: float = 1.0

    def compute_score(self, distance: float) -> float:
        """Map a distance in semitones to 0-100."""
        return float(100 / (1 + self.distance_scale * distance**self.distance_exponent))

    def predict_contours(self, phrase: Phrase, times: np.ndarray) -> np.ndarray:
        """Return (candidates, len(times)) reference contours in semitones."""
        pattern = AccentPattern(phrase)
        contours = pattern.predict_contours(self.contour_coefficients)
        return np.array([np.interp(times, pattern.times, contour) for contour in contours])


def extract_phrase_contours(reading: Reading) -> Iterator[PhraseContour]:
    """Yield the contour of each breath group that has at least `_MIN_CONTOUR_POINTS` voiced points."""
    times, semitones = _extract_voiced_points(reading)
    for phrase in split_phrases(reading.alignment):
        # In free speech the punctuation is the recogniser's, so it prescribes no tune.
        for group in split_breath_groups(replace(phrase, tune=None) if reading.mode == "free" else phrase):
            if len(indices := _find_phrase_points(group, times)) >= _MIN_CONTOUR_POINTS:
                yield PhraseContour(group, times[indices], semitones[indices])


def warp_reference_contour(phrase: Phrase, times: np.ndarray, reference: Reading) -> np.ndarray | None:
    """Return (1, len(times)): the pitch of `reference`, mapped word by word onto the learner's `times`.

    Return None if `reference` omits at least half of the phrase's words, or has too few voiced points in them.
    """
    reference_words = [reference.alignment.words[index] for index in phrase.word_indices]
    word_pairs = [pair for pair in zip(phrase.words, reference_words, strict=True) if pair[1].phones]
    if 2 * len(word_pairs) <= len(reference_words):
        return None
    reference_times, semitones = reference.shared(_extract_voiced_points)
    indices = _find_phrase_points(Phrase(tuple(word for _, word in word_pairs), (), ""), reference_times)
    if len(indices) < _MIN_CONTOUR_POINTS:
        return None
    intervals = np.array(
        [[(word.phones[0].start, word.phones[-1].end) for word in pair] for pair in word_pairs]
    )
    warped_times = np.interp(times, intervals[:, 0].ravel(), intervals[:, 1].ravel())
    return np.interp(warped_times, reference_times[indices], semitones[indices])[None]


def match_contour(semitones: np.ndarray, candidates: np.ndarray, *, is_predicted: bool) -> ContourMatch:
    """Find the row of (candidates, points) whose shape is nearest to the learner's (points,) contour.

    A predicted contour is an average, and so flatter than any real one: it is scaled to a neutral reading's range.
    DTW lets a monotone match the middle of any contour cheaply, so the learner's range deficit is added.
    """
    centred = candidates - candidates.mean(axis=1, keepdims=True)
    candidate_stds = np.maximum(np.sqrt((centred**2).mean(axis=1, keepdims=True)), 0.05)
    expected_std = (
        _NEUTRAL_STD_SEMITONES if is_predicted else min(float(candidate_stds[0, 0]), _NEUTRAL_STD_SEMITONES)
    )
    learner_std = float(semitones.std())
    target_std = max(learner_std, expected_std)
    rescaled = centred / candidate_stds * target_std + semitones.mean()
    distance, index = find_nearest_candidate(semitones, rescaled)
    monotony_penalty = max(_MIN_STD_RATIO * expected_std - learner_std, 0)
    return ContourMatch(distance * expected_std / target_std + monotony_penalty, rescaled[index])


def extract_pitch_points(reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """Return the reliably voiced frames' times in seconds, and their pitch in semitones relative to the median."""
    frames, semitones = clean_pitch_track(reading.recording.feature("pitch"))
    return (frames + 0.5) * PITCH_HOP_SECONDS, semitones


def _extract_voiced_points(reading: Reading) -> tuple[np.ndarray, np.ndarray]:
    """Return the points of `extract_pitch_points` that lie on the contour's grid."""
    times, semitones = reading.shared(extract_pitch_points)
    is_on_grid = times % CONTOUR_HOP_SECONDS < PITCH_HOP_SECONDS
    return times[is_on_grid], semitones[is_on_grid]


def _find_phrase_points(phrase: Phrase, times: np.ndarray) -> np.ndarray:
    """Return the indices of the sorted `times` inside the phrase's words, excluding fillers between them."""
    bounds = times.searchsorted([(word.phones[0].start, word.phones[-1].end) for word in phrase.words])
    return np.array([index for start, stop in bounds.tolist() for index in range(start, stop)], int)
