"""The calibrator's inputs: for each level of score, the rater's prediction and the features that correct it."""

from typing import NamedTuple

import numpy as np

from saywell.text.phones import VOWELS
from saywell_plugins.phone_features.phrase_edits import PhraseEdits, get_log_priors
from saywell_plugins.phone_features.phrase_scores import DetectorLogits, PhraseScores, VerifierLogits
from saywell_plugins.phone_features.verification_features import compute_clarity, compute_log_odds

#: Learners' usual articulation rate, in phones per second.
_USUAL_RATE = 8.0


class CalibrationInput(NamedTuple):
    #: (rows,): the rater's scores, from 0 to 1.
    scores: np.ndarray
    #: (rows, features)
    features: np.ndarray


def build_calibration_inputs(
    edits: PhraseEdits,
    verifier: VerifierLogits,
    detector: DetectorLogits,
    rater: PhraseScores,
    stress_margins: np.ndarray,
) -> dict[str, CalibrationInput]:
    """Return a phrase's inputs by level: a row for each of its phones, for each of its words, or for the whole."""
    word_lengths = np.array([len(word.phones) for word in edits.words])
    word_starts = word_lengths.cumsum() - word_lengths
    is_known = np.repeat([not word.word.guessed for word in edits.words], word_lengths)
    is_known |= not is_known.any()
    error_probabilities, detector_probabilities = (
        _compute_sigmoid(verifier.phones),
        _compute_sigmoid(detector.errors),
    )
    log_odds = np.arcsinh(compute_log_odds(edits, get_log_priors()[edits.phones]).clip(-15, 15) / 3)
    deficits, word_deficits, stress_deficits = 1 - rater.per_phone.T
    phrase_scores = rater.per_phrase.clip(max=1)

    def pool_words(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.add.reduceat(values, word_starts) / word_lengths)

    # The rater takes a fast reading for a good one. With the rate beside evidence that does not depend on it, the
    # corrections can undo that, and leave fast readers who make no errors alone.
    durations = [phone.end - phone.start for word in edits.words for phone in word.phones]
    log_rate = np.clip(-np.log(np.mean(durations) * _USUAL_RATE), -0.7, 0.7)
    mean_error, phrase_deficit = error_probabilities[is_known].mean(), 1 - phrase_scores[1]
    mean_log_odds = log_odds[is_known].mean()
    accent = np.clip(1.5 + mean_log_odds, 0, 2)
    phrase = np.array(
        [
            *(1 - phrase_scores),
            mean_error,
            np.sqrt(mean_error),
            accent,
            compute_clarity(edits),
            edits.peaks[is_known].clip(-6).mean() / 3,
            log_rate * np.sqrt(mean_error),
            log_rate * accent,
            log_rate * np.sqrt(phrase_deficit),
        ]
    )

    word_errors, word_peaks = (
        pool_words(error_probabilities),
        np.maximum.reduceat(error_probabilities, word_starts),
    )
    word_deficits = word_deficits[word_starts]
    word_local = np.column_stack(
        [
            word_deficits,
            word_deficits**2,
            pool_words(deficits),
            word_errors,
            word_errors**2,
            word_peaks,
            pool_words(detector_probabilities),
            word_peaks**4,
            pool_words(log_odds.clip(0)),
            word_errors * word_deficits,
            word_errors * np.log(word_lengths),
            np.maximum.reduceat(_compute_sigmoid(verifier.gaps[1:]), word_starts),
        ]
    )
    phone_local = np.column_stack(
        [
            deficits,
            deficits**2,
            error_probabilities,
            error_probabilities**4,
            detector_probabilities,
            detector_probabilities**8,
            log_odds.clip(0),
            error_probabilities * deficits,
            np.repeat(word_local[:, [0, 3]], word_lengths, axis=0),
        ]
    )

    def add_phrase_context(local: np.ndarray, errors: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [local, np.tile(phrase, (len(local), 1)), np.outer(errors, [log_rate, phrase_deficit, accent])]
        )

    syllable_counts = np.array([sum(phone.phone in VOWELS for phone in word.phones) for word in edits.words])
    margins = np.maximum.reduceat(stress_margins, word_starts)
    stress_deficits = stress_deficits[word_starts]
    stress_local = np.column_stack(
        [
            stress_deficits,
            *(_compute_sigmoid(margins - offset) for offset in (-3, 0, 3)),
            _compute_sigmoid(margins) * word_errors,
            word_errors,
            word_deficits,
            np.full(len(margins), phrase_deficit),
            np.ones(len(margins)),
        ]
    )
    return {
        "phones": CalibrationInput(1 - deficits, add_phrase_context(phone_local, error_probabilities)),
        "words": CalibrationInput(1 - word_deficits, add_phrase_context(word_local, word_errors)),
        "stress": CalibrationInput(1 - stress_deficits, stress_local * (syllable_counts > 1)[:, None]),
        "overall": CalibrationInput(phrase_scores[:1], phrase[None]),
        "accuracy": CalibrationInput(phrase_scores[1:2], phrase[None]),
    }


def _compute_sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))
