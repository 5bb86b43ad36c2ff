"""Phone posteriors from audio, from lip landmarks, and from their gated fusion, after Li (Informatica 47, 2023).

A stream is a (frames, 40) array of log posteriors: the 39 phones, then silence.
"""

from pathlib import Path
from typing import Literal

import numpy as np
from onnxruntime import InferenceSession

from saywell.audio import SAMPLE_RATE, Samples
from saywell.reading import Recording
from saywell_plugins.models.onnx_runtime import create_session
from saywell_plugins.vision.lip_geometry import LipTrack, compute_lip_features, resample_track

#: The source of the audio stream: the LSTM over MFCCs, or the `posteriors` extractor.
AudioStreamSource = Literal["lstm", "posteriors"]

#: Equal to the hop of the `posteriors` extractor.
HOP_SECONDS = 0.02
_HOP_LENGTH = round(HOP_SECONDS * SAMPLE_RATE)
#: The floor of each stream, in nats, so that neither stream can veto a phone.
_MIN_LOG_POSTERIOR = -14


def compute_frame_times(samples: Samples) -> np.ndarray:
    """Return the (frames,) frame centres in seconds."""
    return (np.arange(len(samples) // _HOP_LENGTH) + 0.5) * HOP_SECONDS


def build_audio_features(recording: Recording) -> np.ndarray:
    """Return (frames, 39): every second frame of `mfcc`, standardised over the recording."""
    frame_count = len(recording.samples) // _HOP_LENGTH
    mfcc = recording.feature("mfcc").take(np.arange(frame_count) * 2 + 1, axis=0, mode="clip")
    return np.asarray((mfcc - mfcc.mean(axis=0)) / (mfcc.std(axis=0) + 1e-6), np.float32)


def build_video_features(track: LipTrack, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (len(times), 46) speaker-normalised lip features, 0 where not visible, and the visibility mask."""
    points, is_visible = resample_track(track, times)
    tracked = compute_lip_features(track.points)
    coordinate_std = tracked[:, :40].var(axis=0).mean() ** 0.5
    features = (compute_lip_features(points) - tracked.mean(axis=0)) / (coordinate_std + 0.002)
    return np.asarray(features * is_visible[:, None], np.float32), is_visible


def build_gate_features(audio: np.ndarray, video: np.ndarray, samples: Samples) -> np.ndarray:
    """Return (frames, 14): seven reliability cues, then their speech-weighted means over the recording.

    The cues are each stream's entropy and silence posterior, two measures of their agreement, and the audio SNR.
    """
    power = np.square(samples[: len(audio) * _HOP_LENGTH]).reshape(-1, _HOP_LENGTH).mean(axis=1)
    log_power = np.log10(power + power.max() * 1e-5 + 1e-20)
    audio_posteriors, video_posteriors = np.exp(audio), np.exp(video)
    cues = np.stack(
        [
            -(audio_posteriors * audio).sum(axis=1),
            -(video_posteriors * video).sum(axis=1),
            audio_posteriors[:, -1],
            video_posteriors[:, -1],
            np.sqrt(audio_posteriors * video_posteriors).sum(axis=1),
            np.log((audio_posteriors * video_posteriors).sum(axis=1)) / 4,
            (log_power - np.percentile(log_power, 10)) / 2,
        ],
        axis=1,
    )
    speech_weights = 1.001 - np.minimum(audio_posteriors[:, -1], video_posteriors[:, -1])
    mean_cues = np.broadcast_to(np.average(cues, axis=0, weights=speech_weights), cues.shape)
    return np.concatenate([cues, mean_cues], axis=1, dtype=np.float32)


class AudiovisualRecogniser:
    """Runs the ONNX models in `weights_directory`, loading each on first use."""

    def __init__(self, weights_directory: Path) -> None:
        self._weights_directory = weights_directory
        self._sessions: dict[str, InferenceSession] = {}

    def compute_audio_stream(self, recording: Recording, source: AudioStreamSource) -> np.ndarray:
        if source == "posteriors":
            posteriors = recording.feature("posteriors").phones
            return np.asarray(np.log(posteriors + np.exp(_MIN_LOG_POSTERIOR)), np.float32)
        return np.maximum(self._run_model("audio", build_audio_features(recording)), _MIN_LOG_POSTERIOR)

    def compute_video_stream(self, track: LipTrack, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Return the stream on the frame grid of `samples`, and its (frames,) visibility mask."""
        features, is_visible = build_video_features(track, compute_frame_times(samples))
        return np.maximum(self._run_model("video", features), _MIN_LOG_POSTERIOR), is_visible

    def fuse_streams(
        self,
        audio: np.ndarray,
        video: np.ndarray,
        is_visible: np.ndarray,
        samples: Samples,
        source: AudioStreamSource,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the joint stream, and the video stream's (frames,) fraction of the gate weights."""
        weights = self._run_model(f"gate-{source}", build_gate_features(audio, video, samples))
        weights[~is_visible] = 1, 0
        joint = weights[:, :1] * audio + weights[:, 1:] * video
        return joint - np.logaddexp.reduce(joint, axis=1, keepdims=True), weights[:, 1] / weights.sum(axis=1)

    def _run_model(self, name: str, features: np.ndarray) -> np.ndarray:
        if name not in self._sessions:
            self._sessions[name] = create_session(self._weights_directory / f"{name}.onnx")
        return np.asarray(self._sessions[name].run(None, {"frames": features[None]})[0][0])
