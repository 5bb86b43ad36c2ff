"""Trains the audio and video LSTM recognisers and the two fusion gates on GRID's speaker s1."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from saywell.corpus.augmentation import add_noise, add_white_noise, generate_coloured_noise, perturb_speed
from saywell.engine import Engine
from saywell.engine.training import TrainingJob
from saywell.errors import SaywellError
from saywell.text.phones import INDEX, SILENCE
from saywell_plugins.training.audiovisual.grid import GridClip, load_clips
from saywell_plugins.training.torch_utils import export_onnx, fit_model, save_float16
from saywell_plugins.vision.lip_geometry import LipTrack
from saywell_plugins.vision.recognisers import (
    HOP_SECONDS,
    AudioStreamSource,
    AudiovisualRecogniser,
    build_audio_features,
    build_gate_features,
    build_video_features,
    compute_frame_times,
)

#: (frames, features) inputs and (frames,) labels.
type _Example = tuple[np.ndarray, np.ndarray]

_HIDDEN_SIZE, _LAYER_COUNT = 64, 2
_BATCH_SIZE, _SEGMENT_FRAMES = 16, 100


class PhoneLstm(nn.Module):
    """Maps (batch, frames, features) to (batch, frames, 40) log posteriors."""

    def __init__(self, examples: Sequence[_Example]) -> None:
        super().__init__()
        feature_std = np.concatenate([features for features, _ in examples[::10]]).std(axis=0)
        self.register_buffer("feature_std", torch.from_numpy(feature_std))
        # A three-frame convolution supplies velocities, so that the LSTM need not learn them.
        self.convolution = nn.Conv1d(len(feature_std), _HIDDEN_SIZE, 3, padding=1)
        self.lstm = nn.LSTM(_HIDDEN_SIZE, _HIDDEN_SIZE, _LAYER_COUNT, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * _HIDDEN_SIZE, SILENCE + 1)

    def forward(self, frames: Tensor) -> Tensor:
        hidden = self.convolution((frames / self.feature_std).transpose(1, 2)).transpose(1, 2)
        return self.output(self.lstm(hidden)[0]).log_softmax(-1)


class FusionGate(nn.Module):
    """Maps (batch, frames, features) to (batch, frames, 2): the audio and video weights, each from 0 to 2."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(feature_count, 12, batch_first=True, bidirectional=True)
        self.output = nn.Linear(24, 2)

    def forward(self, frames: Tensor) -> Tensor:
        return 2 * self.output(self.lstm(frames)[0]).sigmoid()


def train_recognisers(job: TrainingJob) -> None:
    if job.data is None:
        raise SaywellError(
            "training requires the GRID corpus: set --data to the directory that contains grid/"
        )
    torch.set_num_threads(1)  # The networks are too small to benefit from more.
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    training_clips, tuning_clips = (
        load_clips(job.data / "grid", "train"),
        load_clips(job.data / "grid", "tune"),
    )
    audio_examples = _build_audio_examples(training_clips, job.engine, rng)
    _train_phone_lstm(audio_examples, job.output / "audio.onnx", rng, step_count=1800, feature_noise=0.1)
    video_examples = _build_video_examples(training_clips, rng)
    _train_phone_lstm(video_examples, job.output / "video.onnx", rng, step_count=2400, feature_noise=0.5)
    _train_gate(tuning_clips, job.engine, job.output, "lstm", rng, augmentation_count=8)
    _train_gate(tuning_clips, job.engine, job.output, "posteriors", rng, augmentation_count=3)


def _label_frames(clip: GridClip, times: np.ndarray) -> np.ndarray:
    labels = np.full(len(times), SILENCE)
    for phone in clip.phones:
        labels[(phone.start <= times) & (times < phone.end)] = INDEX[phone.phone]
    return labels


def _add_random_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The audio recogniser is trained with noise too; a clean-only baseline would exaggerate the gain from video."""
    draw = rng.random()
    if draw < 0.25:
        return samples
    if draw < 0.4:
        return add_noise(samples, generate_coloured_noise(len(samples), rng), rng.uniform(0, 25))
    return add_white_noise(samples, rng.uniform(-7, 20), rng)


def _build_audio_examples(
    clips: Sequence[GridClip], engine: Engine, rng: np.random.Generator
) -> list[_Example]:
    examples = []
    for clip in tqdm(clips, desc="Adding noise", unit=" clips"):
        for speed_percent in (100, 100, 100, 90, 110, 120):
            samples = _add_random_noise(perturb_speed(clip.samples, speed_percent), rng)
            labels = _label_frames(clip, compute_frame_times(samples) * speed_percent / 100)
            examples.append((build_audio_features(engine.create_recording(samples)), labels))
    return examples


def _build_video_examples(clips: Sequence[GridClip], rng: np.random.Generator) -> list[_Example]:
    examples = []
    for clip in clips:
        for speed in (1, *rng.uniform(0.85, 1.15, 5)):
            times = np.arange(HOP_SECONDS / 2, clip.track.times[-1], HOP_SECONDS * speed)
            track = clip.track if speed == 1 else _perturb_track(clip.track, rng, 0.1)
            examples.append((build_video_features(track, times)[0], _label_frames(clip, times)))
    return examples


def _perturb_track(track: LipTrack, rng: np.random.Generator, sigma: float) -> LipTrack:
    """Simulate another speaker: scale each landmark's x and y displacement by log-normal gains with `sigma`."""
    mean_shape = track.points.mean(axis=0)
    displacements = track.points - mean_shape
    x_gains, y_gains = rng.lognormal(0, sigma, (2, 20)) * rng.lognormal(0, sigma, (2, 1))
    return replace(
        track, points=mean_shape + displacements.real * x_gains + 1j * displacements.imag * y_gains
    )


