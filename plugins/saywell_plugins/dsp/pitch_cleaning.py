"""Corrects the octave errors of an F0 track, and removes its outliers."""

from itertools import pairwise
from statistics import median

import numpy as np

from saywell_plugins.dsp.pitch import compute_median_pitch

#: A larger step between consecutive voiced frames is a discontinuity: a voice cannot glide that fast.
_MAX_STEP_SEMITONES = 3.5
#: Segments that are at most this many frames apart belong to one voiced run.
_MAX_GAP_FRAMES = 3
#: The pitch may change by this much between voiced runs, as at an accent or a new phrase.
_MAX_RESET_SEMITONES = 7.0
#: A discontinuity inside a voiced run costs this many times more than one between runs.
_IN_RUN_WEIGHT = 2.5
#: The cost of transposing a segment by an octave, in semitones of discontinuity: fixed, and per frame.
_SHIFT_COST, _SHIFT_COST_PER_FRAME = 2.0, 0.55
#: The cost per frame of each semitone by which a segment lies below the speaker's range, as subharmonics do.
_MIN_USUAL_SEMITONES, _SUBHARMONIC_COST = -8.0, 0.3
#: A segment of fewer frames is discarded if it is over `_MAX_OUTLIER_SEMITONES` from both its neighbours.
_MIN_RELIABLE_FRAMES = 5
_MAX_OUTLIER_SEMITONES = 5.0

#: The (start, stop) indices of a continuous part of the track.
type _Segment = tuple[int, int]


def clean_pitch_track(pitch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the reliable frames of `pitch` (Hz, 0 if unvoiced), and their corrected pitch.

    Both are (points,). The pitch is in semitones relative to the track's median.
    """
    frames = np.flatnonzero(pitch)
    if not len(frames):
        return frames, np.zeros(0)
    semitones = 12 * np.log2(pitch[frames].astype(float) / compute_median_pitch(pitch))
    is_same_run = np.diff(frames) <= _MAX_GAP_FRAMES
    segments = _list_segments(semitones, is_same_run)
    shifts = _select_octave_shifts(semitones.tolist(), segments, is_same_run.tolist())
    if any(shifts):
        semitones += np.repeat(shifts, [stop - start for start, stop in segments])
        segments = _list_segments(semitones, is_same_run)
    is_reliable = _find_reliable_points(semitones.tolist(), segments)
    return frames[is_reliable], semitones[is_reliable]


def _list_segments(semitones: np.ndarray, is_same_run: np.ndarray) -> list[_Segment]:
    """Split the points at discontinuities, and after each point `i` for which `is_same_run[i]` is false."""
    is_break = ~is_same_run | (np.abs(np.diff(semitones)) > _MAX_STEP_SEMITONES)
    return list(pairwise([0, *(np.flatnonzero(is_break) + 1).tolist(), len(semitones)]))


def _select_octave_shifts(
    values: list[float], segments: list[_Segment], is_same_run: list[bool]
) -> list[int]:
    """Return each segment's transposition, -12, 0 or 12, from a Viterbi search for the most continuous track."""
    shifts = (0, -12, 12)
    costs, backpointers = [0.0] * len(shifts), []
    for start, stop in segments:
        step = values[start] - values[max(start - 1, 0)]
        is_in_run = start and is_same_run[start - 1]
        max_step, weight = (_MAX_STEP_SEMITONES, _IN_RUN_WEIGHT) if is_in_run else (_MAX_RESET_SEMITONES, 1)
        frame_count, level = stop - start, values[(start + stop) // 2]
        transitions = [
            min(
                (cost + weight * max(abs(step + shift - previous_shift) - max_step, 0), index)
                for index, (cost, previous_shift) in enumerate(zip(costs, shifts, strict=True))
            )
            for shift in shifts
        ]
        backpointers.append([index for _, index in transitions])
        costs = [
            cost
            + bool(shift) * (_SHIFT_COST + _SHIFT_COST_PER_FRAME * frame_count)
            + _SUBHARMONIC_COST * frame_count * max(_MIN_USUAL_SEMITONES - level - shift, 0)
            for (cost, _), shift in zip(transitions, shifts, strict=True)
        ]
    index, path = costs.index(min(costs)), []
    for indices in reversed(backpointers):
        path.append(shifts[index])
        index = indices[index]
    return path[::-1]


def _find_reliable_points(values: list[float], segments: list[_Segment]) -> np.ndarray:
    """Return a mask without the short segments that are far from the long segments on both sides."""
    is_reliable = np.zeros(len(values), bool)
    for start, stop in segments:
        is_reliable[start:stop] = stop - start >= _MIN_RELIABLE_FRAMES
    anchors = np.flatnonzero(is_reliable)
    for start, stop in segments:
        if stop - start < _MIN_RELIABLE_FRAMES:
            index = int(anchors.searchsorted(start))
            neighbours = [values[anchor] for anchor in anchors[max(index - 1, 0) : index + 1]] or [0]
            level = median(values[start:stop])
            is_reliable[start:stop] = any(
                abs(level - other) <= _MAX_OUTLIER_SEMITONES for other in neighbours
            )
    return is_reliable
