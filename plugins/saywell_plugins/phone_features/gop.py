"""Goodness of pronunciation (GOP): per-phone scores from the speaker-adapted `gmm` acoustic model."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from saywell.reading import Reading
from saywell.text.phones import CONFUSIONS, INDEX, PHONES, SILENCE, VOWELS
from saywell_plugins.dsp.spectrum import get_frame_slice
from saywell_plugins.models.acoustic_model import (
    STATES_PER_PHONE,
    AcousticFeatures,
    assign_uniform_states,
    compute_state_posteriors,
)

GopMeasure = Literal["log-likelihood", "log-posterior", "gop", "weighted-gop"]
GOP_MEASURES: tuple[GopMeasure, ...] = get_args(GopMeasure)
#: Only phones whose mean posterior exceeds this are used for speaker adaptation.
_MIN_ADAPTATION_POSTERIOR = 0.45
#: The phones on each side in a phone's context window: about one sentence, however long the passage.
_CONTEXT_RADIUS = 15
#: (39, 40): the log prior of each competitor of each phone. Learners' common confusions are more likely.
_COMPETITOR_LOG_PRIORS = np.array(
    [[-2.5 * (competitor not in CONFUSIONS[phone]) for competitor in (*PHONES, "")] for phone in PHONES]
)
np.fill_diagonal(_COMPETITOR_LOG_PRIORS, -np.inf)


@dataclass(frozen=True)
class GopStatistics:
    """Each array has one row for each of `Alignment.phones`."""

    #: The expected phone's index in `PHONES`, and its word's index in `Alignment.spoken`.
    phone_ids: np.ndarray
    word_indices: np.ndarray
    #: In seconds.
    durations: np.ndarray
    #: Each (phones, 40): the weighted mean over the phone's frames, for all 39 phones and silence.
    log_likelihoods: np.ndarray
    log_posteriors: np.ndarray
    posteriors: np.ndarray
    #: The expected phone's maximum posterior over its frames.
    peak_posteriors: np.ndarray

    def select_expected(self, table: np.ndarray) -> np.ndarray:
        """Return the expected phone's column from each row of a (phones, 40) table."""
        return np.asarray(table[np.arange(len(table)), self.phone_ids])

    def predict_substitutes(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each phone's most likely substitute (or silence), and its probability given a mispronunciation."""
        scores = self.posteriors * np.exp(_COMPETITOR_LOG_PRIORS[self.phone_ids]) + 1e-9
        return scores.argmax(axis=1), scores.max(axis=1) / scores.sum(axis=1)

    def compute_measure(self, measure: GopMeasure) -> np.ndarray:
        """Return (phones,) scores; higher is better.

        "gop" is the log posterior ratio to the best competitor. Unlike the textbook form, it is not capped at 0.
        "weighted-gop" applies the competitor priors, and scales with duration: longer phones are more reliable.
        """
        if measure == "log-likelihood":
            return self.select_expected(self.log_likelihoods)
        expected = self.select_expected(self.log_posteriors)
        if measure == "log-posterior":
            return expected
        if measure == "weighted-gop":
            competitor = (self.log_posteriors + _COMPETITOR_LOG_PRIORS[self.phone_ids]).max(axis=1)
            return np.asarray((expected - competitor) * np.sqrt(np.minimum(self.durations, 0.2) / 0.1))
        is_competitor = np.arange(SILENCE + 1) != self.phone_ids[:, None]
        return np.asarray(expected - np.where(is_competitor, self.log_posteriors, -np.inf).max(axis=1))


def compute_gop_statistics(reading: Reading) -> GopStatistics:
    """Call this through `reading.shared`. It needs the `gmm` extractor."""
    acoustics: AcousticFeatures = reading.recording.feature("gmm")
    phones = reading.alignment.phones
    spans = [get_frame_slice(phone.start, phone.end, len(acoustics.observations)) for phone in phones]
    frame_counts = np.array([span.stop - span.start for span in spans])
    starts = frame_counts.cumsum() - frame_counts
    frame_indices = np.concatenate([np.arange(span.start, span.stop) for span in spans])
    phone_ids = np.array([INDEX[phone.phone] for phone in phones])
    frame_phone_ids = phone_ids.repeat(frame_counts)
    state_offsets = np.concatenate([assign_uniform_states(count) for count in frame_counts])
    # The middle state has double weight, because the outer ones are coarticulated with the adjacent phones.
    weights = np.where(state_offsets == 1, np.float32(2), np.float32(1))[:, None]

    def average_by_phone(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts))

    unadapted = average_by_phone(acoustics.posteriors.phones[frame_indices, frame_phone_ids][:, None])[:, 0]
    is_confident = (unadapted > _MIN_ADAPTATION_POSTERIOR).repeat(frame_counts)
    states = frame_phone_ids * STATES_PER_PHONE + state_offsets
    mixtures = acoustics.adapt_mixtures(frame_indices[is_confident], states[is_confident])
    log_likelihoods = mixtures.compute_log_likelihoods(acoustics.observations[frame_indices])
    posteriors = compute_state_posteriors(log_likelihoods).phones
    first_states = np.arange(SILENCE + 1) * STATES_PER_PHONE
    return GopStatistics(
        phone_ids=phone_ids,
        word_indices=np.array(
            [index for index, word in enumerate(reading.alignment.spoken) for _ in word.phones]
        ),
        durations=np.array([phone.end - phone.start for phone in phones]),
        log_likelihoods=average_by_phone(np.maximum.reduceat(log_likelihoods, first_states, axis=1)),
        log_posteriors=average_by_phone(np.log(posteriors + np.float32(1e-4))),
        posteriors=average_by_phone(posteriors),
        peak_posteriors=np.maximum.reduceat(
            posteriors[np.arange(len(frame_indices)), frame_phone_ids], starts
        ),
    )


