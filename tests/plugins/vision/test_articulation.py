"""The lip articulation rules, on synthetic landmark tracks."""

import numpy as np
import pytest

from saywell.reading import AlignedPhone
from saywell_plugins.vision.articulation import find_lip_faults
from saywell_plugins.vision.lip_geometry import LipTrack
from saywell_plugins.vision.rendering import sample_ellipse

SYMBOLS = "S EH B AE T S UW N EY M AY W EH L AA P EH N".split()  # noqa: SIM905
PHONES = [
    AlignedPhone(symbol, None, 0.5 + 0.2 * index, 0.7 + 0.2 * index) for index, symbol in enumerate(SYMBOLS)
]
#: (width, aperture)
CLOSED, ROUNDED, OPEN, SPREAD, NEUTRAL = (0.8, 0.02), (0.68, 0.08), (0.8, 0.25), (0.88, 0.14), (0.8, 0.1)
CORRECT_SHAPES = {
    **dict.fromkeys(("B", "M", "P"), CLOSED),
    **dict.fromkeys(("UW", "W"), ROUNDED),
    **dict.fromkeys(("AE", "AA", "EH", "EY", "AY"), OPEN),
}


def build_lip_points(width, aperture):
    return np.r_[sample_ellipse(12, width, 0.25 + aperture), sample_ellipse(8, width * 0.8, aperture)]


def build_track(wrong_shapes=None, *, frame_rate=30, lag_seconds=0.0, rest_shape=CLOSED, scale=1.0):
    """Each of `wrong_shapes`, by phone symbol, extends slightly beyond its phone, as in real coarticulation."""
    times = np.arange(0, 4.8, 1 / frame_rate)
    shapes = np.tile(rest_shape, (len(times), 1))
    for phone in PHONES:
        shapes[(times >= phone.start) & (times < phone.end)] = CORRECT_SHAPES.get(phone.phone, NEUTRAL)
    for symbol, shape in (wrong_shapes or {}).items():
        phone = PHONES[SYMBOLS.index(symbol)]
        shapes[(times >= phone.start - 0.1) & (times < phone.end + 0.05)] = shape
    return LipTrack(times + lag_seconds, scale * np.array([build_lip_points(*shape) for shape in shapes]))


def list_faults(track):
    return [(fault.gesture, SYMBOLS[fault.phone_index]) for fault in find_lip_faults(track, PHONES)]


@pytest.mark.parametrize(
    "options", [{}, {"lag_seconds": 0.2}, {"lag_seconds": -0.14}, {"rest_shape": OPEN}, {"scale": 1.25}]
)
def test_correct_shapes_produce_no_faults(options):
    assert list_faults(build_track(**options)) == []


@pytest.mark.parametrize("scale", [0.85, 1.2])
@pytest.mark.parametrize(
    ("symbol", "shape", "gesture"),
    [
        *((symbol, SPREAD, "rounding") for symbol in ("UW", "W")),
        *((symbol, (0.8, 0.17), "closure") for symbol in "PBM"),
        *((symbol, (0.8, 0.04), "opening") for symbol in ("AE", "AA")),
    ],
)
def test_wrong_shape_is_detected_at_any_mouth_size(symbol, shape, gesture, scale):
    assert list_faults(build_track({symbol: shape}, scale=scale)) == [(gesture, symbol)]


def test_closure_is_not_checked_at_a_low_frame_rate():
    assert list_faults(build_track({"M": OPEN}, frame_rate=10)) == []


def test_track_uncorrelated_with_the_speech_returns_none():
    times = build_track().times
    points = np.array([build_lip_points(0.9, 0.15 + 0.1 * np.sin(time * 3)) for time in times])
    assert find_lip_faults(LipTrack(times, points), PHONES) is None
