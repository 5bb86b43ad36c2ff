"""Scores the edits to each phrase of a reading with the CTC recogniser, and discards those that natives make."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from saywell.reading import AlignedWord, Reading
from saywell.text.learner_errors import get_error_matrix
from saywell.text.phones import INDEX, PHONES, SILENCE, VOWELS
from saywell_plugins.decoding.ctc_edits import EditScores, score_edits
from saywell_plugins.decoding.graph import CONFUSABLE
from saywell_plugins.models.phone_recognizer import RecognizerPosteriors
from saywell_plugins.models.whisper import HOP_SECONDS, seconds_to_frames
from saywell_plugins.phone_features.connected_speech import (
    find_allowed_insertions,
    find_allowed_substitutions,
)
from saywell_plugins.phone_features.phrase_features import split_reading

#: The log-likelihood ratio given to an edit that is no error.
EXCLUDED = -40.0
#: The recogniser is overconfident, so its log-likelihood ratios are multiplied by this before a prior is added.
ACOUSTIC_SCALE = 0.7
IS_VOWEL = np.array([*(phone in VOWELS for phone in PHONES), False])

_MIN_LOG_POSTERIOR = -14.0
#: Sound this near a word is scored with it, since an added consonant may lie outside the aligned interval.
_WORD_MARGIN_SECONDS = 0.2
#: Longer insertions from the aligner are not scored again.
_MAX_RESCORED_INSERTION_SECONDS = 0.3
#: A run of frames whose blank log posterior is above this is reduced to its first frame.
_CERTAIN_BLANK = -0.005


@dataclass(frozen=True)
class PhraseEdits:
    words: Sequence[AlignedWord]
    #: (phones,): class indices.
    phones: np.ndarray
    scores: EditScores
    #: (scored frames, 40): the CTC log posteriors that `scores.free_spans` indexes.
    log_posteriors: np.ndarray
    #: (scored frames,): each one's start, in seconds.
    times: np.ndarray
    #: (phones,): the frame head's highest log posterior for the expected phone, in and next to its aligned interval.
    peaks: np.ndarray


@cache
def get_log_priors(first_language: str | None = None) -> np.ndarray:
    """Return the log prior of each substitution and deletion, (expected 39, spoken 40).

    A first language is averaged with all the others, since its table rests on four speakers.
    """
    floor = np.where(IS_VOWEL[:SILENCE, None] == IS_VOWEL, 0.002, 0.0004)
    floor[:, :SILENCE][CONFUSABLE] = 0.008
    floor[:, SILENCE] = 0.004
    return np.asarray(np.log(floor + 0.3 * get_error_matrix() + 0.7 * get_error_matrix(first_language)))


def score_reading_edits(reading: Reading) -> list[PhraseEdits]:
    """Return the edits of each phrase of `split_reading`. For `Reading.shared`."""
    posteriors: RecognizerPosteriors = reading.recording.feature("phone-ctc")
    spoken = reading.alignment.spoken
    is_scored = np.zeros(round(reading.recording.duration / HOP_SECONDS) + 1, bool)
    for word in spoken:
        start, end = word.phones[0].start - _WORD_MARGIN_SECONDS, word.phones[-1].end + _WORD_MARGIN_SECONDS
        is_scored[seconds_to_frames(max(start, 0), end)] = True
    for insertion in reading.alignment.insertions:
        if insertion.end - insertion.start > _MAX_RESCORED_INSERTION_SECONDS:
            is_scored[seconds_to_frames(insertion.start, insertion.end)] = False
    is_blank = posteriors.ctc[:, SILENCE] > _CERTAIN_BLANK
    rows = np.flatnonzero(is_scored[posteriors.frame_indices] & ~(is_blank & np.roll(is_blank, 1)))

    phrases = reading.shared(split_reading)
    cut_times = [
        (before[-1].phones[-1].end + after[0].phones[0].start) / 2 for before, after in pairwise(phrases)
    ]
    phrase_rows = np.split(rows, np.searchsorted(posteriors.frame_indices[rows] * HOP_SECONDS, cut_times))
    return [_score_phrase(words, posteriors, rows) for words, rows in zip(phrases, phrase_rows, strict=True)]


def _score_phrase(
    words: Sequence[AlignedWord], posteriors: RecognizerPosteriors, rows: np.ndarray
) -> PhraseEdits:
    aligned_phones = [phone for word in words for phone in word.phones]
    phones = np.array([INDEX[phone.phone] for phone in aligned_phones])
    # The expected sequence needs a frame for every phone, even for those that were not said.
    rows = rows if len(rows) else np.zeros(1, int)
    if len(rows) < 1.5 * len(phones) + 2:
        rows = rows.repeat(-(-(2 * len(phones) + 2) // len(rows)))
    log_posteriors = posteriors.ctc[rows].clip(_MIN_LOG_POSTERIOR)
    scores = score_edits(log_posteriors, phones)

    scores.substitutions[np.arange(len(phones)), phones] = EXCLUDED
    for index, allowed in enumerate(find_allowed_substitutions(words)):
        row = scores.substitutions[index]
        if columns := [INDEX.get(phone, SILENCE) for phone in allowed]:
            # An error must beat the best valid realisation, and not only the expected phone.
            row -= max(row[columns].max(), 0)
            row[columns] = EXCLUDED
    for index, allowed in enumerate(find_allowed_insertions(words)):
        columns = [INDEX[phone] for phone in allowed]
        scores.free_insertions[index] -= max(scores.insertions[index, columns].max(), 0)
        scores.insertions[index, columns] = EXCLUDED

    intervals = np.array([(phone.start, phone.end) for phone in aligned_phones]) / HOP_SECONDS + (-1.5, 0.5)
    starts, stops = np.searchsorted(posteriors.frame_indices, intervals).T.tolist()
    peaks = [
        posteriors.frames[start:stop, phone].max(initial=_MIN_LOG_POSTERIOR)
        for start, stop, phone in zip(starts, stops, phones.tolist(), strict=True)
    ]
    times = posteriors.frame_indices[rows] * HOP_SECONDS
    return PhraseEdits(words, phones, scores, log_posteriors, times, np.array(peaks))
