"""Trains the phone recogniser, with a CTC loss and a frame classification loss."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from saywell.engine.training import TrainingJob
from saywell.text.phones import SILENCE
from saywell_plugins.models.phone_recognizer import CTC_COLUMNS, FRAME_COLUMNS
from saywell_plugins.training.detection.recognizer_data import RecognizerExample, build_recognizer_examples
from saywell_plugins.training.detection.recognizer_network import RecognizerNetwork
from saywell_plugins.training.torch_utils import export_onnx, fit_model, save_int8

#: Eleven hours, which take 2.7 GB of memory.
_FRAME_COUNT = 2_000_000
_STEP_COUNT, _BATCH_FRAMES = 7000, 2000
_FRAME_LOSS_WEIGHT = 0.3
_PADDING_LABEL = -100


def train_recognizer(job: TrainingJob) -> None:
    fit_recognizer(build_recognizer_examples(job, _FRAME_COUNT), job.output, step_count=_STEP_COUNT)


def fit_recognizer(examples: Sequence[RecognizerExample], output_directory: Path, *, step_count: int) -> None:
    torch.manual_seed(0)
    batches = _sample_batches(examples, np.random.default_rng(0))
    sample = torch.from_numpy(
        np.concatenate([example.features for _ in range(15) for example in next(batches)])
    ).float()
    model = RecognizerNetwork(sample)
    fit_model(
        model,
        lambda: _compute_loss(model, next(batches)),
        step_count=step_count,
        learning_rate=2.5e-3,
        weight_decay=0.1,
        description="Phone recogniser",
    )
    save_int8(
        export_onnx(model, {"features": sample[None, :32]}, {"features": [1]}),
        output_directory / "model.onnx",
    )


def _sample_batches(
    examples: Sequence[RecognizerExample], rng: np.random.Generator
) -> Iterator[list[RecognizerExample]]:
    """Yield batches of about `_BATCH_FRAMES` frames, each of examples of similar length, for ever."""
    lengths = np.array([len(example.frame_labels) for example in examples])
    while True:
        order = np.argsort(lengths * rng.uniform(0.97, 1.03, len(lengths)))
        batches = np.split(order, np.flatnonzero(np.diff(lengths[order].cumsum() // _BATCH_FRAMES)) + 1)
        for batch_index in rng.permutation(len(batches)):
            yield [examples[index] for index in batches[batch_index]]


def _compute_loss(model: RecognizerNetwork, batch: Sequence[RecognizerExample]) -> Tensor:
    lengths = [len(example.frame_labels) for example in batch]
    frames = np.arange(max(lengths))
    features = np.stack([example.features.take(frames, axis=0, mode="clip") for example in batch])
    frame_labels = np.full(features.shape[:2], _PADDING_LABEL)
    for row, example in zip(frame_labels, batch, strict=True):
        row[: len(example.frame_labels)] = example.frame_labels
    logits = model(torch.from_numpy(features).float())
    ctc_loss = functional.ctc_loss(
        logits[..., CTC_COLUMNS].log_softmax(dim=2).transpose(0, 1),
        torch.from_numpy(np.concatenate([example.phones for example in batch])),
        lengths,
        [len(example.phones) for example in batch],
        blank=SILENCE,
        reduction="sum",
        zero_infinity=True,
    )
    frame_loss = functional.cross_entropy(
        logits[..., FRAME_COLUMNS].flatten(0, 1),
        torch.from_numpy(frame_labels).flatten(),
        ignore_index=_PADDING_LABEL,
        reduction="sum",
    )
    return (ctc_loss + _FRAME_LOSS_WEIGHT * frame_loss) * 4 / _BATCH_FRAMES