def build_gop_features(statistics: GopStatistics, phone_norms: np.ndarray) -> np.ndarray:
    """Return the (phones, 15) inputs of the `svm` classifier and the `gop-score` scorer.

    `phone_norms` is (39, 3): each phone's mean log posterior and mean log duration when pronounced correctly,
    and its mean expert score.
    """
    norms, word_indices = phone_norms[statistics.phone_ids], statistics.word_indices
    relative_score = statistics.compute_measure("log-posterior") - norms[:, 0]
    relative_duration = np.log(statistics.durations.clip(0.02, 0.6)) - norms[:, 1]
    indices = np.arange(len(relative_score))
    window_starts = np.maximum(indices - _CONTEXT_RADIUS, 0)
    window_stops = np.minimum(indices + _CONTEXT_RADIUS + 1, len(indices))
    word_lengths = np.bincount(word_indices)

    def average_over_context(values: np.ndarray) -> np.ndarray:
        # A window of under 10 phones is shrunk towards 0, a correct phone's value: an isolated word is spoken
        # slowly, and is weak evidence about its speaker.
        cumulative = np.concatenate([[0], values.cumsum()])
        sums = cumulative[window_stops] - cumulative[window_starts]
        return np.asarray(sums / np.maximum(window_stops - window_starts, 10))

    def average_over_word(values: np.ndarray) -> np.ndarray:
        return np.asarray((np.bincount(word_indices, values) / word_lengths)[word_indices])

    previous_score, next_score = (relative_score.take(indices + offset, mode="clip") for offset in (-1, 1))
    return np.column_stack(
        [
            relative_score,
            statistics.compute_measure("gop"),
            statistics.select_expected(statistics.posteriors),
            statistics.peak_posteriors,
            relative_duration,
            statistics.posteriors[:, SILENCE],
            (previous_score + next_score) / 2,
            average_over_word(relative_score),
            average_over_word(relative_duration),
            word_lengths[word_indices].clip(max=9),
            average_over_context(relative_score),
            average_over_context(statistics.peak_posteriors - 0.7),
            average_over_context(relative_duration),
            norms[:, 2],
            statistics.phone_ids < len(VOWELS),
        ]
    )
