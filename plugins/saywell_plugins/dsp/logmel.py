"""Whisper's log-mel spectrogram with level normalisation, and energy-based activity detection.

A step is one 10 ms STFT hop. A frame is one 20 ms encoder frame, which covers two steps.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saywell.audio import SAMPLE_RATE, Samples

MEL_BAND_COUNT = 80
_WINDOW_SAMPLES = 400
_STEP_SAMPLES = 160
FRAME_SAMPLES = 2 * _STEP_SAMPLES
#: Steps transformed at a time, to bound memory.
_BLOCK_STEPS = 2000
#: Frames kept on each side of an active region, to include weak consonants and some background noise.
_MARGIN_FRAMES = 12


@cache
def _build_mel_filters() -> np.ndarray:
    """Return Slaney's filter bank (FFT bins, MEL_BAND_COUNT): linear up to 1 kHz, logarithmic above."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, MEL_BAND_COUNT + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(log_step * (mels - 15)))
    bins_hz = np.fft.rfftfreq(_WINDOW_SAMPLES, 1 / SAMPLE_RATE)
    filters = [
        np.interp(bins_hz, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in sliding_window_view(edges_hz, 3)
    ]
    return np.array(filters, np.float32).T


def compute_mel_power(samples: Samples) -> np.ndarray:
    """Return the mel power spectrogram (frames, 2, MEL_BAND_COUNT). A trailing partial frame is dropped."""
    step_count = len(samples) // FRAME_SAMPLES * 2
    padded = np.pad(samples, _WINDOW_SAMPLES // 2)
    windows = sliding_window_view(padded, _WINDOW_SAMPLES)[::_STEP_SAMPLES][:step_count]
    taper = np.hanning(_WINDOW_SAMPLES + 1)[:-1].astype(np.float32)
    power = np.empty((step_count, MEL_BAND_COUNT), np.float32)
    for start in range(0, step_count, _BLOCK_STEPS):
        spectrum = np.fft.rfft(windows[start : start + _BLOCK_STEPS] * taper)
        power[start : start + _BLOCK_STEPS] = (spectrum.real**2 + spectrum.imag**2) @ _build_mel_filters()
    return power.reshape(-1, 2, MEL_BAND_COUNT)


def compute_levels(mel_power: np.ndarray) -> np.ndarray:
    """Return each frame's level in dB (frames,), excluding the four lowest bands (mains hum and rumble)."""
    return np.asarray(10 * np.log10(mel_power[:, :, 4:].sum(axis=(1, 2)) + 1e-12))


def compute_peak_level(levels_db: np.ndarray) -> float:
    """Return the level of the tenth-loudest frame, in dB, so that transients under 0.2 s are ignored."""
    rank = max(len(levels_db) - 10, 0)
    return float(np.partition(levels_db, rank)[rank])


def find_active_frames(levels_db: np.ndarray) -> np.ndarray:
    """Return the indices of frames within `_MARGIN_FRAMES` of one that is above the noise floor.

    Encoding only these saves time and makes results independent of the length of silences.
    """
    peak_db = compute_peak_level(levels_db)
    noise_floor_db = np.percentile(levels_db[levels_db > peak_db - 65], 8)
    is_loud = levels_db > np.clip(noise_floor_db + 7, peak_db - 35, peak_db - 22)
    dilated = np.convolve(is_loud, np.ones(2 * _MARGIN_FRAMES + 1))[_MARGIN_FRAMES:-_MARGIN_FRAMES]
    return np.flatnonzero(dilated)


def compute_encoder_input(mel_power: np.ndarray, peak_db: float) -> np.ndarray:
    """Return log-mel features (1, 2 * frames, MEL_BAND_COUNT) on Whisper's scale, normalised to `peak_db`."""
    relative = np.log10(mel_power + 1e-20) - np.float32(peak_db / 10)
    return np.asarray(np.maximum(relative + 5.5, -2.0) / 4, np.float32).reshape(1, -1, MEL_BAND_COUNT)
