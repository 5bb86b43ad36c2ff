"""`calibrator`: corrects the rater's scores with the verifier's evidence, and removes their bias towards speed."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Scorer
from saywell.reading import Rating, Reading
from saywell_plugins.phone_features.calibration_features import CalibrationInput, build_calibration_inputs
from saywell_plugins.phone_features.phrase_edits import score_reading_edits
from saywell_plugins.phone_features.phrase_features import compute_reading_features
from saywell_plugins.phone_features.phrase_scores import scale_stress_scores, to_percentages
from saywell_plugins.phone_features.verification_features import MAX_DRILL_WORDS
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob


#: In a drill, the score that a word loses for each phone whose error probability is 1.
_DRILL_DOUBT_PENALTY = 0.3
#: A longer word, or a numeral such as "5161", is no drill: small doubts would add up to a large penalty.
_MAX_DRILL_PHONES = 10


class ScoreCalibrator(Scorer):
    """Each correction is linear, and is zero for a reading with no sign of error."""

    needs = ("phone-ctc", "posteriors", "whisper", "verifier", "detector", "rater")
    packaged_weights = WEIGHTS_DIRECTORY / "calibrator"

    @override
    def score(self, reading: Reading) -> Rating:
        phrases = self.build_inputs(reading)
        scores = {
            level: np.concatenate(
                [phrase[level].scores + phrase[level].features @ coefficients for phrase in phrases]
            )
            for level, coefficients in self._coefficients.items()
        }
        if len(reading.alignment.spoken) <= MAX_DRILL_WORDS and len(reading.verdicts) <= _MAX_DRILL_PHONES:
            _deduct_doubt(scores, reading)
        phone_counts = [len(phrase["phones"].scores) for phrase in phrases]
        overall, accuracy = to_percentages(
            np.average([scores["overall"], scores["accuracy"]], axis=1, weights=phone_counts)
        )
        return Rating(
            phones=to_percentages(scores["phones"]),
            words=to_percentages(scores["words"]),
            stress=to_percentages(scale_stress_scores(scores["stress"])),
            overall=overall,
            accuracy=accuracy,
        )

    def build_inputs(self, reading: Reading) -> list[dict[str, CalibrationInput]]:
        """Return each phrase's inputs, by level."""
        return [
            build_calibration_inputs(
                edits, verifier_logits, detector_logits, rater_scores, features.stress_margins
            )
            for edits, verifier_logits, detector_logits, rater_scores, features in zip(
                reading.shared(score_reading_edits),
                reading.shared(self.peer("verifier").compute_logits),
                reading.shared(self.peer("detector").compute_logits),
                reading.shared(self.peer("rater").score_phrases),
                reading.shared(compute_reading_features),
                strict=True,
            )
        ]

    @cached_property
    def _coefficients(self) -> dict[str, np.ndarray]:
        values = json.loads((self.weights / "coefficients.json").read_bytes())
        return {level: np.array(coefficients) for level, coefficients in values.items()}

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.detection.calibrator import train_calibrator

        train_calibrator(job)


def _deduct_doubt(scores: dict[str, np.ndarray], reading: Reading) -> None:
    """Lower a drill's `scores` in place by the classifiers' doubt, so that the nearer word of a pair scores higher.

    No expert scores exist for isolated words, so the fitted corrections do not cover them.
    """
    word_lengths = np.array([len(word.phones) for word in reading.alignment.spoken])
    is_known = np.repeat([not word.word.guessed for word in reading.alignment.spoken], word_lengths)
    penalties = _DRILL_DOUBT_PENALTY * is_known * [verdict.confidence or 0 for verdict in reading.verdicts]
    word_penalties = np.add.reduceat(penalties, word_lengths.cumsum() - word_lengths)
    mean_penalty = word_penalties.mean()
    for level, penalty in (
        ("phones", penalties),
        ("words", word_penalties),
        ("overall", mean_penalty),
        ("accuracy", mean_penalty),
    ):
        scores[level] = scores[level].clip(max=1) - penalty
