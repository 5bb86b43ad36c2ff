"""`svm`: grades each phone as correct, close, deviation or error, with a one-vs-one SVM on GOP features."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, get_args, override

import numpy as np

from saywell.components import Classifier
from saywell.reading import Reading, Verdict
from saywell.results import Grade
from saywell_plugins.models.svm import RbfSvm, vote_one_vs_one
from saywell_plugins.phone_features.gop import build_gop_features, compute_gop_statistics
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The SVM's classes, best first, so a tied vote gives the better grade.
GRADES: tuple[Grade, ...] = get_args(Grade)
_GRADE_VERDICTS = [Verdict(grade=grade) for grade in GRADES]


class GradeSvmClassifier(Classifier):
    needs = ("gmm",)
    packaged_weights = WEIGHTS_DIRECTORY / "svm"

    @override
    def classify(self, reading: Reading) -> Sequence[Verdict]:
        svm, arrays = self._model
        phone_norms, class_pairs = arrays["typical"], arrays["contests"]
        features = build_gop_features(reading.shared(compute_gop_statistics), phone_norms)
        grade_indices = vote_one_vs_one(svm.compute_decision_values(features), class_pairs, len(GRADES))
        return [_GRADE_VERDICTS[index] for index in grade_indices]

    @cached_property
    def _model(self) -> tuple[RbfSvm, dict[str, np.ndarray]]:
        return RbfSvm.load(self.weights / "grades.npz")

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.phone_models import train_grade_svm

        train_grade_svm(job, job.output / "grades.npz")
