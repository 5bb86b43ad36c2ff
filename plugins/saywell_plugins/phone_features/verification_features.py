"""The verifier's inputs: one row for each phone of a phrase, and one for each gap between phones.

Nothing here identifies the word, so that the classifiers cannot learn which words the training errors were put in.
"""

import numpy as np

from saywell.text.phones import INDEX, PHONES, SILENCE, VOICELESS
from saywell_plugins.phone_features.phrase_edits import ACOUSTIC_SCALE, IS_VOWEL, PhraseEdits, get_log_priors
from saywell_plugins.phone_features.phrase_scores import DetectorLogits, PhraseScores
from saywell_plugins.phone_features.phrasing import FUNCTION_WORDS, normalise_spelling

#: A phrase of at most this many words is a drill: it is said with care, and has no running speech to excuse it.
MAX_DRILL_WORDS = 2

_PHONE_CLASSES = (
    "P T K B D G",
    "T D",
    "F V TH DH",
    "S Z SH ZH CH JH",
    "M N NG",
    "L R",
    "HH W Y",
    "AH IH",
    "AA AO UH",
)
#: (40, classes), with a row of zeros for silence.
_CLASS_TABLE = np.column_stack(
    [
        IS_VOWEL,
        [phone in VOICELESS for phone in (*PHONES, "")],
        *([phone in members.split() for phone in (*PHONES, "")] for members in _PHONE_CLASSES),
    ]
)
_IS_OFTEN_ADDED = np.isin(
    np.arange(SILENCE), [INDEX[phone] for phone in ("S", "Z", "T", "D", "G", "K", "B", "L", "R")]
)


def compute_log_odds(edits: PhraseEdits, log_priors: np.ndarray) -> np.ndarray:
    """Return each phone's log odds of an error (phones,), from the recogniser and `log_priors` (phones, 40)."""
    log_joint = ACOUSTIC_SCALE * edits.scores.substitutions + log_priors
    maxima = log_joint.max(axis=1)
    return np.asarray(maxima + np.log(np.exp(log_joint - maxima[:, None]).sum(axis=1)))


def compute_clarity(edits: PhraseEdits) -> float:
    """Return how sure the recogniser is of whichever phones it hears: their mean log posterior."""
    best = edits.log_posteriors[:, :SILENCE].max(axis=1)
    return float(np.sum(best, where=best > -1.5) / max((best > -1.5).sum(), 1))


def estimate_accent_strength(edits: PhraseEdits, rater: PhraseScores) -> float:
    """Map the rater's phrase accuracy to 0 for a native-like speaker and 1 for a learner.

    It is 0 in a drill, which is too short to show an accent.
    """
    return (
        0
        if len(edits.words) <= MAX_DRILL_WORDS
        else float(np.interp(rater.per_phrase[1], (0.9, 0.97), (1, 0)))
    )


def score_usual_substitutions(edits: PhraseEdits) -> np.ndarray:
    """Return each phone's best log-likelihood ratio (phones,) among the substitutions that learners often make."""
    is_usual = get_log_priors()[edits.phones, :SILENCE] > np.log(0.015)
    return np.asarray(edits.scores.substitutions[:, :SILENCE].max(axis=1, where=is_usual, initial=-25))


