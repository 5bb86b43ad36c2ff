"""Comparison of two samples of grades: box plots and a t-test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from saywell.utils.statistics import TTestResult, compute_t_test

#: A label and its grades.
type Sample = tuple[str, Sequence[float]]
#: A label and its grades by member id.
type KeyedSample = tuple[str, Mapping[int, float]]


@dataclass(frozen=True)
class BoxPlot:
    label: str
    count: int
    mean: float
    #: Minimum, first quartile, median, third quartile and maximum.
    quantiles: tuple[float, ...]


@dataclass(frozen=True)
class Comparison:
    #: One per sample; empty if either sample is empty.
    box_plots: tuple[BoxPlot, ...]
    is_paired: bool
    #: Tests the second sample minus the first. None if a sample has fewer than three grades, or none varies.
    t_test: TTestResult | None

    @property
    def mean_difference(self) -> float:
        """The second sample's mean minus the first's."""
        return self.box_plots[1].mean - self.box_plots[0].mean


def compare_paired(before: KeyedSample, after: KeyedSample) -> Comparison:
    """Compare two grades per student with a paired t-test, excluding students who have only one."""
    member_ids = sorted(before[1].keys() & after[1].keys())
    samples = [(label, [grades[member_id] for member_id in member_ids]) for label, grades in (before, after)]
    return _compare_samples(samples, is_paired=True)


def compare_independent(first: Sample, second: Sample) -> Comparison:
    """Compare two groups with Welch's t-test."""
    return _compare_samples([first, second], is_paired=False)


def _compare_samples(samples: Sequence[Sample], *, is_paired: bool) -> Comparison:
    (_, first), (_, second) = samples
    if not first or not second:
        return Comparison((), is_paired, None)
    percentiles = (0, 25, 50, 75, 100)
    box_plots = tuple(
        BoxPlot(label, len(grades), float(np.mean(grades)), tuple(np.percentile(grades, percentiles)))
        for label, grades in samples
    )
    return Comparison(box_plots, is_paired, compute_t_test(second, first, paired=is_paired))
