"""Framing, power spectra, frame energy and spectral subtraction."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saywell.audio import SAMPLE_RATE, Samples

#: In samples: 25 ms frames every 10 ms.
FRAME_LENGTH, HOP_LENGTH = 400, 160
HOP_SECONDS = HOP_LENGTH / SAMPLE_RATE
FFT_SIZE = 1024
#: Frames processed at a time, so that intermediate arrays do not grow with the recording.
BLOCK_FRAMES = 256
_PRE_EMPHASIS = np.float32(0.97)
_HAMMING_WINDOW = np.hamming(FRAME_LENGTH).astype(np.float32)


def frame_signal(
    samples: np.ndarray, frame_length: int = FRAME_LENGTH, hop_length: int = HOP_LENGTH
) -> np.ndarray:
    """Return (frames, frame_length) zero-padded frames, at least one.

    Frame `i` is centred on sample `(i + 0.5) * hop_length`.
    """
    frame_count, left_padding = max(len(samples) // hop_length, 1), (frame_length - hop_length) // 2
    padded = np.zeros(frame_count * hop_length + frame_length, np.float32)
    padded[left_padding : left_padding + len(samples)] = samples
    return sliding_window_view(padded, frame_length)[::hop_length][:frame_count]


def frame_with_preemphasis(samples: Samples) -> np.ndarray:
    """Apply first-order pre-emphasis and return (frames, FRAME_LENGTH) frames."""
    filtered = samples.copy()
    filtered[1:] -= _PRE_EMPHASIS * samples[:-1]
    return frame_signal(filtered)


def iterate_blocks(frames: np.ndarray) -> Iterator[np.ndarray]:
    """Yield consecutive slices of at most `BLOCK_FRAMES` rows."""
    return (frames[start : start + BLOCK_FRAMES] for start in range(0, len(frames), BLOCK_FRAMES))


def get_frame_slice(start: float, end: float, frame_count: int, hop_seconds: float = HOP_SECONDS) -> slice:
    """Convert an interval in seconds to a non-empty slice within `frame_count` frames."""
    first = min(round(start / hop_seconds), frame_count - 1)
    return slice(first, min(max(round(end / hop_seconds), first + 1), frame_count))


def compute_power_spectra(frames: np.ndarray) -> np.ndarray:
    """Return (frames, 513) power spectra of (frames, FRAME_LENGTH) frames, under a Hamming window."""
    padded = np.zeros((len(frames), FFT_SIZE), np.float32)
    np.multiply(frames, _HAMMING_WINDOW, out=padded[:, :FRAME_LENGTH])
    # With `norm` set, NumPy stays in single precision, which is several times faster.
    return np.asarray(np.square(np.abs(np.fft.rfft(padded, norm="ortho"))))


def compute_energy_db(frames: np.ndarray) -> np.ndarray:
    """Return (frames,) mean power in dBFS."""
    return np.asarray(10 * np.log10(np.einsum("ij,ij->i", frames, frames) / FRAME_LENGTH + 1e-14))


def estimate_peak_level(levels: np.ndarray) -> float:
    """Return the 15th highest of the per-frame `levels` (at least their median), which is robust to clicks."""
    rank = max(len(levels) - 15, len(levels) // 2)
    return float(np.partition(levels, rank)[rank])


def detect_speech_frames(energy_db: np.ndarray) -> np.ndarray:
    """Energy-based voice activity detection. Return a (frames,) mask with at least one frame set."""
    peak_db, rank = estimate_peak_level(energy_db), len(energy_db) // 12
    noise_floor_db = np.partition(energy_db, rank)[rank]
    return np.asarray(energy_db >= np.clip(noise_floor_db + 8, peak_db - 28, peak_db - 10))


def estimate_noise_spectrum(frames: np.ndarray, energy_db: np.ndarray) -> np.ndarray:
    """Return the (513,) mean power spectrum of up to 40 frames from the quietest tenth.

    Digital silence (70 dB or more below the peak) is excluded, as it does not represent the background noise.
    """
    audible = np.flatnonzero(energy_db > estimate_peak_level(energy_db) - 70)
    quietest = audible[np.argsort(energy_db[audible])[: len(audible) // 10 + 1]]
    return np.asarray(compute_power_spectra(frames[quietest[:: len(quietest) // 40 + 1]]).mean(axis=0))


@dataclass(frozen=True)
class NoiseProfile:
    #: (513,): the power to subtract from each frequency bin.
    power: np.ndarray
    #: The minimum fraction of its power that a bin retains.
    floor: float

    def subtract_from(self, spectra: np.ndarray) -> np.ndarray:
        """Apply spectral subtraction to (frames, 513) power spectra."""
        return np.asarray(np.maximum(spectra - self.power, self.floor * spectra))
