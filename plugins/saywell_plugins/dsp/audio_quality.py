"""Estimates a recording's signal-to-noise ratio and bandwidth from known speech frames."""

from typing import NamedTuple

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples

#: The band edges. A telephone channel passes speech in each band but the first.
_BAND_EDGES_HZ = (100, 200, 800, 1600, 3500)


class AudioQuality(NamedTuple):
    #: Speech power over the noise floor, from 200 to 3500 Hz. Hum below that and hiss above it mask little speech.
    snr_db: float
    #: The speech power in the weaker of 200-800 Hz and 1600-3500 Hz, relative to that in 100-3500 Hz.
    weakest_band_db: float


def estimate_audio_quality(samples: Samples, speech_frames: np.ndarray, hop_seconds: float) -> AudioQuality:
    """Measure `speech_frames` (sorted indices) against the noise floor.

    The noise floor is the 10th percentile of frame power from 0.3 s before the speech to 0.3 s after it.
    """
    frame_samples, margin_frames = round(hop_seconds * SAMPLE_RATE), round(0.3 / hop_seconds)
    first_frame = max(speech_frames[0] - margin_frames, 0)
    region = samples[first_frame * frame_samples : (speech_frames[-1] + margin_frames) * frame_samples]
    frames = region[: len(region) // frame_samples * frame_samples].reshape(-1, frame_samples)
    edges = [round(frequency * hop_seconds) for frequency in _BAND_EDGES_HZ]
    # With `norm` set, NumPy stays in single precision, which is several times faster.
    spectra = np.fft.rfft(frames * np.hanning(frame_samples).astype(np.float32), norm="ortho")[:, : edges[-1]]
    bands = np.add.reduceat(spectra.real**2 + spectra.imag**2, edges[:-1], axis=1)
    power = np.column_stack([bands, bands[:, 1:].sum(axis=1)]) + np.float32(1e-12 / frame_samples)
    rank = len(power) // 10
    speech = power.take(speech_frames - first_frame, axis=0, mode="clip").mean(axis=0)
    noise = np.partition(power, rank, axis=0)[rank]
    # Noise must not pass for speech in an empty band, but it may hide speech that is 10 dB weaker.
    denoised = np.maximum(speech - 1.5 * noise, speech / 10)
    return AudioQuality(
        snr_db=float(10 * np.log10(speech[-1] / noise[-1])),
        weakest_band_db=float(10 * np.log10(min(denoised[1], denoised[3]) / speech[:-1].sum())),
    )


def find_loud_frames(samples: Samples, hop_seconds: float) -> np.ndarray:
    """Return the sorted indices of the frames within 10 dB of the loudest; none if `samples` is under one frame."""
    frame_samples = round(hop_seconds * SAMPLE_RATE)
    frames = samples[: len(samples) // frame_samples * frame_samples].reshape(-1, frame_samples)
    power = np.einsum("ij,ij->i", frames, frames)
    return np.flatnonzero(power > power.max(initial=0) / 10)
