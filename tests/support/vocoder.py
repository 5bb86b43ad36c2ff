"""An LPC vocoder, which resynthesises speech with another pitch contour or phonation type."""

import numpy as np
from scipy import linalg, signal

from saywell.audio import SAMPLE_RATE
from saywell_plugins.dsp.pitch import PITCH_HOP_SECONDS, estimate_pitch

_FRAME_LENGTH, _HOP_LENGTH, _LPC_ORDER = 480, 160, 18


def impose_pitch(samples, pitch_hz, *, jitter=0.0):
    """Replace the F0. `pitch_hz` is a constant, or a contour that is interpolated over the voiced interval.

    `jitter` is the standard deviation of the log of each period: 0.25 at 55 Hz simulates creaky voice.
    """
    is_voiced = np.repeat(estimate_pitch(samples) > 0, round(PITCH_HOP_SECONDS * SAMPLE_RATE))
    first_index, last_index = np.flatnonzero(is_voiced)[[0, -1]]
    contour, rng = np.atleast_1d(pitch_hz), np.random.default_rng(0)
    knots = np.linspace(first_index, last_index, len(contour))
    excitation, position = rng.standard_normal(len(samples)), float(first_index)
    excitation[np.flatnonzero(is_voiced)] *= 0.05
    while position < last_index:
        period = SAMPLE_RATE / np.interp(position, knots, contour) * np.exp(jitter * rng.standard_normal())
        excitation[int(position)] += np.sqrt(period) * is_voiced[int(position)]
        position += period
    return _apply_spectral_envelope(samples, excitation)


def simulate_whisper(samples, *, cutoff_hz=400):
    """Excite the spectral envelope with noise, and attenuate the glottal energy below `cutoff_hz`."""
    whisper = _apply_spectral_envelope(samples, np.random.default_rng(0).standard_normal(len(samples)))
    high_pass = signal.butter(2, cutoff_hz, "highpass", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(high_pass, whisper).astype(np.float32)


def _apply_spectral_envelope(samples, excitation):
    """Filter the unit-power `excitation` with the frame-wise LPC envelope of `samples`."""
    emphasised = signal.lfilter([1, -0.95], 1, samples)
    window, output = signal.get_window("hann", _FRAME_LENGTH), np.zeros(len(samples))
    for start in range(0, len(samples) - _FRAME_LENGTH, _HOP_LENGTH):
        span = slice(start, start + _FRAME_LENGTH)
        frame = emphasised[span] * window
        correlation = np.correlate(np.pad(frame, (0, _LPC_ORDER)), frame) / _FRAME_LENGTH
        correlation[0] = correlation[0] * 1.0001 + 1e-12
        coefficients = np.r_[1, -linalg.solve_toeplitz(correlation[:-1], correlation[1:])]
        gain = np.sqrt(coefficients @ correlation)
        output[span] += window * signal.lfilter([gain], coefficients, excitation[span])
    output = signal.lfilter([1], [1, -0.95], output)
    return (0.5 * output / np.abs(output).max()).astype(np.float32)
