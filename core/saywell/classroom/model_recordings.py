"""Validation of teachers' model recordings."""

import numpy as np

from saywell.audio import SAMPLE_RATE, decode_audio
from saywell.errors import Rejection

_FRAME_SAMPLES = SAMPLE_RATE // 50
_MIN_SPEECH_FRAMES = 8
#: A speech frame has a mean power above -55 dBFS, and 10 dB above the recording's noise floor.
_MIN_POWER, _MIN_POWER_RATIO = 10**-5.5, 10


def validate_model_recording(audio: bytes) -> None:
    """Raise `Rejection` if `audio` is undecodable, or holds only silence, a click or stationary noise."""
    samples = decode_audio(audio).samples
    frames = samples[: len(samples) // _FRAME_SAMPLES * _FRAME_SAMPLES].reshape(-1, _FRAME_SAMPLES)
    powers = frames.var(axis=1)
    # Digital silence, which a recorder may add at either end, is not the noise floor.
    powers = powers[powers > 1e-10]
    noise_floor = np.percentile(powers, 5) if len(powers) else 0
    if np.count_nonzero(powers > max(_MIN_POWER, _MIN_POWER_RATIO * noise_floor)) < _MIN_SPEECH_FRAMES:
        raise Rejection(
            "no_speech", "No voice can be heard in that recording. Check the microphone and try again."
        )
