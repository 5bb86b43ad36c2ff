"""Linear predictive coding (LPC) by the autocorrelation method, and formant estimation from its poles."""

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell_plugins.dsp.spectrum import (
    FFT_SIZE,
    FRAME_LENGTH,
    HOP_LENGTH,
    compute_power_spectra,
    frame_with_preemphasis,
)

#: An average speaker has five formants below this frequency.
_FORMANT_CEILING_HZ = 5300
_FORMANT_POLE_COUNT = 10


def compute_lpc(spectra: np.ndarray, order: int) -> np.ndarray:
    """Return the (frames, order + 1) inverse filter, with leading 1, of each (frames, bins) power spectrum."""
    autocorrelation = np.fft.irfft(spectra.astype(float))[:, : order + 1]
    # White noise correction keeps the system non-singular for silence and pure tones.
    autocorrelation[:, 0] = autocorrelation[:, 0] * (1 + 1e-6) + 1e-30
    lags = np.arange(order)
    toeplitz = autocorrelation[:, np.abs(lags[:, None] - lags)]
    coefficients = np.linalg.solve(toeplitz, -autocorrelation[:, 1:, None])
    return np.hstack([np.ones((len(autocorrelation), 1)), coefficients[:, :, 0]])


def estimate_formants(frames: np.ndarray, warp_factor: float) -> np.ndarray:
    """Return (frames, 3): F1, F2 and F3 in Hz, or 0 where one is not found.

    Selective linear prediction fits ten poles to the band of the first five formants, scaled by `warp_factor`.
    """
    last_bin = round(_FORMANT_CEILING_HZ * warp_factor / SAMPLE_RATE * FFT_SIZE)
    filters = compute_lpc(compute_power_spectra(frames)[:, : last_bin + 1], _FORMANT_POLE_COUNT)
    companion = np.tile(np.eye(_FORMANT_POLE_COUNT, k=-1), (len(filters), 1, 1))
    companion[:, 0] = -filters[:, 1:]
    poles = np.linalg.eigvals(companion)
    ceiling_hz = last_bin * SAMPLE_RATE / FFT_SIZE
    frequency_hz = np.angle(poles) / np.pi * ceiling_hz
    bandwidth_hz = -np.log(np.abs(poles) + 1e-9) / np.pi * 2 * ceiling_hz
    is_formant = (
        (frequency_hz > 200) & (frequency_hz < ceiling_hz - 50) & (bandwidth_hz < 700 + 0.1 * frequency_hz)
    )
    return np.nan_to_num(np.sort(np.where(is_formant, frequency_hz, np.nan), axis=1)[:, :3])


def estimate_formants_at(samples: Samples, time_seconds: float, warp_factor: float) -> np.ndarray:
    """Return (3,): the median of `estimate_formants` over the five frames around `time_seconds`."""
    centre = round(time_seconds * SAMPLE_RATE)
    radius = FRAME_LENGTH // 2 + 3 * HOP_LENGTH
    frames = frame_with_preemphasis(samples[max(centre - radius, 0) : centre + radius + 1])
    formants = estimate_formants(frames[1:6] if len(frames) > 2 else frames, warp_factor)
    return np.asarray(np.sort(formants, axis=0)[len(formants) // 2])
