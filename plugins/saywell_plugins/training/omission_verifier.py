"""Training of an aligner's omission verifier, on complete readings aligned to scripts with extra words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from saywell.text.script import Script, Word
from saywell_plugins.decoding.forced_alignment import force_align
from saywell_plugins.decoding.graph import Costs
from saywell_plugins.decoding.omission_verification import OMISSION_VERIFIER_FILENAME
from saywell_plugins.models.posteriors import Posteriors
from saywell_plugins.training.binary_classifier import fit_binary_classifier

#: The fraction of unspoken words in calibration readings that must remain omitted, out of fold.
_TARGET_OMISSION_RECALL = 0.95
#: In log odds. It applies if the target recall cannot be reached with a lower threshold.
_MAX_THRESHOLD_SHIFT = 1.0
#: Omitting a spoken word costs this plus its squared score. Restoring an unspoken word costs 1.
_BASE_FALSE_OMISSION_COST = 0.1


@dataclass(frozen=True)
class CompleteReading:
    """A recording in which every word of `script` was spoken."""

    posteriors: Posteriors
    script: Script
    #: Accuracy of each word, from 0 to 1.
    word_scores: Sequence[float]
    fold: int
    #: True for an unaugmented learner reading. The threshold is calibrated on these.
    is_calibration: bool


class _SkippedRun(NamedTuple):
    features: Sequence[float]
    unspoken_count: int
    #: The cost of reporting the run's spoken words as omitted.
    false_omission_cost: float
    fold: int
    is_calibration: bool


def _generate_scripts(
    reading: CompleteReading, distractors: Sequence[Word], rng: np.random.Generator
) -> Iterator[tuple[list[Word], list[float | None]]]:
    """Yield the original script and variants of it as (words, scores). An unspoken word's score is None."""
    words, scores = list(reading.script.words), list[float | None](reading.word_scores)
    yield words, scores
    spoken_texts = {word.text.lower() for word in words}

    def sample_distractors() -> list[Word]:
        start = 0 if rng.random() < 0.5 else int(rng.integers(len(distractors)))
        candidates = [word for word in distractors[start:] if word.text.lower() not in spoken_texts]
        return candidates[: rng.integers(1, 6)]

    extra, index = sample_distractors(), int(rng.integers(len(words)))
    if extra and len(words) > 2 and rng.random() < 0.3:  # A word substitution, which counts as an attempt.
        yield [*words[:index], extra[0], *words[index + 1 :]], [*scores[:index], 0, *scores[index + 1 :]]
    for _ in range(1 if reading.is_calibration else rng.integers(1, 4)):
        extra = sample_distractors()
        index = len(words) if rng.random() < 0.5 else int(rng.integers(len(words)))
        words = [*words[:index], *extra, *words[index:]]
        scores = [*scores[:index], *[None] * len(extra), *scores[index:]]
    yield words, scores


def train_omission_verifier(
    readings: Iterable[CompleteReading], costs: Costs, output_directory: Path
) -> None:
    """Write the verifier to `output_directory`, and print its cross-validated recall."""
    rng = np.random.default_rng(0)
    runs: list[_SkippedRun] = []
    scripts: list[Script] = []
    # (is unspoken, was skipped by the search) for each word of the calibration scripts.
    outcomes: list[tuple[bool, bool]] = []

    def collect_runs(reading: CompleteReading, words: list[Word], scores: list[float | None]) -> None:
        def record_run(skipped: range, features: Sequence[float]) -> bool:
            spoken_scores = [score for index in skipped if (score := scores[index]) is not None]
            cost = sum(_BASE_FALSE_OMISSION_COST + score**2 for score in spoken_scores)
            unspoken_count = len(skipped) - len(spoken_scores)
            runs.append(_SkippedRun(features, unspoken_count, cost, reading.fold, reading.is_calibration))
            return False

        aligned = force_align(reading.posteriors, Script("", tuple(words)), costs, record_run).words
        if reading.is_calibration:
            outcomes.extend(
                (score is None, not word.phones) for score, word in zip(scores, aligned, strict=True)
            )

    for reading in readings:
        scripts.append(reading.script)
        for words, scores in _generate_scripts(reading, scripts[rng.integers(len(scripts))].words, rng):
            collect_runs(reading, words, scores)

    features, unspoken_counts, omission_costs, folds, is_calibration = map(np.array, zip(*runs, strict=True))
    classifier, margins = fit_binary_classifier(
        features,
        omission_costs > unspoken_counts,
        folds,
        sample_weights=abs(omission_costs - unspoken_counts),
        l2_penalty=1,
    )
    is_unspoken, is_skipped = np.array(outcomes).T

    def compute_recall(shift: float) -> float:
        wrongly_restored_count = unspoken_counts[is_calibration & (margins >= shift)].sum()
        return float((is_skipped[is_unspoken].sum() - wrongly_restored_count) / is_unspoken.sum())

    candidates = np.arange(-2, _MAX_THRESHOLD_SHIFT, 0.05)
    threshold_shift = next(
        (shift for shift in candidates if compute_recall(shift) >= _TARGET_OMISSION_RECALL),
        _MAX_THRESHOLD_SHIFT,
    )
    classifier.save(output_directory / OMISSION_VERIFIER_FILENAME, threshold_shift=threshold_shift)
    is_restored = is_calibration & (margins >= threshold_shift)
    restored_fraction = omission_costs[is_restored].sum() / omission_costs[is_calibration].sum()
    print(
        f"Held-out learners: {compute_recall(threshold_shift):.1%} of unread words are omitted, and the verifier "
        f"restores {restored_fraction:.1%} of the words that the search wrongly skipped, weighted by score."
    )