def build_phone_rows(edits: PhraseEdits, detector: DetectorLogits, rater: PhraseScores) -> np.ndarray:
    """Return (phones, features)."""
    phones, substitutions = edits.phones, edits.scores.substitutions
    log_priors = get_log_priors()[phones]
    log_odds = _compress_ratios(compute_log_odds(edits, log_priors))
    best_classes = (ACOUSTIC_SCALE * substitutions + log_priors).argmax(axis=1)
    best_edits = substitutions.max(axis=1)
    padded_edits, gap_edits = np.pad(best_edits, 1, constant_values=-10), edits.scores.insertions.max(axis=1)
    word_lengths = np.array([len(word.phones) for word in edits.words])
    word_indices = np.arange(len(word_lengths)).repeat(word_lengths)
    aligned_phones = [phone for word in edits.words for phone in word.phones]
    durations, gap_seconds = _measure_timing(edits)
    following = np.where(gap_seconds[1:] > 0.1, SILENCE, np.append(phones[1:], SILENCE))
    is_function_word = np.array([normalise_spelling(word) in FUNCTION_WORDS for word in edits.words])
    rows, is_boundary = np.arange(len(phones)), _find_word_boundaries(edits)
    detector_classes = detector.classes - detector.classes.max(axis=1, keepdims=True)
    return np.column_stack(
        [
            log_odds,
            _compress_ratios(detector.errors),
            _compress_ratios(substitutions[:, :SILENCE].max(axis=1)),
            _compress_ratios(substitutions[:, SILENCE]),
            log_priors[rows, best_classes],
            best_classes == SILENCE,
            _compress_ratios(detector_classes[rows, best_classes]),
            _compress_ratios(2 * edits.peaks),
            # An error next door can explain the same frames better.
            _compress_ratios(best_edits - np.maximum(padded_edits[:-2], padded_edits[2:])),
            _compress_ratios(best_edits - np.maximum(gap_edits[:-1], gap_edits[1:])),
            (np.bincount(word_indices, log_odds) / word_lengths)[word_indices],
            rater.per_phone[:, :2],
            np.log(durations / 0.1),
            np.tile(
                [compute_clarity(edits), log_odds.mean(), len(word_lengths) <= MAX_DRILL_WORDS],
                (len(phones), 1),
            ),
            [
                phone.stress == 0 and len(edits.words[index].phones) > 3
                for phone, index in zip(aligned_phones, word_indices.tolist(), strict=True)
            ],
            is_function_word[word_indices],
            is_boundary[:-1],
            is_boundary[1:],
            following == SILENCE,
            _CLASS_TABLE[following, :2],
            _CLASS_TABLE[phones],
            _compress_ratios(score_usual_substitutions(edits)),
        ]
    )


def build_gap_rows(edits: PhraseEdits, detector: DetectorLogits) -> np.ndarray:
    """Return (phones + 1, features). Gap `g` comes before phone `g`."""
    scores = edits.scores
    best_phones, best_insertions = scores.insertions.argmax(axis=1), scores.insertions.max(axis=1)
    substitutions = np.pad(scores.substitutions.max(axis=1), 1, constant_values=-10)
    competing = np.maximum(substitutions[:-1], substitutions[1:])
    neighbours = np.pad(best_insertions, 1, constant_values=-10)
    errors = np.pad(_compress_ratios(detector.errors), 1, constant_values=-2)
    durations, gap_seconds = _measure_timing(edits)
    log_durations = np.pad(np.log(durations / np.median(durations)), 1)
    phones = np.pad(edits.phones, 1, constant_values=SILENCE)
    log_odds = _compress_ratios(compute_log_odds(edits, get_log_priors()[edits.phones]))
    return np.column_stack(
        [
            _compress_ratios(best_insertions),
            _compress_ratios(scores.insertions[:, ~IS_VOWEL[:SILENCE]].max(axis=1)),
            _compress_ratios(scores.free_insertions),
            _compress_ratios(best_insertions - competing),
            _compress_ratios(scores.free_insertions - competing),
            _compress_ratios(best_insertions - np.maximum(neighbours[:-2], neighbours[2:])),
            IS_VOWEL[best_phones],
            _IS_OFTEN_ADDED[best_phones],
            best_phones == INDEX["HH"],
            errors[:-1],
            errors[1:],
            log_durations[:-1],
            log_durations[1:],
            gap_seconds.clip(max=0.3),
            _find_word_boundaries(edits),
            IS_VOWEL[phones[:-1]],
            IS_VOWEL[phones[1:]],
            phones[:-1] == SILENCE,
            phones[1:] == SILENCE,
            np.tile(
                [compute_clarity(edits), log_odds.mean(), len(edits.words) <= MAX_DRILL_WORDS],
                (len(competing), 1),
            ),
        ]
    )


def _measure_timing(edits: PhraseEdits) -> tuple[np.ndarray, np.ndarray]:
    """Return the durations of the phones (phones,) and of the gaps (phones + 1,) in seconds. The outer gaps last 1."""
    starts, ends = np.array([(phone.start, phone.end) for word in edits.words for phone in word.phones]).T
    return ends - starts, np.pad(starts[1:] - ends[:-1], 1, constant_values=1)


def _find_word_boundaries(edits: PhraseEdits) -> np.ndarray:
    """Return a mask (phones + 1,) of the gaps that are not inside a word."""
    is_boundary = np.zeros(len(edits.phones) + 1, bool)
    is_boundary[np.cumsum([0, *(len(word.phones) for word in edits.words)])] = True
    return is_boundary


def _compress_ratios(log_ratios: np.ndarray) -> np.ndarray:
    """Keep small log ratios linear and make large ones logarithmic."""
    return np.asarray(np.arcsinh(log_ratios.clip(-25, 25) / 3))
