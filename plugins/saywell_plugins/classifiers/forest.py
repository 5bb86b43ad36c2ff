"""`forest`: diagnoses a flagged vowel as too high, too low or too short, and reports its formants."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, override

import numpy as np
from pydantic import Field

from saywell.components import Classifier, Options
from saywell.reading import AlignedPhone, Reading, Verdict
from saywell.results import Diagnosis
from saywell.text.phones import INDEX, VOWELS
from saywell_plugins.models.forest import RandomForest
from saywell_plugins.models.projection import apply_layers
from saywell_plugins.phone_features.vowel_space import DIAGNOSES, VOWEL_NEIGHBOURS, is_consistent_diagnosis
from saywell_plugins.phone_features.vowels import (
    MFCC_AND_DURATION_COLUMNS,
    compute_tandem_features,
    estimate_vowel_formants,
    find_contrastive_vowels,
)
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The probability that a diagnosis needs, with and without a `heard` phone that corroborates it.
_MIN_CORROBORATED_PROBABILITY, _MIN_UNCORROBORATED_PROBABILITY = 0.25, 0.6
#: (vowels, diagnoses): the index of the vowel that each diagnosis produces, or the target's if it does not apply.
_NEIGHBOUR_IDS = np.array(
    [
        [INDEX[VOWEL_NEIGHBOURS.get(vowel, {}).get(diagnosis, vowel)] for diagnosis in DIAGNOSES]
        for vowel in sorted(VOWELS, key=INDEX.__getitem__)
    ]
)


@dataclass(frozen=True)
class VowelEncoder:
    """Converts the output of `compute_tandem_features` and the target vowel into the forest's inputs."""

    #: Both (features,), for min-max scaling.
    feature_min: np.ndarray
    feature_max: np.ndarray
    #: A small network from the scaled features to one logit for each vowel.
    layers: Sequence[np.ndarray]

    def encode_vowels(self, features: np.ndarray, target_ids: np.ndarray) -> np.ndarray:
        """Return (rows, 49): the scaled MFCCs and durations, the target, and seven logit margins.

        Trees split on one axis at a time, so the margins give them the direction from the target to each neighbour:
        each neighbour's logit over the target's, the same over its best alternative, and the largest margin.
        """
        scaled = (features - self.feature_min) / (self.feature_max - self.feature_min)
        logits, neighbour_ids = apply_layers(scaled, self.layers), _NEIGHBOUR_IDS[target_ids]
        target_logits = np.take_along_axis(logits, target_ids[:, None], 1)
        neighbour_logits = np.take_along_axis(logits, neighbour_ids, 1)
        margins = np.where(neighbour_ids == target_ids[:, None], -30, neighbour_logits - target_logits)
        max_margins = np.maximum(margins.max(axis=1, keepdims=True), 0)
        best_alternatives = np.maximum(np.maximum(margins[:, [1, 2, 0]], margins[:, [2, 0, 1]]), 0)
        return np.column_stack(
            [
                scaled[:, MFCC_AND_DURATION_COLUMNS],
                target_ids,
                margins,
                margins - best_alternatives,
                max_margins,
            ]
        ).astype(np.float32)


class ForestOptions(Options):
    #: Both apply to training only.
    trees: int = Field(40, ge=1)
    criterion: Literal["gini", "entropy"] = "entropy"


class VowelForestClassifier(Classifier):
    needs = ("mfcc-normalised", "pitch")
    options_type = ForestOptions
    options: ForestOptions
    packaged_weights = WEIGHTS_DIRECTORY / "forest"

    @override
    def classify(self, reading: Reading) -> Sequence[Verdict]:
        phones = reading.alignment.phones
        verdicts = [Verdict()] * len(phones)
        flagged_indices = [
            index
            for index, verdict in enumerate(reading.verdicts)
            if verdict.error in ("substituted", "distorted") and phones[index].phone in VOWEL_NEIGHBOURS
        ]
        if not flagged_indices:
            return verdicts
        features = np.array([self.compute_features(reading, phones[index]) for index in flagged_indices])
        target_ids = np.array([INDEX[phones[index].phone] for index in flagged_indices])
        contrastive_indices = set(find_contrastive_vowels(reading))
        predictions = self.predict_probabilities(features, target_ids)
        for index, probabilities in zip(flagged_indices, predictions, strict=True):
            previous = reading.verdicts[index]
            heard = previous.heard if previous.error == "substituted" else None
            is_diagnosable = heard or index in contrastive_indices
            f1, f2, _ = estimate_vowel_formants(reading.recording, phones[index]).round().tolist()
            verdicts[index] = Verdict(
                diagnosis=select_diagnosis(probabilities, phones[index].phone, heard)
                if is_diagnosable
                else None,
                formants=(f1, f2) if 0 < f1 < 1400 and f1 < f2 < 3800 else None,
            )
        return verdicts

    def compute_features(self, reading: Reading, vowel: AlignedPhone) -> np.ndarray:
        return compute_tandem_features(reading, vowel, self._projection)

    def predict_probabilities(self, features: np.ndarray, target_ids: np.ndarray) -> np.ndarray:
        """Return (rows, 4): the probability of a correct vowel, then of each of `DIAGNOSES`."""
        return self._forest.predict_probabilities(self._encoder.encode_vowels(features, target_ids))

    @cached_property
    def _projection(self) -> list[np.ndarray]:
        return [layer.astype(np.float32) for layer in _load_arrays(self.weights / "projection.npz")]

    @cached_property
    def _encoder(self) -> VowelEncoder:
        feature_min, feature_max, *layers = _load_arrays(self.weights / "inputs.npz")
        return VowelEncoder(feature_min, feature_max, layers)

    @cached_property
    def _forest(self) -> RandomForest:
        return RandomForest.load(self.weights / "trees.npz")

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.forest import train_vowel_forest

        projection, encoder, forest = train_vowel_forest(job, self.options)
        # The projection is copied from `gmm`, so that retraining `gmm` does not invalidate the forest.
        np.savez(job.output / "projection.npz", *(layer.astype(np.float16) for layer in projection))
        np.savez(job.output / "inputs.npz", encoder.feature_min, encoder.feature_max, *encoder.layers)
        forest.save(job.output / "trees.npz")


def select_diagnosis(probabilities: np.ndarray, target: str, heard: str | None) -> Diagnosis | None:
    """Return the most probable diagnosis that is consistent with `heard`, or None if it is below the threshold."""
    candidates = [
        (probability, diagnosis)
        for probability, diagnosis in zip(probabilities[1:], DIAGNOSES, strict=True)
        if is_consistent_diagnosis(diagnosis, target, heard)
    ]
    probability, diagnosis = max(candidates, default=(0, None))
    threshold = _MIN_CORROBORATED_PROBABILITY if heard else _MIN_UNCORROBORATED_PROBABILITY
    return diagnosis if probability >= threshold else None


def _load_arrays(path: Path) -> list[np.ndarray]:
    with np.load(path) as arrays:
        return list(arrays.values())
