"""The frame classifier: a network from encoder states to phone, stress and score logits."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from saywell.text.phones import SILENCE
from saywell_plugins.models.frame_classifier import CLASS_COLUMNS, SCORE_COLUMNS, STRESS_COLUMN
from saywell_plugins.models.whisper import STATE_WIDTH
from saywell_plugins.training.neural.examples import IGNORE_LABEL, UNKNOWN_SPEECH_LABEL, TrainingExample
from saywell_plugins.training.torch_utils import Ensemble, Standardise, export_onnx, fit_model, save_int8

_HIDDEN_WIDTH = 192
_WINDOW_FRAMES, _BATCH_SIZE = 32, 32
#: Relative sampling weight of examples with injected mispronunciations.
_MISPRONUNCIATION_WEIGHT = 1.4


class FrameNetwork(nn.Module):
    """A linear projection, then two residual 3-tap convolutions with dilations 1 and 2."""

    def __init__(self, sample_states: np.ndarray) -> None:
        """`sample_states` (frames, STATE_WIDTH) provides the standardisation statistics."""
        super().__init__()
        self.projection = nn.Sequential(
            Standardise(torch.from_numpy(sample_states), dropout=0.15), nn.Linear(STATE_WIDTH, _HIDDEN_WIDTH)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(_HIDDEN_WIDTH) for _ in range(3))
        self.convolutions = nn.ModuleList(nn.Linear(3 * _HIDDEN_WIDTH, _HIDDEN_WIDTH) for _ in range(2))
        self.output = nn.Linear(_HIDDEN_WIDTH, SCORE_COLUMNS.stop)

    def forward(self, states: Tensor) -> Tensor:
        """Map (batch, frames, STATE_WIDTH) to logits (batch, frames, outputs)."""
        hidden = functional.gelu(self.projection(states))
        for dilation, (norm, convolution) in enumerate(
            zip(self.norms, self.convolutions, strict=False), start=1
        ):
            padded = functional.pad(norm(hidden), (0, 0, dilation, dilation))
            taps = [padded[:, : -2 * dilation], padded[:, dilation:-dilation], padded[:, 2 * dilation :]]
            hidden = hidden + functional.gelu(convolution(torch.cat(taps, dim=2)))
        return self.output(self.norms[-1](hidden))


def _compute_loss(logits: Tensor, labels: Tensor, is_learner: Tensor) -> Tensor:
    """Return the mean loss of `logits` (frames, outputs) against `labels` (frames, 6) from `append_score_labels`."""
    binary_loss = partial(functional.binary_cross_entropy_with_logits, reduction="none")
    phones, stress, intended_phones, phone_scores, *utterance_scores = labels.long().T
    log_probabilities = logits[:, CLASS_COLUMNS].log_softmax(dim=1)
    smoothing = 0.01 * log_probabilities.mean(dim=1)
    phone_loss = -log_probabilities.gather(1, phones.clamp(min=0)[:, None])[:, 0] - smoothing
    any_phone_loss = -log_probabilities[:, :SILENCE].logsumexp(dim=1)
    # A phone's score is an upper bound on the intended phone's probability, but not a lower bound:
    # experts tolerate "sink" for "think", and the classifier must not.
    intended_indices = intended_phones.clamp(min=0)[:, None]
    max_probability = ((phone_scores - 30) / 75).clamp(1e-4)
    probability = log_probabilities.gather(1, intended_indices)[:, 0].exp().clamp(max=1 - 1e-4)
    bound_loss = functional.binary_cross_entropy(
        torch.maximum(probability, max_probability), max_probability, reduction="none"
    )
    score_logits = logits[:, SCORE_COLUMNS]
    score_loss = binary_loss(score_logits.gather(1, intended_indices)[:, 0] + 2, phone_scores / 100)
    score_loss += binary_loss(score_logits[:, -2:] + 1, torch.stack(utterance_scores, dim=1) / 100).mean(
        dim=1
    )
    has_score = intended_phones != IGNORE_LABEL
    return (
        phone_loss * (phones >= 0)
        + (any_phone_loss + bound_loss * has_score) * (phones == UNKNOWN_SPEECH_LABEL)
        + 2 * binary_loss(logits[:, STRESS_COLUMN], stress.float()) * (stress != IGNORE_LABEL)
        + score_loss * (1 + 2 * is_learner) * has_score
    ).mean()


def fit_frame_network(
    examples: Sequence[TrainingExample], *, epoch_count: float, run_name: str
) -> FrameNetwork:
    """Train on random windows of `examples`. `run_name` labels the progress bar and seeds the sampling."""
    rng = np.random.default_rng(list(run_name.encode()))
    examples = [
        example
        for example in examples
        if len(example.encoded.frame_indices) >= _WINDOW_FRAMES
        and (example.labels[:, 0] != IGNORE_LABEL).any()
    ]
    active_labels = [example.labels[example.encoded.frame_indices] for example in examples]
    frame_counts = np.array([len(labels) for labels in active_labels])
    weights = [_MISPRONUNCIATION_WEIGHT if example.intended_text else 1 for example in examples]
    cumulative_weights = np.cumsum(frame_counts * weights)

    def sample_batch(size: int) -> tuple[np.ndarray, ...]:
        """Return (states, labels, is learner) for `size` windows."""
        indices = np.searchsorted(cumulative_weights, rng.uniform(0, cumulative_weights[-1], size))
        starts = rng.integers(frame_counts[indices] - _WINDOW_FRAMES + 1)
        windows = [
            (index, slice(start, start + _WINDOW_FRAMES))
            for index, start in zip(indices, starts, strict=True)
        ]
        return (
            np.stack([examples[index].encoded.states[frames] for index, frames in windows]),
            np.stack([active_labels[index][frames] for index, frames in windows]),
            np.array([examples[index].kind == "learner" for index in indices]),
        )

    model = FrameNetwork(sample_batch(500)[0].reshape(-1, STATE_WIDTH).astype(np.float32))

    def compute_batch_loss() -> Tensor:
        states, labels, is_learner = map(torch.from_numpy, sample_batch(_BATCH_SIZE))
        logits = model(states.float())
        return _compute_loss(
            logits.flatten(0, 1), labels.flatten(0, 1), is_learner.repeat_interleave(_WINDOW_FRAMES)
        )

    step_count = max(round(epoch_count * frame_counts.sum() / (_WINDOW_FRAMES * _BATCH_SIZE)), 50)
    fit_model(
        model,
        compute_batch_loss,
        step_count=step_count,
        learning_rate=2e-3,
        weight_decay=0.1,
        description=run_name,
    )
    return model


def export_frame_networks(members: Sequence[FrameNetwork], path: Path) -> None:
    """Write `members` to `path` as one int8 ONNX ensemble."""
    example_inputs = {"states": torch.zeros(1, _WINDOW_FRAMES, STATE_WIDTH)}
    save_int8(export_onnx(Ensemble(members), example_inputs, {"states": [1]}), path)
