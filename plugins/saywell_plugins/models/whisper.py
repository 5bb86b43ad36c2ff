"""The pretrained Whisper encoder: which checkpoint and layers are used, and how a recording is encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell.errors import Rejection
from saywell_plugins.dsp import logmel

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from saywell_plugins.models.whisper_files import Checkpoint

MODEL_ID = "openai/whisper-base.en"
REVISION = "911407f4214e0e1d82085af863093ec0b66f9cd6"
#: The transformer layers (1-based) whose outputs are concatenated.
LAYERS = (3, 6)
LAYER_WIDTH = 512
STATE_WIDTH = LAYER_WIDTH * len(LAYERS)
HOP_SECONDS = logmel.FRAME_SAMPLES / SAMPLE_RATE
#: Attention is quadratic in sequence length, so long recordings are encoded in chunks.
_MAX_CHUNK_FRAMES = 600
_MIN_RECORDING_FRAMES = 5


@dataclass(frozen=True)
class EncoderStates:
    #: (active frames, STATE_WIDTH). Long silences are not encoded and have no rows.
    states: np.ndarray
    #: (active frames,): the recording's frame index for each row of `states`.
    frame_indices: np.ndarray
    #: (all frames,): level in dB relative to the recording's peak.
    levels_db: np.ndarray
    #: (active frames, 160): the encoder's input, two mel steps to a frame. The training cache does not keep it.
    mel: np.ndarray | None = None

    @property
    def chunks(self) -> list[slice]:
        """The ranges of rows that were encoded together. Each starts at the encoder's first position."""
        return list(_split_chunks(self.levels_db[self.frame_indices]))


def seconds_to_frames(start: float, end: float) -> slice:
    """Convert an interval in seconds to a slice of encoder frames, which may be empty."""
    return slice(round(start / HOP_SECONDS), round(end / HOP_SECONDS))


def load_encoder(checkpoint: Checkpoint, layers: Sequence[int]) -> InferenceSession:
    return checkpoint.load_session("encoder", layers)


def encode_recording(encoder: InferenceSession, samples: Samples) -> EncoderStates:
    """Encode the active frames of `samples`, without padding. Raises `Rejection` if there are too few."""
    mel_power = logmel.compute_mel_power(samples)
    if len(mel_power) < _MIN_RECORDING_FRAMES:
        raise Rejection("no_speech", "The recording is too short. Keep recording until you have finished.")
    levels_db = logmel.compute_levels(mel_power)
    peak_db, frame_indices = logmel.compute_peak_level(levels_db), logmel.find_active_frames(levels_db)
    states = np.empty((len(frame_indices), encoder.get_outputs()[0].shape[-1]), np.float32)
    mel = logmel.compute_encoder_input(mel_power[frame_indices], peak_db).reshape(len(frame_indices), -1)
    encoded = EncoderStates(states, frame_indices, levels_db - peak_db, mel)
    for chunk in encoded.chunks:
        states[chunk] = encode_mel(encoder, mel[chunk])
    return encoded


def encode_mel(encoder: InferenceSession, mel: np.ndarray) -> np.ndarray:
    """Map `mel` (frames, 160), as in `EncoderStates`, to states (frames, width)."""
    return np.asarray(encoder.run(None, {"mel": mel.reshape(1, -1, logmel.MEL_BAND_COUNT)})[0][0])


def _split_chunks(levels_db: np.ndarray) -> Iterator[slice]:
    """Split frames at level minima into chunks of at most `_MAX_CHUNK_FRAMES`, none cut to under a third of that."""
    smoothed = np.convolve(levels_db, np.ones(9), "same")
    start, min_frames = 0, _MAX_CHUNK_FRAMES // 3
    while len(levels_db) - start > _MAX_CHUNK_FRAMES:
        max_stop = min(start + _MAX_CHUNK_FRAMES, len(levels_db) - min_frames)
        stop = start + min_frames + int(smoothed[start + min_frames : max_stop].argmin())
        yield slice(start, stop)
        start = stop
    yield slice(start, len(levels_db))
