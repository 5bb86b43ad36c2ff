"""Training of the `rater` scorer: regression to expert scores, with one `RaterPair` per speaker fold."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from saywell.engine.training import TrainingJob
from saywell.utils.statistics import compute_pearson
from saywell_plugins.scorers.rater import INPUT_NAMES
from saywell_plugins.training.neural.dataset import TrainingDataset
from saywell_plugins.training.neural.examples import assign_example_folds
from saywell_plugins.training.neural.phrase_examples import PhraseExample, PhraseExampleBuilder
from saywell_plugins.training.neural.rater_network import (
    DetailEncoder,
    RaterNetwork,
    RaterPair,
    SummaryEncoder,
)
from saywell_plugins.training.torch_utils import Ensemble, export_onnx, fit_model, save_float16, train_folds

#: The detector is trained with the same folds.
FOLD_COUNT = 4
_STEP_COUNT, _BATCH_SIZE = 1100, 32
#: The fraction of sampled examples that is of each kind.
_KIND_PROPORTIONS = {"learner": 0.75, "native": 0.19, "synthetic": 0.06}


def train_rater(job: TrainingJob) -> None:
    """Write `model.onnx` to `job.output`."""
    dataset = TrainingDataset(job)
    pairs = [
        (example, posteriors)
        for example, posteriors in dataset.compute_held_out_posteriors()
        if not example.has_mispronunciations
    ]
    builders = (
        PhraseExampleBuilder(dataset, example, posteriors, use_plain_text=index % 2 == 1)
        for index, (example, posteriors) in enumerate(tqdm(pairs, "Aligning"))
    )
    fit_rater([phrase for builder in builders for phrase in builder.build_unchanged()], job.output)


def fit_rater(examples: Sequence[PhraseExample], output_directory: Path) -> None:
    """Write the ensemble to `output_directory`, and print its out-of-fold correlations with learners' scores."""
    folds = assign_example_folds([example.source for example in examples], FOLD_COUNT)
    # Out-of-fold results, with (predicted, expected) on the last axis.
    phone_results, word_results, utterance_results = [], [], []

    def train_member(held_out_fold: int) -> RaterPair:
        training_set = [
            example for example, fold in zip(examples, folds, strict=True) if fold != held_out_fold
        ]
        member = RaterPair(
            _fit_network(training_set, use_detail_encoder=False, run_name=f"rater {held_out_fold + 1}a"),
            _fit_network(training_set, use_detail_encoder=True, run_name=f"rater {held_out_fold + 1}b"),
        )
        for example, fold in zip(examples, folds, strict=True):
            if fold == held_out_fold and example.source.kind == "learner":
                *inputs, targets = _collate_examples([example], [slice(None)])
                with torch.no_grad():
                    per_phone, per_phrase = member(*inputs)
                results = torch.stack([per_phone[0], targets[0]], dim=2).numpy()
                phone_results.append(results[~np.isnan(results[:, 0, 1]), 0])
                word_results.append(results[np.unique(example.features.words, return_index=True)[1], 1:])
                utterance_results.append(np.stack([per_phrase[0].numpy(), example.utterance_scores], axis=1))
        return member

    ensemble = Ensemble(train_folds(train_member, FOLD_COUNT))
    example_inputs = dict(zip(INPUT_NAMES, _collate_examples(examples[:1], [slice(None)]), strict=False))
    exported = export_onnx(ensemble, example_inputs, dict.fromkeys(example_inputs, (1,)))
    save_float16(exported, output_directory / "model.onnx")
    metric_names = ("phone", "word", "stress", "overall", "accuracy", "fluency", "prosody")
    metric_results = [
        np.concatenate(phone_results),
        *np.concatenate(word_results).swapaxes(0, 1),
        *np.array(utterance_results).swapaxes(0, 1),
    ]
    correlations = ", ".join(
        f"{name} {compute_pearson(results):.3f}"
        for name, results in zip(metric_names, metric_results, strict=True)
    )
    print(f"Held-out learners, mostly in added noise and echo. Pearson: {correlations}.")


