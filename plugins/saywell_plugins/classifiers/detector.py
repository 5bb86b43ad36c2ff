"""`detector`: mispronunciation detection and diagnosis for each phone."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, override

import numpy as np
from onnxruntime import InferenceSession

from saywell.components import Classifier
from saywell.engine.registry import wrap_plugin_errors
from saywell.reading import Reading, Verdict
from saywell.results import PhoneError
from saywell.text.phones import CONFUSIONS, PHONES, SILENCE
from saywell_plugins.models.onnx_runtime import create_session
from saywell_plugins.phone_features.connected_speech import find_allowed_substitutions
from saywell_plugins.phone_features.phrase_features import (
    PEAK_COLUMNS,
    PhraseFeatures,
    compute_reading_features,
)
from saywell_plugins.phone_features.phrase_scores import DetectorLogits, PhraseScores
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The probability, among classes other than the expected phone, required to report a substitution or omission.
_MIN_CLASS_PROBABILITY = 0.4
#: The log-scaled peak posterior required to name a substitute; about 10% as a probability.
_MIN_SUBSTITUTE_PEAK = 0.67


class DetectorThresholds(NamedTuple):
    """Decision thresholds in log odds. The field names are the keys of `thresholds.json`."""

    #: On the error logit, for each of `PHONES`.
    native: list[float]
    #: On `PhraseFeatures.stress_margins`.
    stress: float


def build_detector_input(features: PhraseFeatures, scores: PhraseScores) -> np.ndarray:
    """Return `features.measures` with the rater's phone, word and phrase accuracy: (phones, columns + 3).

    The rater predicts what experts would tolerate from this speaker, but misses isolated errors.
    """
    phrase_accuracy = np.broadcast_to(scores.per_phrase[1], (len(features.phones), 1))
    return np.concatenate([features.measures, scores.per_phone[:, :2], phrase_accuracy], axis=1)


class MispronunciationDetector(Classifier):
    needs = ("posteriors", "whisper", "rater")
    packaged_weights = WEIGHTS_DIRECTORY / "detector"
    #: The ensemble members to average. Training selects the one that has not heard a speaker.
    members = slice(None)

    @override
    def classify(self, reading: Reading) -> list[Verdict]:
        phrases = zip(
            reading.shared(compute_reading_features), reading.shared(self.compute_logits), strict=True
        )
        verdicts = (
            verdict for features, logits in phrases for verdict in self._classify_phrase(features, *logits)
        )
        allowed_substitutions = find_allowed_substitutions(reading.alignment.spoken)
        return [
            Verdict(confidence=0) if verdict.heard in allowed else verdict
            for verdict, allowed in zip(verdicts, allowed_substitutions, strict=True)
        ]

    def compute_logits(self, reading: Reading) -> list[DetectorLogits]:
        """Return the network's output for each phrase. `verifier` shares it through `Reading.shared`."""
        with wrap_plugin_errors("rater"):
            phrase_scores = reading.shared(self.peer("rater").score_phrases)
        logits = []
        for features, scores in zip(reading.shared(compute_reading_features), phrase_scores, strict=True):
            inputs = {"phones": features.phones, "measures": build_detector_input(features, scores)}
            outputs = self._session.run(None, inputs)
            logits.append(DetectorLogits(*(output[self.members].mean(axis=0) for output in outputs)))
        return logits

    def _classify_phrase(
        self, features: PhraseFeatures, error_logits: np.ndarray, class_logits: np.ndarray
    ) -> Iterator[Verdict]:
        error_probabilities = (1 / (1 + np.exp(-error_logits.clip(-20, 20)))).tolist()
        is_flagged = error_logits >= np.take(self._thresholds.native, features.phones)
        for index, probability in enumerate(error_probabilities):
            unstressed = True if features.stress_margins[index] > self._thresholds.stress else None
            if not is_flagged[index]:
                yield Verdict(confidence=probability, unstressed=unstressed)
                continue
            error, substitute = _diagnose_error(features, index, class_logits[index])
            # A field that is set, even to None, replaces the value from an earlier classifier.
            if substitute:
                yield Verdict(error=error, heard=substitute, confidence=probability, unstressed=unstressed)
            else:
                yield Verdict(error=error, confidence=probability, unstressed=unstressed)

    @cached_property
    def _session(self) -> InferenceSession:
        return create_session(self.weights / "model.onnx")

    @cached_property
    def _thresholds(self) -> DetectorThresholds:
        values = json.loads((self.weights / "thresholds.json").read_bytes())
        return DetectorThresholds(values["native"], values["stress"])

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.neural.detector import train_detector

        train_detector(job)


def _diagnose_error(
    features: PhraseFeatures, index: int, class_logits: np.ndarray
) -> tuple[PhoneError, str | None]:
    """Return the error type of flagged phone `index` and any substitute, from its `class_logits` (40,)."""
    likelihoods = np.exp(class_logits - class_logits.max())
    likelihoods[features.phones[index]] = 0
    best_class = int(likelihoods.argmax())
    is_confident = likelihoods[best_class] > _MIN_CLASS_PROBABILITY * likelihoods.sum()
    if is_confident and (best_class == SILENCE or _is_neighbour_frame(features, index, PHONES[best_class])):
        return "omitted", None
    if is_confident and features.measures[index, PEAK_COLUMNS][best_class] > _MIN_SUBSTITUTE_PEAK:
        return "substituted", PHONES[best_class]
    return "distorted", None


def _is_neighbour_frame(features: PhraseFeatures, index: int, recognised: str) -> bool:
    """Detect an omitted phone that was aligned to one frame of its neighbour, such as the K-like release of "bug"."""
    expected = PHONES[features.phones[index]]
    neighbours = {PHONES[phone] for phone in features.phones[max(index - 1, 0) : index + 2]} - {expected}
    resembles_neighbour = any(recognised in (phone, *CONFUSIONS[phone]) for phone in neighbours)
    return (
        features.frame_counts[index] == 1 and resembles_neighbour and recognised not in CONFUSIONS[expected]
    )
