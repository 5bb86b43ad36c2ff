"""`vowel-svm`: detects substitutions between long vowels and their short counterparts."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, override

import numpy as np

from saywell.components import Classifier
from saywell.reading import Reading, Verdict
from saywell_plugins.models.svm import RbfSvm
from saywell_plugins.phone_features.vowels import compute_phonetic_features, find_contrastive_vowels
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: (long, short). Each pair has one SVM, whose decision value is positive for the long vowel.
#: AA and AH are excluded: they overlap too much even for learners with full scores.
VOWEL_PAIRS = (("IY", "IH"), ("UW", "UH"), ("EY", "EH"))
_PAIR_BY_VOWEL = {vowel: pair for pair in VOWEL_PAIRS for vowel in pair}


def get_pair_model_path(directory: Path, pair: tuple[str, str]) -> Path:
    return directory / f"{'-'.join(pair)}.npz"


class VowelSvmClassifier(Classifier):
    needs = ("mfcc-normalised", "pitch")
    packaged_weights = WEIGHTS_DIRECTORY / "vowel-svm"

    @override
    def classify(self, reading: Reading) -> Sequence[Verdict]:
        phones = reading.alignment.phones
        verdicts = [Verdict()] * len(phones)
        for index in find_contrastive_vowels(reading):
            pair = _PAIR_BY_VOWEL.get(phones[index].phone)
            if not pair or pair not in self.models or reading.verdicts[index].error:
                continue
            svm, arrays = self.models[pair]
            expected_index = pair.index(phones[index].phone)
            features = compute_phonetic_features(reading, phones[index])
            margin = svm.compute_decision_values(features[None])[0, 0] * (-1) ** expected_index
            if (deficit := arrays["thresholds"][expected_index] - margin) > 0:
                confidence = 1 / (1 + math.exp(-3 * deficit))
                verdicts[index] = Verdict(
                    error="substituted", heard=pair[1 - expected_index], confidence=confidence
                )
        return verdicts

    @cached_property
    def models(self) -> dict[tuple[str, str], tuple[RbfSvm, dict[str, np.ndarray]]]:
        """By vowel pair. A pair with too few training examples has no model, and is not classified."""
        paths = {pair: get_pair_model_path(self.weights, pair) for pair in VOWEL_PAIRS}
        return {pair: RbfSvm.load(path) for pair, path in paths.items() if path.exists()}

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.vowels import train_vowel_svms

        train_vowel_svms(job)
