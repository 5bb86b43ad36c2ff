"""`svr`: calibrates accuracy, fluency and prosody with cubics, and fuses them by support vector regression."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import fmean
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Options, Scorer
from saywell.reading import Rating, Reading
from saywell_plugins.models.svm import RbfSvm
from saywell_plugins.scorers.dtw import DtwIntonationScorer
from saywell_plugins.scorers.fluency import FluencyScorer
from saywell_plugins.scorers.gop_score import GopScorer
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The columns of `build_utterance_features` that each aspect uses. Fluency and prosody ignore the phone scores.
ASPECT_COLUMNS = {"accuracy": slice(0, 2), "fluency": slice(2, 8), "prosody": slice(2, 9)}
#: Below this word count, fluency and prosody are interpolated towards 100, and the overall score towards accuracy.
MIN_PHRASE_WORDS = 3
#: In phones per second. Native speakers exceed it, but a higher rate earns no credit.
_MAX_CREDITED_RATE = 11.0
#: The corpus has few fluent but inaccurate speakers, so the regressor would overrate them without this cap.
_MAX_OVERALL_ABOVE_ACCURACY = 10


@dataclass(frozen=True)
class AspectModel:
    """A linear score for each aspect, then a monotonic calibration. The field names are keys of `fusion.npz`."""

    #: (features + 1, 3): the coefficients, with the intercepts in the last row.
    linear: np.ndarray
    #: (3, 2): the range to which each linear score is clipped.
    ranges: np.ndarray
    #: (3, 4): polynomial coefficients in score / 100, from the constant term up.
    cubics: np.ndarray

    def predict_scores(self, features: np.ndarray) -> np.ndarray:
        """Return (..., 3) accuracy, fluency and prosody, from 0 to 100, for (..., features)."""
        raw_scores = (features @ self.linear[:-1] + self.linear[-1]).clip(*self.ranges.T)
        powers = (raw_scores[..., None] / 100) ** np.arange(4)
        return np.asarray((powers * self.cubics).sum(axis=-1).clip(0, 100))


class SvrFusionScorer(Scorer):
    #: Those of the scorers that `build_utterance_features` falls back on.
    needs = (*GopScorer.needs, *FluencyScorer.needs, *DtwIntonationScorer.needs)
    packaged_weights = WEIGHTS_DIRECTORY / "svr"

    @override
    def score(self, reading: Reading) -> Rating:
        regressor, aspect_model = self._models
        aspects = aspect_model.predict_scores(build_utterance_features(reading, reading.rating))
        accuracy = aspects[0]
        phrase_weight = min((len(reading.alignment.spoken) - 1) / (MIN_PHRASE_WORDS - 1), 1)
        max_overall = min(accuracy + _MAX_OVERALL_ABOVE_ACCURACY, 100)
        fused = regressor.compute_decision_values(aspects[None])[0, 0].clip(0, max_overall)
        overall = phrase_weight * fused + (1 - phrase_weight) * accuracy
        fluency, prosody = phrase_weight * aspects[1:] + (1 - phrase_weight) * 100
        return Rating(accuracy=accuracy, fluency=fluency, prosody=prosody, overall=overall)

    @cached_property
    def _models(self) -> tuple[RbfSvm, AspectModel]:
        regressor, arrays = RbfSvm.load(self.weights / "fusion.npz")
        return regressor, AspectModel(**arrays)

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.score_fusion import train_score_fusion

        train_score_fusion(job, job.output / "fusion.npz")


def build_utterance_features(reading: Reading, rating: Rating) -> np.ndarray:
    """Return (9,) features from `rating`. The packaged scorers supply any fields that `rating` lacks."""
    scores = rating if rating.phones else _get_packaged_scorer(GopScorer).score(reading)
    measures = rating.measures or _get_packaged_scorer(FluencyScorer).score(reading).measures
    intonation = rating.intonation or _get_packaged_scorer(DtwIntonationScorer).score(reading).intonation
    assert scores.phones and measures
    return np.array(
        [
            fmean(scores.phones),
            fmean(scores.words or scores.phones),
            math.log(min(max(measures.speech_rate, 0.5), _MAX_CREDITED_RATE)),
            math.log(min(max(measures.articulation_rate, 0.5), _MAX_CREDITED_RATE)),
            measures.phonation_ratio,
            # Pauses per phone: unlike `mean_run`, it does not depend on the length of the text.
            math.sqrt(max(1 / measures.mean_run - 1 / len(scores.phones), 0)),
            min(measures.mean_pause, 1.5),
            math.log(max(measures.word_duration_ratio, 1)),
            intonation.score if intonation else 75,
        ]
    )


@cache
def _get_packaged_scorer(scorer_type: type[Scorer]) -> Scorer:
    return scorer_type(Options())
