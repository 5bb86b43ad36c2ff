"""Fundamental frequency (F0) estimation from the autocorrelation of a decimated signal."""

from functools import cache

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples
from saywell_plugins.dsp.spectrum import BLOCK_FRAMES, estimate_peak_level, frame_signal

PITCH_HOP_SECONDS = 0.02
_AVERAGE_PITCH_HZ = 180.0
_DECIMATION_FACTOR = 4
_DECIMATED_RATE = SAMPLE_RATE // _DECIMATION_FACTOR
#: In decimated samples.
_FRAME_LENGTH, _FFT_SIZE = 180, 256
_HANN_WINDOW = np.hanning(_FRAME_LENGTH).astype(np.float32)
#: A third of a semitone apart.
_CANDIDATES_HZ = 65 * 2 ** (np.arange(113) / 36)
_CANDIDATES_OCTAVES = np.log2(_CANDIDATES_HZ).astype(np.float32)
MIN_PITCH_HZ, MAX_PITCH_HZ = float(_CANDIDATES_HZ[0]), float(_CANDIDATES_HZ[-1])
#: A frame is voiced if its normalised autocorrelation exceeds this.
_VOICING_THRESHOLD = 0.5


def estimate_pitch(samples: Samples) -> np.ndarray:
    """Return (frames,) float32 F0 in Hz at a 20 ms hop, and 0 for unvoiced frames."""
    passband, autocorrelation_basis = _build_spectral_tables()
    frames = frame_signal(
        _decimate_signal(samples), _FRAME_LENGTH, round(PITCH_HOP_SECONDS * _DECIMATED_RATE)
    )
    power = np.empty(len(frames))
    autocorrelation = np.empty((len(frames), len(_CANDIDATES_HZ)), np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = slice(start, start + BLOCK_FRAMES)
        spectra = np.abs(np.fft.rfft(frames[block] * _HANN_WINDOW, _FFT_SIZE, norm="ortho")) ** 2 * passband
        block_power = spectra.sum(axis=1) + np.float32(1e-20)
        power[block] = block_power
        autocorrelation[block] = spectra @ autocorrelation_basis / block_power[:, None]
    is_voiced = (power > estimate_peak_level(power) / 300) & (
        autocorrelation.max(axis=1) > _VOICING_THRESHOLD
    )
    pitch = np.zeros(len(frames), np.float32)
    if is_voiced.any():
        pitch[is_voiced] = _select_candidates(autocorrelation[is_voiced])
    # A three-point median filter removes isolated outliers and isolated voiced frames.
    padded = pitch.take(np.arange(-1, len(pitch) + 1), mode="clip")
    return np.asarray(np.sort([padded[:-2], pitch, padded[2:]], axis=0)[1])


def compute_median_pitch(pitch: np.ndarray) -> float:
    """Return the median F0 in Hz of the voiced frames, or an average speaker's if there are none."""
    voiced = np.sort(pitch[pitch > 0])
    return float(voiced[len(voiced) // 2]) if len(voiced) else _AVERAGE_PITCH_HZ


def estimate_warp_factor(pitch: np.ndarray) -> float:
    """Predict, from an F0 track, the ratio of the speaker's formant frequencies to an average speaker's."""
    return float(np.clip((compute_median_pitch(pitch) / _AVERAGE_PITCH_HZ) ** 0.27, 0.85, 1.2))


@cache
def _build_spectral_tables() -> tuple[np.ndarray, np.ndarray]:
    """Return the (bins,) passband, and the (bins, candidates) map from power spectra to autocorrelation."""
    frequency_hz = np.fft.rfftfreq(_FFT_SIZE, 1 / _DECIMATED_RATE)
    passband = np.interp(frequency_hz, [50, 110, 600, 1300], [0, 1, 1, 0])
    cosines = np.cos(2 * np.pi * frequency_hz[:, None] / _CANDIDATES_HZ)
    # Boersma's correction: divide by the window's autocorrelation, which would otherwise favour short lags.
    window_power = np.abs(np.fft.rfft(_HANN_WINDOW, _FFT_SIZE)) ** 2
    window_power[0] /= 2
    basis = cosines / (window_power @ cosines / window_power.sum())
    return passband.astype(np.float32), basis.astype(np.float32)


def _decimate_signal(samples: np.ndarray) -> np.ndarray:
    """Decimate with an 8-tap triangular filter. Speech has little energy that would alias into the passband."""
    groups = samples[: len(samples) // _DECIMATION_FACTOR * _DECIMATION_FACTOR].reshape(
        -1, _DECIMATION_FACTOR
    )
    decimated = groups @ np.array([1, 3, 5, 7], np.float32)
    decimated[1:] = decimated[:-1] + (groups @ np.array([7, 5, 3, 1], np.float32))[1:]
    return np.asarray(decimated)


def _select_candidates(autocorrelation: np.ndarray) -> np.ndarray:
    """Return each frame's F0 in Hz from its (frames, candidates) autocorrelation, or 0 if none is reliable.

    Twice the period correlates as well as the period, so higher candidates get a bonus. A second pass penalises
    candidates far from the speaker's median.
    """
    scores = np.minimum(autocorrelation, 1) + np.float32(0.07) * _CANDIDATES_OCTAVES
    median_octave = np.log2(compute_median_pitch(_CANDIDATES_HZ[scores.argmax(axis=1)]))
    octave_distance = np.abs(_CANDIDATES_OCTAVES - np.float32(median_octave + 0.1))
    best = (scores - np.float32(0.6) * np.maximum(octave_distance - 0.55, 0)).argmax(axis=1)
    is_periodic = autocorrelation[np.arange(len(best)), best] > _VOICING_THRESHOLD
    return np.where(is_periodic & (octave_distance[best] < 1.05), _CANDIDATES_HZ[best], 0)
