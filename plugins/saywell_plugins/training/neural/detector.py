"""Training of the `detector` classifier: its network ensemble and decision thresholds.

The network classifies one phone at a time, and is given neither the word nor the neighbouring phones' identities.
Otherwise it would learn that injected errors produce non-words, which does not generalise to real errors.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from saywell.engine.training import TrainingJob
from saywell.text.phones import PHONES, SILENCE
from saywell_plugins.classifiers.detector import (
    DetectorThresholds,
    build_detector_input,
)
from saywell_plugins.phone_features.phrase_features import PEAK_COLUMNS
from saywell_plugins.scorers.rater import Rater
from saywell_plugins.training.neural.dataset import TrainingDataset
from saywell_plugins.training.neural.examples import IGNORE_LABEL, assign_example_folds
from saywell_plugins.training.neural.phrase_examples import PhraseExampleBuilder
from saywell_plugins.training.neural.rater import FOLD_COUNT
from saywell_plugins.training.torch_utils import (
    Ensemble,
    Standardise,
    export_onnx,
    fit_model,
    save_float16,
    train_folds,
)

_STEP_COUNT, _BATCH_SIZE = 4000, 384
_HIDDEN_WIDTH = 160
#: Relative sampling weight of errors in the audio. Errors injected in the script are far easier to detect, and
#: would otherwise raise the decision boundary too high.
_SPOKEN_ERROR_WEIGHT = 4
#: False-positive rates allowed on native speech: of phone errors, and of stress errors in polysyllables.
_PHONE_FALSE_POSITIVE_RATE, _STRESS_FALSE_POSITIVE_RATE = 0.008, 0.007
#: The rate allowed for any single phone, noisy channels included. Drill examples bias the network against TH.
_PER_PHONE_FALSE_POSITIVE_RATE = 0.04


class PhoneTable(NamedTuple):
    """The detector's training set, with one row per phone in each array."""

    phones: np.ndarray
    #: From `build_detector_input`.
    measures: np.ndarray
    stress_margins: np.ndarray
    #: Phone scores from 0 to 1; NaN where unknown.
    scores: np.ndarray
    #: As `PhraseExample.spoken_classes`.
    spoken_classes: np.ndarray
    kinds: np.ndarray
    folds: np.ndarray
    #: "unchanged"; "phone_errors" or "word_errors", injected in the script; or "spoken_errors", in the audio.
    conditions: np.ndarray
    #: Whether the recording is a corpus's own, without augmentation.
    is_original: np.ndarray


class DetectorNetwork(nn.Module):
    """A multilayer perceptron whose first layer is modulated by phone identity (FiLM)."""

    def __init__(self, sample_measures: Tensor) -> None:
        """`sample_measures` (phones, columns) provides the standardisation statistics."""
        super().__init__()
        self.projection = nn.Sequential(
            Standardise(sample_measures), nn.Linear(sample_measures.shape[1], _HIDDEN_WIDTH)
        )
        self.shift = nn.Embedding(len(PHONES), _HIDDEN_WIDTH)
        self.gain = nn.Embedding(len(PHONES), _HIDDEN_WIDTH)
        nn.init.normal_(self.shift.weight, std=0.3)
        nn.init.normal_(self.gain.weight, std=0.3)
        self.head = nn.Sequential(
            nn.GELU(), nn.Linear(_HIDDEN_WIDTH, 128), nn.GELU(), nn.Linear(128, SILENCE + 2)
        )

    def forward(self, phones: Tensor, measures: Tensor) -> tuple[Tensor, Tensor]:
        """Return error logits (phones,) and logits of the spoken class (phones, 40)."""
        output = self.head(self.projection(measures) * (1 + self.gain(phones)) + self.shift(phones))
        return output[:, 0], output[:, 1:] + 5 * measures[:, PEAK_COLUMNS]


def train_detector(job: TrainingJob) -> None:
    """Write `model.onnx` and `thresholds.json` to `job.output`."""
    columns = zip(*_generate_phrase_tables(TrainingDataset(job)), strict=True)
    fit_detector(PhoneTable(*map(np.concatenate, columns)), job.output)


