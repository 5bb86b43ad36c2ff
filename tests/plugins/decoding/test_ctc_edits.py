"""The vectorised edit scores agree with rescoring each edited sequence from scratch."""

import numpy as np
import pytest

from saywell.text.phones import SILENCE
from saywell_plugins.decoding.ctc_edits import decode_greedily, score_edits


def compute_viterbi_score(log_posteriors, phones):
    states = [SILENCE, *(state for phone in phones for state in (phone, SILENCE))]
    scores = np.array([0.0] + [-np.inf] * (len(states) - 1))
    for frame in log_posteriors:
        step, skip = np.append(-np.inf, scores[:-1]), np.append([-np.inf] * 2, scores[:-2])[: len(states)]
        skip[::2] = -np.inf
        scores = np.maximum(scores, np.maximum(step, skip)) + frame[states]
    return scores[-2:].max()


@pytest.mark.parametrize("seed", range(8))
def test_edit_scores_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    phones = rng.integers(SILENCE, size=rng.integers(1, 6)).tolist()
    log_posteriors = np.log(rng.dirichlet(np.ones(SILENCE + 1), 14)).astype(np.float32)
    scores = score_edits(log_posteriors, np.array(phones))

    def compute_ratio(edited):
        ratio = compute_viterbi_score(log_posteriors, edited) - compute_viterbi_score(log_posteriors, phones)
        return pytest.approx(ratio, abs=1e-3)

    other = int(rng.integers(SILENCE))
    for index in range(len(phones)):
        assert scores.substitutions[index, other] == compute_ratio(
            [*phones[:index], other, *phones[index + 1 :]]
        )
        assert scores.substitutions[index, SILENCE] == compute_ratio(phones[:index] + phones[index + 1 :])
    for gap in range(len(phones) + 1):
        assert scores.insertions[gap, other] == compute_ratio([*phones[:gap], other, *phones[gap:]])
    assert (scores.free_insertions >= scores.insertions.max(axis=1) - 1e-3).all()


def test_free_insertion_spans_the_unexplained_phones():
    classes = [SILENCE, 3, SILENCE, 20, 7, SILENCE, 30, SILENCE]
    log_posteriors = np.where(np.eye(SILENCE + 1)[classes], 0, -10).astype(np.float32)
    scores = score_edits(log_posteriors, np.array([3, 30]))
    assert scores.free_insertions.argmax() == 1
    assert decode_greedily(log_posteriors[slice(*scores.free_spans[1])]) == [20, 7]
