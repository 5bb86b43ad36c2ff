"""`gop`: flags a phone whose goodness of pronunciation is below a per-phone threshold."""

import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, override

from saywell.components import Classifier, Options
from saywell.reading import Reading, Verdict
from saywell.text.phones import PHONES, SILENCE, VOWELS
from saywell_plugins.phone_features.gop import GopMeasure, compute_gop_statistics
from saywell_plugins.weights import WEIGHTS_DIRECTORY

if TYPE_CHECKING:
    from saywell.engine.training import TrainingJob

#: The minimum conditional probability at which a substitute is reported as `heard`.
_MIN_SUBSTITUTE_PROBABILITY = 0.6
#: Forced alignment gives a deleted phone its minimum duration, which is below this.
_MAX_DELETION_SECONDS = 0.045


class GopOptions(Options):
    measure: GopMeasure = "weighted-gop"


class GopClassifier(Classifier):
    needs = ("gmm",)
    options_type = GopOptions
    options: GopOptions
    packaged_weights = WEIGHTS_DIRECTORY / "gop"

    @override
    def classify(self, reading: Reading) -> Sequence[Verdict]:
        statistics = reading.shared(compute_gop_statistics)
        scores = statistics.compute_measure(self.options.measure)
        substitute_ids, probabilities = statistics.predict_substitutes()
        verdicts = [Verdict()] * len(scores)
        for index, phone in enumerate(reading.alignment.phones):
            deficit = self._thresholds[phone.phone] - float(scores[index])
            if deficit <= 0:
                continue
            substitute_id, confidence = substitute_ids[index], 1 / (1 + math.exp(-deficit))
            is_silence = substitute_id == SILENCE
            is_same_class = not is_silence and (PHONES[substitute_id] in VOWELS) == (phone.phone in VOWELS)
            is_confident = probabilities[index] >= _MIN_SUBSTITUTE_PROBABILITY
            is_short = phone.end - phone.start < _MAX_DELETION_SECONDS
            if is_same_class and is_confident:
                verdicts[index] = Verdict(
                    error="substituted", heard=PHONES[substitute_id], confidence=confidence
                )
            elif (is_silence and is_confident) or (not is_same_class and is_short):
                verdicts[index] = Verdict(error="omitted", heard=None, confidence=confidence)
            else:
                verdicts[index] = Verdict(error="distorted", heard=None, confidence=confidence)
        return verdicts

    @cached_property
    def _thresholds(self) -> dict[str, float]:
        return dict(json.loads((self.weights / "thresholds.json").read_bytes())[self.options.measure])

    @override
    def train(self, job: TrainingJob) -> None:
        from saywell_plugins.training.classic.phone_models import fit_gop_thresholds

        (job.output / "thresholds.json").write_text(json.dumps(fit_gop_thresholds(job)), encoding="utf-8")