def _generate_phrase_tables(dataset: TrainingDataset) -> Iterator[PhoneTable]:
    rater: Rater = dataset.engine.registry.get_component("rater", Rater)
    pairs, rng = dataset.compute_held_out_posteriors(), np.random.default_rng(0)
    original_ids = {id(example) for example in (*dataset.learners, *dataset.natives)}
    folds = assign_example_folds([example for example, _ in pairs], FOLD_COUNT)
    for (example, posteriors), fold in zip(tqdm(pairs, "Injecting errors"), folds, strict=True):
        builder = PhraseExampleBuilder(dataset, example, posteriors, use_plain_text=rng.random() < 0.5)
        if example.has_mispronunciations:
            variants = [("spoken_errors", builder.build_with_spoken_errors())]
        else:
            variants = [
                ("unchanged", builder.build_unchanged()),
                ("word_errors", builder.build_with_word_errors(rng)),
            ]
            for _ in range(1 if example.kind == "learner" else 2):
                variants.append(("phone_errors", builder.build_with_phone_errors(rng)))
        for condition, phrases in variants:
            for phrase in phrases:
                features = replace(phrase.features, states=phrase.features.states.astype(np.float32))
                # Scored by the rater member that was trained without this speaker.
                measures = build_detector_input(features, rater.score_phrase(features, slice(fold, fold + 1)))
                yield PhoneTable(
                    phones=features.phones,
                    measures=measures,
                    stress_margins=features.stress_margins,
                    scores=phrase.scores[:, 0],
                    spoken_classes=phrase.spoken_classes,
                    kinds=np.full(len(measures), example.kind),
                    folds=np.full(len(measures), fold),
                    conditions=np.full(len(measures), condition),
                    is_original=np.full(len(measures), id(example) in original_ids),
                )


def fit_detector(table: PhoneTable, output_directory: Path) -> None:
    """Write the ensemble and its thresholds to `output_directory`, and print out-of-fold detection rates."""
    is_injected = table.spoken_classes != IGNORE_LABEL
    # Soft targets from the experts' 0-2 scale: 1 at a score of 1.1 or less, and 0 at 1.7 or more.
    soft_targets = np.where(is_injected, 1, np.clip((0.85 - np.nan_to_num(table.scores)) / 0.3, 0, 1))
    # Experts often tolerate a learner's single substitution, but not a word with several.
    injected_weights = np.where(table.conditions == "word_errors", 1, 0.25)
    learner_weights = np.where(is_injected, injected_weights, 1.5 * (table.conditions == "unchanged"))
    weights = np.where(table.kinds == "learner", learner_weights, 1.0)
    is_spoken_error = is_injected & (table.conditions == "spoken_errors")
    weights *= np.where(is_spoken_error, _SPOKEN_ERROR_WEIGHT, 1) * ~np.isnan(table.scores)
    phones, measures, spoken_classes, targets = map(
        torch.from_numpy,
        (table.phones, table.measures, table.spoken_classes, soft_targets.astype(np.float32)),
    )
    held_out_logits, held_out_classes = np.empty(len(phones)), np.empty(len(phones), int)

    def train_member(fold: int) -> DetectorNetwork:
        fold_weights = weights * (table.folds != fold)
        rng = np.random.default_rng(fold)
        indices = rng.choice(len(phones), (_STEP_COUNT, _BATCH_SIZE), p=fold_weights / fold_weights.sum())
        batches = iter(indices)
        model = DetectorNetwork(measures[indices[:30].ravel()])

        def compute_batch_loss() -> Tensor:
            batch = next(batches)
            error_logits, class_logits = model(phones[batch], measures[batch])
            summed_class_loss = functional.cross_entropy(
                class_logits, spoken_classes[batch], ignore_index=IGNORE_LABEL, reduction="sum"
            )
            class_loss = summed_class_loss / _BATCH_SIZE
            return functional.binary_cross_entropy_with_logits(error_logits, targets[batch]) + class_loss / 2

        fit_model(
            model,
            compute_batch_loss,
            step_count=_STEP_COUNT,
            learning_rate=3e-3,
            weight_decay=0.1,
            description=f"detector {fold + 1}",
        )
        is_held_out = table.folds == fold
        with torch.no_grad():
            error_logits, class_logits = model(phones[is_held_out], measures[is_held_out])
        held_out_logits[is_held_out] = error_logits.numpy()
        held_out_classes[is_held_out] = class_logits.argmax(dim=1).numpy()
        return model

    example_inputs = {"phones": phones[:9], "measures": measures[:9]}
    ensemble = Ensemble(train_folds(train_member, FOLD_COUNT))
    exported = export_onnx(ensemble, example_inputs, dict.fromkeys(example_inputs, (0,)))
    save_float16(exported, output_directory / "model.onnx")
    _calibrate_thresholds(table, held_out_logits, held_out_classes, output_directory)


