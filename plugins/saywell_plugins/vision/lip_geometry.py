"""Measurements of lip landmarks, in units of the interocular distance.

`points` is a complex (..., 20) array: 12 points on the outer contour of the lips, then 8 on the inner contour.
"""

from dataclasses import dataclass

import numpy as np

#: Slightly above the landmark jitter on a motionless face.
_MIN_MOVEMENT = 0.035
#: Lip positions are not interpolated across a longer gap between tracked frames.
_MAX_INTERPOLATION_SECONDS = 0.13


@dataclass(frozen=True)
class LipTrack:
    """The lip landmarks in the frames where the lips were visible."""

    #: (frames,): seconds, increasing.
    times: np.ndarray
    #: (frames, 20): landmarks 48-67, upright and centred on their mean.
    points: np.ndarray


def compute_aperture(points: np.ndarray) -> np.ndarray:
    """Return the vertical gap between the inner edges of the lips."""
    return np.asarray((points[..., 17:20] - points[..., 13:16]).imag.mean(axis=-1))


def compute_height(points: np.ndarray) -> np.ndarray:
    """Return the distance from the top of the upper lip to the bottom of the lower lip, which follows the jaw."""
    return np.asarray((points[..., 8:11] - points[..., 2:5]).imag.mean(axis=-1))


def compute_width(points: np.ndarray) -> np.ndarray:
    """Return the distance between the corners of the mouth."""
    return np.asarray((points[..., 6] - points[..., 0]).real)


def has_movement(track: LipTrack) -> bool:
    """Return False for a photograph, a frozen frame or a printed mask."""
    smoothed_height = np.convolve(compute_height(track.points), np.ones(3) / 3, "valid")
    return bool(np.ptp(smoothed_height) >= _MIN_MOVEMENT)


def compute_lip_features(points: np.ndarray) -> np.ndarray:
    """Return (frames, 46): 20 x and 20 y coordinates, then inner and outer heights, widths and aspect ratios."""
    heights = np.stack([compute_aperture(points), compute_height(points)], axis=-1)
    widths = np.stack([(points[..., 16] - points[..., 12]).real, compute_width(points)], axis=-1)
    aspect_ratios = heights / np.maximum(widths, 0.1)
    return np.concatenate(
        [points.real, points.imag, heights, widths, aspect_ratios], axis=-1, dtype=np.float32
    )


def resample_track(track: LipTrack, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (len(times), 20) interpolated points, and a (len(times),) mask of where the lips were visible."""
    points = np.stack([np.interp(times, track.times, trajectory) for trajectory in track.points.T], axis=-1)
    padded_times = np.r_[-np.inf, track.times, np.inf]
    next_indices = np.searchsorted(padded_times, times)
    to_next, to_previous = padded_times[next_indices] - times, times - padded_times[next_indices - 1]
    is_visible = (to_next + to_previous <= _MAX_INTERPOLATION_SECONDS) | (
        np.minimum(to_next, to_previous) <= 0.03
    )
    return points, is_visible