def _fit_network(
    examples: Sequence[PhraseExample], *, use_detail_encoder: bool, run_name: str
) -> RaterNetwork:
    """Train one network. `run_name` labels the progress bar and seeds the sampling."""
    rng = np.random.default_rng(list(run_name.encode()))
    phone_counts = np.array([len(example.scores) for example in examples])
    kinds = np.array([example.source.kind for example in examples])
    weights = sum(
        (kinds == kind) * proportion / max((kinds == kind).sum(), 1)
        for kind, proportion in _KIND_PROPORTIONS.items()
    )
    indices = rng.choice(len(examples), _STEP_COUNT * _BATCH_SIZE, p=weights / np.sum(weights))
    # Bucketing by length avoids padding: each batch is cropped, by a phone or two, to its shortest phrase.
    indices = indices[np.argsort(phone_counts[indices] + rng.uniform(0, 2, len(indices)))]
    batches = iter(rng.permutation(indices.reshape(_STEP_COUNT, _BATCH_SIZE)))
    sample = [examples[index].features for index in indices[:: len(indices) // 1500]]
    phones, _, measures, states = (
        torch.from_numpy(np.concatenate([getattr(features, name) for features in sample]))
        for name in INPUT_NAMES
    )
    model = RaterNetwork(
        DetailEncoder(phones, measures, states.float()) if use_detail_encoder else SummaryEncoder(measures)
    )

    def compute_batch_loss() -> Tensor:
        batch_indices = next(batches)
        batch = [examples[index] for index in batch_indices]
        length = phone_counts[batch_indices].min()
        phrase_targets = torch.from_numpy(np.stack([example.utterance_scores for example in batch]))
        # The learner corpus has no single words, so short crops keep short length from predicting a native speaker.
        is_short_crop = length > 8 and rng.random() < 0.12
        length = rng.integers(2, 8) if is_short_crop else length
        spans = [
            slice(start, start + length) for start in rng.integers(phone_counts[batch_indices] - length + 1)
        ]
        *inputs, targets = _collate_examples(batch, spans)
        if is_short_crop:
            phrase_targets[:, :2] = (phrase_targets[:, :2] + targets[..., 1].mean(dim=1, keepdim=True)) / 2
        per_phone, per_phrase = model(*inputs)
        targets = _fill_missing_targets(targets, per_phone)
        cross_entropy = functional.binary_cross_entropy(per_phone, targets, reduction="none")
        squared_error = (per_phone - targets).square()
        phone_loss = squared_error @ torch.tensor([15.0, 7, 80]) + cross_entropy @ torch.tensor([3.5, 1.6, 4])
        phrase_loss = (per_phrase - _fill_missing_targets(phrase_targets, per_phrase)).square().sum(dim=1)
        return phone_loss.mean() + 10 * phrase_loss.mean()

    fit_model(
        model,
        compute_batch_loss,
        step_count=_STEP_COUNT,
        learning_rate=3e-3,
        weight_decay=0.2,
        description=run_name,
    )
    return model


def _collate_examples(examples: Sequence[PhraseExample], spans: Sequence[slice]) -> list[Tensor]:
    """Stack the equal-length phone `spans` of `examples` into the tensors of `INPUT_NAMES`, then the target scores."""
    rows = [
        [*(getattr(example.features, name)[span] for name in INPUT_NAMES), example.scores[span]]
        for example, span in zip(examples, spans, strict=True)
    ]
    tensors = [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]
    return [tensor.float() if tensor.is_floating_point() else tensor for tensor in tensors]


def _fill_missing_targets(targets: Tensor, predictions: Tensor) -> Tensor:
    """Replace NaN `targets` with `predictions`, so that they contribute no gradient."""
    return torch.where(targets.isnan(), predictions.detach(), targets)
