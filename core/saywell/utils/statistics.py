"""Correlation, bootstrap confidence intervals and t-tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

_MIN_T_TEST_SAMPLE_SIZE = 3
_MIN_T_TEST_RANGE = 1e-6


def compute_pearson(pairs: np.ndarray) -> float:
    """Return the correlation between the columns of `pairs`, shape (n, 2); NaN if either is constant."""
    if len(pairs) < 2 or not pairs.std(axis=0).all():
        return nan
    return float(np.corrcoef(pairs.T)[0, 1])


def compute_bootstrap_interval(
    by_speaker: Mapping[str, np.ndarray], statistic: Callable[[np.ndarray], float], *, rounds: int = 500
) -> tuple[float, float]:
    """Return the 95% percentile interval of `statistic`; NaN bounds with fewer than two speakers.

    `by_speaker` maps each speaker to an array with one row per observation. Whole speakers are resampled,
    because the utterances of one speaker are not independent.
    """
    groups = list(by_speaker.values())
    if len(groups) < 2:
        return nan, nan
    draws = np.random.default_rng(0).integers(len(groups), size=(rounds, len(groups)))
    values = np.array([statistic(np.concatenate([groups[index] for index in draw])) for draw in draws])
    if np.isnan(values).all():
        return nan, nan
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)


@dataclass(frozen=True)
class TTestResult:
    statistic: float
    degrees_of_freedom: float
    p_value: float
    #: The 95% interval of the difference in means.
    confidence_interval: tuple[float, float]


def compute_t_test(first: Sequence[float], second: Sequence[float], *, paired: bool) -> TTestResult | None:
    """Run a two-sided t-test of `first` minus `second`: Welch's test unless `paired`.

    Returns None if either sample has fewer than three values, or if the variance is zero.
    """
    if min(len(first), len(second)) < _MIN_T_TEST_SAMPLE_SIZE:
        return None
    value_range = np.ptp(np.subtract(first, second)) if paired else np.ptp(first) + np.ptp(second)
    if value_range < _MIN_T_TEST_RANGE:
        return None
    from scipy import stats

    result = stats.ttest_rel(first, second) if paired else stats.ttest_ind(first, second, equal_var=False)
    low, high = map(float, result.confidence_interval())
    return TTestResult(float(result.statistic), float(result.df), float(result.pvalue), (low, high))