def _calibrate_thresholds(
    table: PhoneTable, error_logits: np.ndarray, predicted_classes: np.ndarray, output_directory: Path
) -> None:
    """Write `thresholds.json` from the out-of-fold `error_logits` and `predicted_classes`, each (phones,)."""
    is_unchanged, is_native = table.conditions == "unchanged", table.kinds == "native"
    is_correct_native = is_native & is_unchanged & (table.scores == 1)
    is_clean_native = is_correct_native & table.is_original
    is_clean_learner = table.is_original & is_unchanged & (table.kinds == "learner")

    stress_margins = table.stress_margins[is_clean_native & (table.stress_margins > -20)]
    stress_threshold = _compute_threshold(stress_margins, _STRESS_FALSE_POSITIVE_RATE, minimum=1)
    # A minimum logit of 0 never flags a phone that is more likely correct than wrong.
    base_threshold = _compute_threshold(error_logits[is_clean_native], _PHONE_FALSE_POSITIVE_RATE, minimum=0)
    native_thresholds = [
        _compute_threshold(
            error_logits[is_correct_native & (table.phones == index)],
            _PER_PHONE_FALSE_POSITIVE_RATE,
            minimum=base_threshold,
        )
        for index in range(len(PHONES))
    ]
    thresholds = DetectorThresholds(native_thresholds, stress_threshold)
    (output_directory / "thresholds.json").write_text(json.dumps(thresholds._asdict()), encoding="utf-8")

    is_flagged = error_logits >= np.take(native_thresholds, table.phones)
    is_injected = is_native & table.is_original & (table.spoken_classes != IGNORE_LABEL)
    is_substitution = is_injected & (table.conditions == "phone_errors") & (table.spoken_classes != SILENCE)
    is_word_error = is_injected & (table.conditions == "word_errors")
    diagnosis_accuracy = (predicted_classes == table.spoken_classes)[is_substitution & is_flagged].mean()
    # Recall is of phones that experts scored under 0.5 of 2, and precision against those under 1.5.
    recall = is_flagged[is_clean_learner & (table.scores < 0.25)].mean()
    precision = (table.scores[is_flagged & is_clean_learner & (table.scores >= 0)] < 0.75).mean()
    print(
        f"Held-out natives: flagged {is_flagged[is_substitution].mean():.1%} of single substitutions, "
        f"{is_flagged[is_word_error].mean():.1%} of errors in heavily edited words and "
        f"{is_flagged[is_clean_native].mean():.2%} of correct phones; diagnosis accuracy {diagnosis_accuracy:.1%}.\n"
        f"Held-out learners: recall {recall:.1%}, precision {precision:.1%}."
    )


def _compute_threshold(negative_values: np.ndarray, false_positive_rate: float, *, minimum: float) -> float:
    """Return the value that `false_positive_rate` of `negative_values` exceed, or `minimum` if that is higher."""
    quantile = np.quantile(negative_values, 1 - false_positive_rate) if len(negative_values) else minimum
    return round(float(max(quantile, minimum)), 3)
