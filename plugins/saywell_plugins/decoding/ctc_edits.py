"""Alignment-free goodness of pronunciation: the CTC likelihood of every single edit to a phone sequence.

Scores are Viterbi log-likelihoods. The blank is class `SILENCE`. A phone may repeat without a blank between, since
natives merge double consonants across words.
"""

from dataclasses import dataclass

import numpy as np

from saywell.text.phones import SILENCE

_IMPOSSIBLE = -1e5
_running_max = np.maximum.accumulate


@dataclass(frozen=True)
class EditScores:
    """Log-likelihood ratios of edited sequences against the expected one. Gap `g` comes before phone `g`."""

    #: (phones, 40): the phone replaced by each class, or deleted in column `SILENCE`.
    substitutions: np.ndarray
    #: (phones + 1, 39): one phone inserted in the gap.
    insertions: np.ndarray
    #: (phones + 1,): any sequence inserted in the gap. Never negative.
    free_insertions: np.ndarray
    #: (phones + 1, 2): the start and stop frames of that sequence.
    free_spans: np.ndarray


def score_edits(log_posteriors: np.ndarray, phones: np.ndarray) -> EditScores:
    """Score edits to `phones` (class indices), given `log_posteriors` (frames, 40) with more frames than phones."""
    prefix_scores, totals = _score_prefixes(log_posteriors, phones)
    suffix_scores = _score_prefixes(log_posteriors[::-1], phones[::-1])[0][::-1, ::-1]
    expected_score = prefix_scores[-1, -1]

    # (phones + 1, 39, frames): each prefix, followed by each phone up to and including each frame.
    extended = _running_max(prefix_scores[:, None, :-1] - totals[:SILENCE, :-1], axis=2)
    extended += totals[:SILENCE, 1:]
    substitutions = np.column_stack(
        [
            (extended[:-1] + suffix_scores[1:, None, 1:]).max(axis=2),
            (prefix_scores[:-1] + suffix_scores[1:]).max(axis=1),
        ]
    )
    insertions = (extended + suffix_scores[:, None, 1:]).max(axis=2)

    greedy_totals = np.concatenate([[0], log_posteriors.max(axis=1).cumsum()])
    entry_scores = prefix_scores - greedy_totals
    exit_scores = _running_max(entry_scores, axis=1) + greedy_totals + suffix_scores
    # Frames that the expected sequence already explains tie, so a small cost per frame selects the shortest span.
    frame_indices = np.arange(len(greedy_totals))
    stops = (exit_scores - 0.01 * frame_indices).argmax(axis=1)
    starts = np.where(frame_indices <= stops[:, None], entry_scores + 0.01 * frame_indices, -np.inf).argmax(
        axis=1
    )
    return EditScores(
        substitutions - expected_score,
        insertions - expected_score,
        (exit_scores.max(axis=1) - expected_score).clip(0),
        np.column_stack([starts, stops]),
    )


def decode_greedily(log_posteriors: np.ndarray) -> list[int]:
    """Return the phone indices on the best path through `log_posteriors` (frames, 40)."""
    classes = log_posteriors.argmax(axis=1)
    return list(classes[(np.diff(classes, prepend=-1) != 0) & (classes != SILENCE)].tolist())


def _score_prefixes(log_posteriors: np.ndarray, phones: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the best score of the first `i` phones in the first `t` frames, as (phones + 1, frames + 1).

    Also return each class's cumulative log posterior, (40, frames + 1). With these, a phone or blank that spans any
    interval costs one subtraction, so the recursion runs over phones and not over frames.
    """
    totals = np.zeros((log_posteriors.shape[1], len(log_posteriors) + 1), np.float32)
    np.cumsum(log_posteriors.T, axis=1, out=totals[:, 1:])
    blank_totals = totals[SILENCE]
    scores = np.full((len(phones) + 1, len(blank_totals)), _IMPOSSIBLE, np.float32)
    scores[0] = blank_totals
    for index, phone in enumerate(phones):
        ending_in_phone = _running_max(scores[index] - totals[phone])[:-1] + totals[phone, 1:]
        scores[index + 1, 1:] = _running_max(ending_in_phone - blank_totals[1:]) + blank_totals[1:]
    return scores, totals
