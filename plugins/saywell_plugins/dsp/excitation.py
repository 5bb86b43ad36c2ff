"""Cepstral measures of the voice source, which are independent of the formants."""

import numpy as np

from saywell.audio import SAMPLE_RATE, Samples

_FRAME_LENGTH, _FFT_SIZE = 1024, 2048
#: In samples. Lower quefrencies describe the spectral envelope.
_LIFTER_CUTOFF = 28
#: In samples: the periods of 500 Hz to 64 Hz.
_PERIODS = slice(32, 250)
_WINDOW = np.hanning(_FRAME_LENGTH)
#: Harmonics are sought in this band, where they stand highest above background noise.
_PASSBAND = np.interp(np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE), [50, 100, 600, 1000], [0, 1, 1, 0])


def measure_excitation(samples: Samples, centre_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two (frames,) measures of the 64 ms frames at the sample indices `centre_indices`.

    The cepstral peak is about 3.5 for noise, and higher for a periodic source. The kurtosis of the inverse-filtered
    frame is about 3 for noise, and higher for glottal pulses, however irregular.
    """
    frames = samples.take(
        centre_indices[:, None] + np.arange(_FRAME_LENGTH) - _FRAME_LENGTH // 2, mode="clip"
    )
    spectra = np.fft.rfft(frames * _WINDOW, _FFT_SIZE)
    power = np.abs(spectra) ** 2 + 1e-14
    log_power = np.log(power + 1e-6 * power.max(axis=1, keepdims=True))
    cepstra = np.fft.irfft(log_power)
    cepstra[:, :_LIFTER_CUTOFF] = cepstra[:, 1 - _LIFTER_CUTOFF :] = 0
    fine_structure = np.fft.rfft(cepstra).real
    peaks = np.fft.irfft(fine_structure * _PASSBAND)[:, _PERIODS].max(axis=1)
    centre = slice(_FRAME_LENGTH // 4, 3 * _FRAME_LENGTH // 4)
    residuals = np.fft.irfft(spectra * np.exp((fine_structure - log_power) / 2))[:, centre] / _WINDOW[centre]
    kurtoses = (residuals**4).mean(axis=1) / ((residuals**2).mean(axis=1) ** 2 + 1e-30)
    return peaks * _FRAME_LENGTH / np.linalg.norm(_PASSBAND), kurtoses
