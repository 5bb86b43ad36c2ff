import librosa
import numpy as np
import pytest

from saywell_plugins.dsp.dtw import (
    BAND_RADIUS,
    compute_dtw_distance,
    compute_lower_bounds,
    find_nearest_candidate,
)


def compute_librosa_distance(query, candidate):
    """Subsequence DTW against the edge-padded candidate, with a prohibitive cost outside the band."""
    costs = np.abs(query[:, None] - np.pad(candidate, BAND_RADIUS, mode="edge"))
    rows, columns = np.indices(costs.shape)
    costs[np.abs(columns - BAND_RADIUS - rows) > BAND_RADIUS] = 1e9
    steps = np.array([[1, 0], [1, 1], [1, 2]])
    cumulative = librosa.sequence.dtw(C=costs, step_sizes_sigma=steps, subseq=True, backtrack=False)
    return cumulative[-1].min() / len(query)


@pytest.mark.parametrize("seed", range(20))
def test_distance_lower_bound_and_pruned_search_agree_with_librosa(seed):
    rng = np.random.default_rng(seed)
    random_walks = rng.normal(size=(6, rng.integers(1, 40))).cumsum(axis=1)
    query, candidates = random_walks[0], random_walks[1:]
    expected = np.array([compute_librosa_distance(query, candidate) for candidate in candidates])
    assert [compute_dtw_distance(query, candidate) for candidate in candidates] == pytest.approx(expected)
    assert (compute_lower_bounds(query, candidates) <= expected + 1e-9).all()
    assert find_nearest_candidate(query, candidates)[0] == pytest.approx(expected.min())
