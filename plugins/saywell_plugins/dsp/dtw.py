"""Dynamic time warping (DTW) of equal-length sequences within a Sakoe-Chiba band, with lower-bound pruning."""

import numpy as np

#: The maximum index offset between two matched points.
BAND_RADIUS = 4


def _compute_band_costs(query: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Return (candidates, points, 2 * BAND_RADIUS + 1) absolute differences. Candidates are edge-padded."""
    band_indices = np.arange(len(query))[:, None] + np.arange(-BAND_RADIUS, BAND_RADIUS + 1)
    return np.asarray(np.abs(candidates.take(band_indices, axis=1, mode="clip") - query[:, None]))


def compute_lower_bounds(query: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Return (candidates,) lower bounds on the DTW distance: the mean of each point's minimum cost in the band.

    At this radius it is as cheap as LB_Keogh, which uses the band's envelope, and it is never looser.
    """
    return np.asarray(_compute_band_costs(query, candidates).min(axis=2).mean(axis=1))


def compute_dtw_distance(query: np.ndarray, candidate: np.ndarray) -> float:
    """Return the mean absolute difference along the best path, which may start and end anywhere in the band.

    The candidate advances by 0, 1 or 2 points for each point of `query`, so all paths have the same length.
    """
    return float(_accumulate_costs(_compute_band_costs(query, candidate[None]))[0])


def find_nearest_candidate(query: np.ndarray, candidates: np.ndarray) -> tuple[float, int]:
    """Return the minimum DTW distance from (points,) `query` to (candidates, points), and that row's index.

    A candidate is pruned if its lower bound exceeds another's unwarped distance, which is an upper bound.
    """
    upper_bound = np.abs(candidates - query).mean(axis=1).min()
    indices = np.flatnonzero(compute_lower_bounds(query, candidates) <= upper_bound + 1e-9)
    distances = _accumulate_costs(_compute_band_costs(query, candidates[indices]))
    return float(distances.min()), int(indices[distances.argmin()])


def _accumulate_costs(band_costs: np.ndarray) -> np.ndarray:
    """Return (candidates,) DTW distances from the output of `_compute_band_costs`, in one pass over the points."""
    candidate_count, point_count, band_width = band_costs.shape
    cumulative = np.full((band_width + 2, candidate_count), np.inf)
    below, current, above = cumulative[:-2], cumulative[1:-1], cumulative[2:]
    current[:] = 0
    for costs in np.ascontiguousarray(band_costs.transpose(1, 2, 0)):
        np.add(np.minimum(np.minimum(below, above), current), costs, out=current)
    return np.asarray(current.min(axis=0) / point_count)
