"""Mel-frequency cepstral coefficients (MFCCs) and vocal tract length normalisation (VTLN)."""

from functools import cache

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell_plugins.dsp.spectrum import (
    FFT_SIZE,
    NoiseProfile,
    compute_power_spectra,
    estimate_peak_level,
    frame_with_preemphasis,
    iterate_blocks,
)

MEL_FILTER_COUNT, CEPSTRUM_SIZE = 26, 13
#: Added to the peak-normalised mel energies, so that digital silence, a codec's and a quiet room's look alike.
MEL_ENERGY_FLOOR = np.float32(2e-6)


def _convert_hz_to_mel(frequency_hz: np.ndarray | float) -> np.ndarray:
    return np.asarray(2595 * np.log10(1 + frequency_hz / 700))


_FILTER_EDGES_MEL = np.linspace(_convert_hz_to_mel(60), _convert_hz_to_mel(7600), MEL_FILTER_COUNT + 2)
#: (MEL_FILTER_COUNT, CEPSTRUM_SIZE): orthonormal DCT-II.
_DCT = np.cos(
    np.pi / MEL_FILTER_COUNT * np.outer(np.arange(MEL_FILTER_COUNT) + 0.5, np.arange(CEPSTRUM_SIZE))
)
_DCT /= np.linalg.norm(_DCT, axis=0)


@cache
def _build_mel_filter_bank() -> np.ndarray:
    """Return (513, MEL_FILTER_COUNT) filters of unit height, triangular on the HTK mel scale."""
    bins_mel = _convert_hz_to_mel(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE))
    filters = [
        np.interp(bins_mel, _FILTER_EDGES_MEL[index : index + 3], [0, 1, 0])
        for index in range(MEL_FILTER_COUNT)
    ]
    return np.array(filters, np.float32).T


def _compute_deltas(features: np.ndarray) -> np.ndarray:
    """Return the regression slope of each column over five frames, with the edge frames repeated."""
    padded = features.take(np.arange(-2, len(features) + 2), axis=0, mode="clip")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)


def compute_mfcc(samples: Samples, noise: NoiseProfile) -> np.ndarray:
    """Return (frames, 39) at a 10 ms hop: 13 coefficients, their deltas and their delta-deltas.

    `noise` is subtracted from the spectra. Mel energies are relative to the peak, so the result is gain-invariant.
    """
    spectra = map(compute_power_spectra, iterate_blocks(frame_with_preemphasis(samples)))
    energies = np.concatenate([noise.subtract_from(block) @ _build_mel_filter_bank() for block in spectra])
    relative = energies / np.float32(estimate_peak_level(energies.sum(axis=1)) + 1e-20) + MEL_ENERGY_FLOOR
    cepstra = np.log(relative) @ _DCT.astype(np.float32)
    deltas = _compute_deltas(cepstra)
    return np.hstack([cepstra, deltas, _compute_deltas(deltas)])


def apply_vtln(mfcc: np.ndarray, warp_factor: float) -> np.ndarray:
    """Divide the frequency axis of (frames, 39) MFCCs by `warp_factor`, as a linear map of the cepstra."""
    centres_mel = _FILTER_EDGES_MEL[1:-1]
    warped_mel = _convert_hz_to_mel(700 * (10 ** (centres_mel / 2595) - 1) * warp_factor)
    transform = np.array([np.interp(warped_mel, centres_mel, basis) for basis in _DCT.T]) @ _DCT
    return np.asarray((mfcc.reshape(-1, CEPSTRUM_SIZE) @ transform.astype(np.float32)).reshape(mfcc.shape))
