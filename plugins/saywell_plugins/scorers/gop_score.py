"""`gop-score`: phone and word scores, by kernel regression on goodness of pronunciation features."""

from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Scorer
from saywell.reading import Rating, Reading
from saywell_plugins.models.svm import RbfSvm
from saywell_plugins.phone_features.gop import build_gop_features, compute_gop_statistics
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob


class GopScorer(Scorer):
    needs = ("gmm",)
    packaged_weights = WEIGHTS_DIRECTORY / "gop-score"

    @override
    def score(self, reading: Reading) -> Rating:
        regressor, arrays = self._model
        statistics = reading.shared(compute_gop_statistics)
        features = build_gop_features(statistics, phone_norms=arrays["typical"])
        # The regressor has two outputs for each phone: the phone's score, and an estimate of its word's score.
        phone_scores, word_estimates = regressor.compute_decision_values(features).clip(0, 100).T
        word_scores = np.bincount(statistics.word_indices, word_estimates) / np.bincount(
            statistics.word_indices
        )
        return Rating(phones=phone_scores.tolist(), words=word_scores.tolist())

    @cached_property
    def _model(self) -> tuple[RbfSvm, dict[str, np.ndarray]]:
        return RbfSvm.load(self.weights / "marks.npz")

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.phone_models import train_score_regressor

        train_score_regressor(job, job.output / "marks.npz")
