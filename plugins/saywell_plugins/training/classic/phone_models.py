"""Trains `gop`, `svm` and `gop-score` on the experts' phone scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.svm import SVC
from tqdm import tqdm

from saywell.engine.marking import get_grade_for_score
from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.text.phones import PHONES
from saywell_plugins.classifiers.svm import GRADES
from saywell_plugins.phone_features.gop import (
    GOP_MEASURES,
    GopStatistics,
    build_gop_features,
    compute_gop_statistics,
)
from saywell_plugins.training.classic.aligned_examples import AlignedExample, load_aligned_examples
from saywell_plugins.training.classic.dataset import MIN_CORRECT_SCORE
from saywell_plugins.training.classic.svm import fit_least_squares_svm, fit_svm, tune_hyperparameters

#: The fraction of correctly pronounced phones that each GOP threshold flags.
_FALSE_POSITIVE_RATE = 0.015
#: Each phone's statistics are shrunk towards those of all phones, which have the weight of this many examples.
_PRIOR_COUNT = 60


@dataclass(frozen=True)
class _PhoneDataset:
    examples: Sequence[AlignedExample]
    #: One for each example.
    statistics: Sequence[GopStatistics]
    #: Both (phones,), concatenated over the examples.
    phone_ids: np.ndarray
    scores: np.ndarray

    @classmethod
    def from_job(cls, job: TrainingJob) -> _PhoneDataset:
        examples = load_aligned_examples(job)
        statistics = [
            example.reading.shared(compute_gop_statistics) for example in tqdm(examples, "Computing GOP")
        ]
        scores = np.concatenate([example.phone_scores for example in examples])
        if scores.max() < MIN_CORRECT_SCORE:
            raise SaywellError(
                f"training requires some phones scored {MIN_CORRECT_SCORE} or more; the highest is {scores.max():g}"
            )
        return cls(examples, statistics, np.concatenate([item.phone_ids for item in statistics]), scores)

    def repeat_per_phone(self, values: Sequence[object]) -> np.ndarray:
        """Expand one value for each example to one for each phone."""
        return np.repeat(np.array(values), [len(item.phone_ids) for item in self.statistics])

    def build_features(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the (phones, 15) output of `build_gop_features`, and the `phone_norms` that it was built with."""
        log_posteriors = np.concatenate([item.compute_measure("log-posterior") for item in self.statistics])
        durations = np.concatenate([item.durations for item in self.statistics])
        is_correct = self.scores >= MIN_CORRECT_SCORE
        is_learner = self.repeat_per_phone([not example.audio.is_native for example in self.examples])
        phone_norms = np.column_stack(
            [
                self._compute_phone_means(log_posteriors, is_correct),
                self._compute_phone_means(np.log(durations), is_correct),
                self._compute_phone_means(self.scores, is_learner),
            ]
        )
        return np.concatenate(
            [build_gop_features(item, phone_norms) for item in self.statistics]
        ), phone_norms

    def _compute_phone_means(self, values: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Return (39,) per-phone means of `values[mask]`, shrunk towards their global mean."""
        sums = np.bincount(self.phone_ids[mask], values[mask], len(PHONES))
        counts = np.bincount(self.phone_ids[mask], minlength=len(PHONES))
        return np.asarray((sums + _PRIOR_COUNT * values[mask].mean()) / (counts + _PRIOR_COUNT))


def fit_gop_thresholds(job: TrainingJob) -> dict[str, dict[str, float]]:
    """Return {measure: {phone: threshold}}."""
    dataset = _PhoneDataset.from_job(job)
    is_correct = dataset.scores >= MIN_CORRECT_SCORE

    def fit_threshold(values: np.ndarray, phone_id: int) -> float:
        prior_values = np.quantile(values[is_correct], (np.arange(_PRIOR_COUNT) + 0.5) / _PRIOR_COUNT)
        phone_values = values[is_correct & (dataset.phone_ids == phone_id)]
        return round(
            float(np.quantile(np.concatenate([phone_values, prior_values]), _FALSE_POSITIVE_RATE)), 2
        )

    thresholds: dict[str, dict[str, float]] = {}
    for measure in GOP_MEASURES:
        values = np.concatenate([item.compute_measure(measure) for item in dataset.statistics])
        thresholds[measure] = {
            phone: fit_threshold(values, phone_id) for phone_id, phone in enumerate(PHONES)
        }
    return thresholds


def train_score_regressor(job: TrainingJob, output_path: Path) -> None:
    """Fit a regressor from each phone's features to its score and to its word's score."""
    dataset = _PhoneDataset.from_job(job)
    features, phone_norms = dataset.build_features()
    word_scores = [
        100.0 if example.audio.is_native else example.audio.utterance.words[word_index].accuracy
        for example in dataset.examples
        for word_index, word in enumerate(example.reading.alignment.words)
        for _ in word.phones
    ]
    targets = np.column_stack([dataset.scores, word_scores])
    fit_least_squares_svm(features, targets, gamma=0.02, vector_count=300).save(
        output_path, typical=phone_norms
    )


def train_grade_svm(job: TrainingJob, output_path: Path) -> None:
    dataset = _PhoneDataset.from_job(job)
    features, phone_norms = dataset.build_features()
    labels = np.array([GRADES.index(get_grade_for_score(score)) for score in dataset.scores])
    classes = np.unique(labels)
    if len(classes) < 2:
        raise SaywellError(
            f"training requires at least two grades, but every phone is '{GRADES[classes[0]]}'"
        )
    # About 90% of phones are correct. Oversampling the rare grades stops the SVM from ignoring them.
    sampling_weights = np.bincount(labels)[labels] ** -0.45
    rows = np.random.default_rng(0).choice(
        len(labels), min(len(labels), 7000), replace=False, p=sampling_weights / sampling_weights.sum()
    )
    speakers = dataset.repeat_per_phone([example.speaker for example in dataset.examples])[rows]
    grid = {"C": [0.1, 1, 10], "gamma": [0.001, 0.01, 0.1, 1]}
    estimator = tune_hyperparameters(
        SVC(gamma=0.01), grid, features[rows], labels[rows], speakers, scoring="f1_macro", max_rows=2000
    )
    class_pairs = np.array(list(combinations(classes, 2)))
    fit_svm(estimator, features[rows], labels[rows]).save(
        output_path, typical=phone_norms, contests=class_pairs
    )
