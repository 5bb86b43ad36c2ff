"""Audio fingerprints that detect a copied recording after re-encoding, editing or a change of speed.

Each 10 ms frame is a 32-bit code. A bit is set if the energy difference between two adjacent narrow bands
increased over time. The bands resolve the voice's harmonics, which another speaker does not reproduce.
Low-energy frames, which codecs distort, are stored as zero and excluded from comparisons.

A query is fingerprinted at many speeds. Exact matches of half codes vote for a (speed, offset) pair in a
reference, as in Haitsma and Kalker (2002), and only the pairs with the most votes are compared in full.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from saywell.audio import SAMPLE_RATE, Samples

#: A match has a similarity above this. Unrelated audio gives about 0.
MATCH_THRESHOLD = 0.3

_HOP_SAMPLES, _WINDOW_SAMPLES = 160, 1024
#: The spectrogram is oversampled by this factor on both axes, so that it can be warped to another speed.
_OVERSAMPLING = 2
_FRAME_BITS = 32
#: 33 bands of three FFT bins, from 250 Hz to 1.8 kHz: a range that even low-quality codecs preserve.
_BAND_EDGE_BINS = 15.5 + 3 * np.arange(_FRAME_BITS + 2)
_DELTA_LAG_FRAMES = 3
_MAX_DURATION_SECONDS = 20
#: The signal level is that of the frame at this rank, so that a click does not determine it.
_LEVEL_RANK = 14
_MIN_FRAME_COUNT = 8
#: Playback speeds from 0.8 to 1.25, in steps of 1%.
_SPEEDS = 1.01 ** np.arange(-23, 24)
#: (time scale, frequency scale) pairs: resampling, a change of tempo alone, and a change of pitch alone.
_WARPS = sorted({warp for speed in _SPEEDS.tolist() for warp in ((speed, speed), (speed, 1.0), (1.0, speed))})
#: Limits on the frames of each warp that vote, and on the reference positions that each half code votes for.
_MAX_VOTING_FRAMES, _MAX_HITS_PER_CODE = 200, 64
_MAX_CANDIDATE_COUNT = 40
#: A comparison spans at most this many frames, because the speed is known to only 0.5%.
_MAX_COMPARED_FRAMES = 400
#: The chance agreement of `n` frames is about this coefficient divided by the square root of `n`.
_CHANCE_COEFFICIENT = 1.5

type Codes = NDArray[np.uint32]


def _get_level(energies: NDArray[np.floating], rank: int) -> float:
    return float(np.sort(energies)[-min(rank, len(energies))])


def _compute_cumulative_spectrogram(samples: Samples) -> NDArray[np.float64]:
    """Return power summed up to each bin, shape (frames, bins), for the first 20 s after the onset."""
    blocks = samples[: len(samples) // _WINDOW_SAMPLES * _WINDOW_SAMPLES].reshape(-1, _WINDOW_SAMPLES)
    block_energy = np.einsum("ij,ij->i", blocks, blocks)
    if not block_energy.any():
        return np.zeros((0, 0))
    onset = int(np.argmax(block_energy > _get_level(block_energy, 3) / 100)) * _WINDOW_SAMPLES
    start, end = max(onset - _WINDOW_SAMPLES, 0), onset + _MAX_DURATION_SECONDS * SAMPLE_RATE
    speech = np.pad(samples[start:end], _WINDOW_SAMPLES)
    window = np.hanning(_WINDOW_SAMPLES).astype(np.float32)
    frames = sliding_window_view(speech, _WINDOW_SAMPLES)[:: _HOP_SAMPLES // _OVERSAMPLING] * window
    bin_count = int(_BAND_EDGE_BINS[-1] * _SPEEDS[-1] * _OVERSAMPLING) + 3
    spectrum = np.fft.rfft(frames, _WINDOW_SAMPLES * _OVERSAMPLING)[:, :bin_count]
    return np.cumsum(np.abs(spectrum) ** 2, axis=1, dtype=np.float64)


def _compute_codes(spectrogram: NDArray[np.float64], time_scale: float, frequency_scale: float) -> Codes:
    """Return the codes of the original, given that its tempo and pitch were multiplied by these scales."""
    if not spectrogram.size:
        return np.zeros(0, np.uint32)
    frame_indexes = np.rint(np.arange(0, len(spectrogram) - 1, _OVERSAMPLING / time_scale)).astype(int)
    fractions, edge_bins = np.modf(_BAND_EDGE_BINS * frequency_scale * _OVERSAMPLING - 0.5)
    lower, upper = (spectrogram[np.ix_(frame_indexes, edge_bins.astype(int) + step)] for step in (0, 1))
    band_energy = np.diff(lower + (upper - lower) * fractions, axis=1)
    slopes = np.diff(band_energy, axis=1)
    bits = np.ascontiguousarray(slopes[_DELTA_LAG_FRAMES:] > slopes[:-_DELTA_LAG_FRAMES])
    codes = np.packbits(bits, axis=1).view("<u4")[:, 0]
    frame_energy = band_energy.sum(axis=1)
    code_energy = np.minimum(frame_energy[_DELTA_LAG_FRAMES:], frame_energy[:-_DELTA_LAG_FRAMES])
    return np.where(code_energy > _get_level(code_energy, _LEVEL_RANK) / 150, codes, 0).astype("<u4")


def compute_fingerprint(samples: Samples) -> bytes:
    """Return a little-endian uint32 per frame of the first 20 s after the onset; empty for silence."""
    return FingerprintQuery(samples).fingerprint


class FingerprintQuery:
    """A recording that can be compared with stored fingerprints at any offset and speed."""

    def __init__(self, samples: Samples) -> None:
        self._spectrogram = _compute_cumulative_spectrogram(samples)
        self.fingerprint = _compute_codes(self._spectrogram, 1, 1).tobytes()

    @cached_property
    def _warped_codes(self) -> list[Codes]:
        return [_compute_codes(self._spectrogram, *warp) for warp in _WARPS]

    def matches_any(self, references: Sequence[bytes]) -> bool:
        return self.compute_max_similarity(references) > MATCH_THRESHOLD

    def compute_max_similarity(self, references: Sequence[bytes]) -> float:
        """Return the highest similarity to one of `references`: at most 1, and 0 if there is no candidate."""
        reference_codes = [np.frombuffer(reference, "<u4") for reference in references]
        if not self.fingerprint or not any(codes.any() for codes in reference_codes):
            return 0
        starts = np.cumsum([0, *map(len, reference_codes)])
        similarities = [0.0]
        for warp_index, frame_index, position in self._find_candidates(np.concatenate(reference_codes)):
            reference_index = int(np.searchsorted(starts, position, side="right")) - 1
            query, reference = self._warped_codes[warp_index], reference_codes[reference_index]
            offset = position - int(starts[reference_index]) - frame_index
            similarities.append(_compute_similarity(query, reference, offset, frame_index))
        return max(similarities)

    def _find_candidates(self, reference_codes: Codes) -> list[list[int]]:
        """Return [warp index, query frame index, index into `reference_codes`] of the best-supported alignments."""
        voting_frames = []
        for codes in self._warped_codes:
            active_indexes = np.flatnonzero(codes)
            voting_frames.append(active_indexes[:: 1 + len(active_indexes) // _MAX_VOTING_FRAMES])
        warp_indexes = np.repeat(np.arange(len(_WARPS)), list(map(len, voting_frames)))
        frame_indexes = np.concatenate(voting_frames)
        query_codes = np.concatenate(list(map(np.take, self._warped_codes, voting_frames, strict=True)))
        positions = np.flatnonzero(reference_codes)
        hits = []
        # Overlapping 16-bit substrings of the codes.
        for shift in (0, 8, 16):
            keys = (reference_codes[positions] >> shift).astype(np.uint16)
            query_keys = (query_codes >> shift).astype(np.uint16)
            key_counts = np.bincount(keys, minlength=1 << 16)
            hit_counts = key_counts[query_keys]
            hit_counts[hit_counts > _MAX_HITS_PER_CODE] = 0
            query_indexes = np.repeat(np.arange(len(query_keys)), hit_counts)
            first_ranks = (np.cumsum(key_counts) - key_counts)[query_keys]
            ranks = np.repeat(first_ranks - (np.cumsum(hit_counts) - hit_counts), hit_counts) + np.arange(
                len(query_indexes)
            )
            matched_positions = positions[np.argsort(keys, kind="stable")[ranks]]
            hits.append(
                np.stack([warp_indexes[query_indexes], frame_indexes[query_indexes], matched_positions])
            )
        all_hits = np.concatenate(hits, axis=1)
        alignments = (all_hits[2] - all_hits[1]) * len(_WARPS) + all_hits[0]
        _, first_hits, vote_counts = np.unique(alignments, return_index=True, return_counts=True)
        best_hits = first_hits[np.argsort(-vote_counts)[:_MAX_CANDIDATE_COUNT]]
        candidates: list[list[int]] = all_hits[:, best_hits].T.tolist()
        return candidates


def _compute_similarity(query: Codes, reference: Codes, offset: int, center_index: int) -> float:
    """Return the bit correlation above chance near `center_index`. `query[i]` is at `reference[i + offset]`."""
    window_start = max(center_index - _MAX_COMPARED_FRAMES // 2, 0)
    start = max(window_start, -offset)
    end = min(window_start + _MAX_COMPARED_FRAMES, len(query), len(reference) - offset)
    query_part, reference_part = query[start:end], reference[start + offset : end + offset]
    is_active = (query_part != 0) & (reference_part != 0)
    frame_count = int(is_active.sum())
    # One similar syllable in two longer recordings is not evidence of a copy.
    comparable_count = min(
        int(np.count_nonzero(query)), int(np.count_nonzero(reference)), _MAX_COMPARED_FRAMES // 4
    )
    if frame_count < max(_MIN_FRAME_COUNT, comparable_count // 2):
        return 0
    bit_error_rate = np.bitwise_count(query_part ^ reference_part)[is_active].mean() / _FRAME_BITS
    return float(1 - 2 * bit_error_rate - _CHANCE_COEFFICIENT / np.sqrt(frame_count))