def _sample_batch(examples: Sequence[Sequence[np.ndarray]], rng: np.random.Generator) -> list[Tensor]:
    """Return one batch tensor per array of an example, cropped around the speech. The last array is the labels."""
    segments = []
    for index in rng.integers(len(examples), size=_BATCH_SIZE):
        labels = examples[index][-1]
        centre = int(np.flatnonzero(labels != SILENCE).mean() + rng.normal(0, 15))
        start = max(min(centre - _SEGMENT_FRAMES // 2, len(labels) - _SEGMENT_FRAMES), 0)
        frame_indices = np.arange(_SEGMENT_FRAMES) + start
        segments.append([array.take(frame_indices, axis=0, mode="clip") for array in examples[index]])
    return [torch.from_numpy(np.stack(arrays)) for arrays in zip(*segments, strict=True)]


def _compute_phone_loss(logits: Tensor, labels: Tensor, label_smoothing: float = 0.0) -> Tensor:
    """Cross-entropy weighted by inverse phone duration, because the error rate counts each phone once."""
    _, run_indices, run_lengths = labels.flatten().unique_consecutive(return_inverse=True, return_counts=True)
    weights = 1 / run_lengths[run_indices].clamp(2, 8)
    losses = nn.functional.cross_entropy(
        logits.flatten(0, 1), labels.flatten(), reduction="none", label_smoothing=label_smoothing
    )
    return (weights * losses).sum() / weights.sum()


def _train_phone_lstm(
    examples: Sequence[_Example],
    output_path: Path,
    rng: np.random.Generator,
    *,
    step_count: int,
    feature_noise: float,
) -> None:
    """`feature_noise` scales the Gaussian noise added to each feature, relative to its standard deviation."""
    model = PhoneLstm(examples)

    def compute_loss() -> Tensor:
        frames, labels = _sample_batch(examples, rng)
        noise = torch.randn_like(frames) + torch.randn_like(frames[:, :1]) / 2
        noisy_frames = frames + feature_noise * model.feature_std * noise
        return _compute_phone_loss(model(noisy_frames), labels, label_smoothing=0.01)

    fit_model(
        model,
        compute_loss,
        step_count=step_count,
        learning_rate=8e-3,
        weight_decay=0.1,
        description=f"Training {output_path.stem}",
    )
    _export_model(model, examples[0][0], output_path)


def _train_gate(
    clips: Sequence[GridClip],
    engine: Engine,
    output_directory: Path,
    source: AudioStreamSource,
    rng: np.random.Generator,
    *,
    augmentation_count: int,
) -> None:
    """`clips` must be held out from the recognisers in `output_directory`, so that their error rates are realistic."""
    recogniser, examples = AudiovisualRecogniser(output_directory), []
    for clip in tqdm(clips, desc=f"Computing streams ({source})", unit=" clips"):
        labels = _label_frames(clip, compute_frame_times(clip.samples))
        for _ in range(augmentation_count):
            samples = _add_random_noise(clip.samples, rng)
            audio = recogniser.compute_audio_stream(engine.create_recording(samples), source)
            # Distorted tracks, half of them from another sentence, train the gate to suppress unreliable video.
            base_track = clips[int(rng.integers(len(clips)))].track if rng.random() < 0.5 else clip.track
            corrupted_track = _perturb_track(base_track, rng, 0.8)
            for track in (clip.track, corrupted_track) if rng.random() < 0.5 else (clip.track,):
                video = recogniser.compute_video_stream(track, samples)[0]
                examples.append((build_gate_features(audio, video, samples), audio, video, labels))
    model = FusionGate(examples[0][0].shape[1])

    def compute_loss() -> Tensor:
        features, audio, video, labels = _sample_batch(examples, rng)
        weights = model(features)
        return _compute_phone_loss(weights[..., :1] * audio + weights[..., 1:] * video, labels)

    fit_model(
        model,
        compute_loss,
        step_count=800,
        learning_rate=1e-2,
        weight_decay=0.05,
        description=f"Training the gate ({source})",
    )
    _export_model(model, examples[0][0], output_directory / f"gate-{source}.onnx")


def _export_model(model: nn.Module, example_input: np.ndarray, path: Path) -> None:
    save_float16(export_onnx(model, {"frames": torch.from_numpy(example_input[None])}, {"frames": [1]}), path)
