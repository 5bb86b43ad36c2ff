"""Rules that detect missing lip rounding, closure or opening, relative to the speaker's resting mouth.

Distances are in units of the interocular distance. The thresholds lie just outside the range of correct speech by
GRID's training speaker, whose lip movements are small.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from saywell.reading import AlignedPhone
from saywell.text.phones import VOWELS
from saywell_plugins.vision.lip_geometry import LipTrack, compute_aperture, compute_height, compute_width

LipGesture = Literal["rounding", "closure", "opening"]

GESTURE_BY_PHONE: dict[str, LipGesture] = {
    "UW": "rounding", "W": "rounding", "P": "closure", "B": "closure", "M": "closure",
    "AE": "opening", "AA": "opening",
}  # fmt: skip
#: Shorter vowels are reduced by native speakers too, so they are not checked.
MIN_FULL_VOWEL_SECONDS = 0.075
#: Rounding is missing if the minimum width during the phone exceeds this multiple of the resting width.
_MAX_ROUNDED_WIDTH_RATIO = {"W": 1.0, "UW": 1.03}
#: Closure is missing if the minimum aperture exceeds the closed mouth's by more than this.
_MAX_CLOSURE_APERTURE = 0.075
#: Opening is missing if the maximum movement away from the closed mouth is less than this.
_MIN_OPENING_MOVEMENT = 0.045
#: An aperture of this size counts as open, even if the mouth is never seen closed.
_OPEN_APERTURE = 0.13
#: The aperture jitter of the speaker that the thresholds come from. Any excess jitter is added to them.
_REFERENCE_JITTER = 0.015
#: How far a lip gesture may start before its phone, and end after it.
_ANTICIPATION_SECONDS, _CARRYOVER_SECONDS = 0.07, 0.03
#: A closure could fall entirely within a longer interval between frames.
_MAX_FRAME_INTERVAL_SECONDS = 0.07
#: Approximate relative mouth height. Other vowels default to 0.7, and other consonants to 0.5.
_EXPECTED_OPENNESS = {
    **dict.fromkeys(("P", "B", "M", "F", "V", "W"), 0.0),
    **dict.fromkeys(("UW", "UH", "OW", "AO", "R"), 0.3),
    **dict.fromkeys(("AA", "AE", "AW", "AY", "EH", "EY"), 1.0),
}
#: Candidate delays of the video relative to the audio; negative if the video leads.
_CANDIDATE_LAGS_SECONDS = np.arange(-0.16, 0.31, 0.02)
#: The minimum number of phones from which the lag can be estimated.
_MIN_SYNC_PHONE_COUNT = 8
#: The minimum correlation between observed and expected openness at which the lips count as synchronised.
_MIN_SYNC_CORRELATION = 0.3
#: The gain in correlation that excluding a fault must give, for the fault to be preferred to a lag.
_FAULT_CORRELATION_MARGIN = 0.05


@dataclass(frozen=True)
class LipFault:
    gesture: LipGesture
    #: An index into the `phones` passed to `find_lip_faults`.
    phone_index: int
    #: The distance by which the threshold was exceeded.
    excess: float
    #: Both (20,): the lips at their nearest to the target during the phone, and at rest.
    points: np.ndarray
    rest_points: np.ndarray


def find_lip_faults(track: LipTrack, phones: Sequence[AlignedPhone]) -> list[LipFault] | None:
    """Return the faults, largest excess first, or None if the track is not synchronised with `phones`."""
    # In a short sentence, one real fault lowers the correlation enough to hide itself. So synchronisation is also
    # estimated without the worst fault and its adjacent phones.
    worst_indices = [fault.phone_index for fault in _apply_rules(track, phones, (0, 0))[:1]]
    other_phones = [
        phone for index, phone in enumerate(phones) if all(abs(index - worst) > 1 for worst in worst_indices)
    ]
    correlation, lag_range = _estimate_synchronisation(track, phones)
    if worst_indices and len(other_phones) >= _MIN_SYNC_PHONE_COUNT:
        correlation, lag_range = max(
            (correlation + _FAULT_CORRELATION_MARGIN, lag_range),
            _estimate_synchronisation(track, other_phones),
        )
    return _apply_rules(track, phones, lag_range) if correlation >= _MIN_SYNC_CORRELATION else None


def _apply_rules(
    track: LipTrack, phones: Sequence[AlignedPhone], lag_range: tuple[float, float]
) -> list[LipFault]:
    starts, ends = np.array([(phone.start, phone.end) for phone in phones]).T
    is_speech = ((track.times[:, None] > starts - 0.15) & (track.times[:, None] < ends + 0.15)).any(axis=1)
    apertures = compute_aperture(track.points)
    # Many people rest with their lips apart, so the closed shape comes from the smallest apertures in the video.
    closed = _compute_median_shape(track.points[apertures <= np.percentile(apertures, 15)])
    rest = _compute_median_shape(track.points[~is_speech]) if (~is_speech).sum() >= 4 else closed
    # A speaker who smiles only while speaking rounds from that width. For one word, the lips may be pre-rounded.
    width_percentile = 50 if len(phones) >= _MIN_SYNC_PHONE_COUNT else 90
    typical_width = np.percentile(compute_width(track.points), width_percentile)
    baseline_width = max(float(compute_width(rest)), float(typical_width))
    # Facial hair increases landmark jitter.
    jitter = float(np.median(np.abs(np.diff(apertures, 2)))) if len(apertures) > 2 else 0
    tolerance = max(jitter - _REFERENCE_JITTER, 0)

    faults = []
    for index, phone in enumerate(phones):
        gesture = GESTURE_BY_PHONE.get(phone.phone)
        is_short = phone.end - phone.start < MIN_FULL_VOWEL_SECONDS
        if gesture is None or (phone.phone in VOWELS and (phone.stress == 0 or is_short)):
            continue
        points = _slice_track(
            track,
            phone.start - _ANTICIPATION_SECONDS + lag_range[0],
            phone.end + _CARRYOVER_SECONDS + lag_range[1],
        )
        if points is None:
            continue
        aperture_change = compute_aperture(points) - compute_aperture(closed)
        if gesture == "rounding":
            excess = compute_width(points) - _MAX_ROUNDED_WIDTH_RATIO[phone.phone] * baseline_width
        elif gesture == "closure":
            excess = aperture_change - _MAX_CLOSURE_APERTURE
        else:
            movement = np.maximum(compute_height(points) - compute_height(closed), aperture_change)
            excess = np.minimum(_MIN_OPENING_MOVEMENT - movement, _OPEN_APERTURE - compute_aperture(points))
        if excess.min() > tolerance:
            faults.append(LipFault(gesture, index, float(excess.min()), points[excess.argmin()], rest))
    return sorted(faults, key=lambda fault: -fault.excess)


def _compute_median_shape(points: np.ndarray) -> np.ndarray:
    return np.asarray(np.median(points.real, axis=0) + 1j * np.median(points.imag, axis=0))


def _slice_track(track: LipTrack, start: float, end: float) -> np.ndarray | None:
    """Return the points from `start` to `end` seconds, or None if the track does not cover that interval densely."""
    first, stop = np.searchsorted(track.times, [start, end])
    if first == 0 or stop == len(track.times):
        return None
    if np.diff(track.times[first - 1 : stop + 1]).max() > _MAX_FRAME_INTERVAL_SECONDS:
        return None
    return track.points[first:stop]


def _estimate_synchronisation(
    track: LipTrack, phones: Sequence[AlignedPhone]
) -> tuple[float, tuple[float, float]]:
    """Return the best correlation over all lags, and the (minimum, maximum) video lag in seconds to allow for."""
    covered = [phone for phone in phones if track.times[0] <= phone.start and phone.end <= track.times[-1]]
    if len(covered) < _MIN_SYNC_PHONE_COUNT:
        return _MIN_SYNC_CORRELATION if covered else 0, (-0.06, 0.1)
    correlations = _compute_lag_correlations(track, covered)
    best_index = int(correlations.argmax())
    zero_lag_correlation = correlations[np.abs(_CANDIDATE_LAGS_SECONDS) < 0.05].max()
    is_lagged = correlations[best_index] > zero_lag_correlation + 0.2
    lag = float(_CANDIDATE_LAGS_SECONDS[best_index]) if is_lagged else 0.0
    # The range always includes 0, so a lag can only suppress a fault, never cause one.
    return float(correlations[best_index]), (min(lag, 0), max(lag, 0))


def _compute_lag_correlations(track: LipTrack, phones: Sequence[AlignedPhone]) -> np.ndarray:
    """Return the correlation of observed with expected mouth openness at each of `_CANDIDATE_LAGS_SECONDS`."""
    phone_times = [np.arange(phone.start, phone.end, 0.01) for phone in phones]
    openness = [
        _EXPECTED_OPENNESS.get(phone.phone, 0.7 if phone.phone in VOWELS else 0.5) for phone in phones
    ]
    expected = np.repeat(openness, [len(times) for times in phone_times])
    expected = np.convolve(expected - expected.mean(), np.hanning(9), "same")
    observed = np.interp(
        np.concatenate(phone_times) + _CANDIDATE_LAGS_SECONDS[:, None] - 0.02,
        track.times,
        compute_height(track.points) + compute_aperture(track.points),
    )
    observed -= observed.mean(axis=1, keepdims=True)
    return np.asarray(
        observed @ expected / (np.linalg.norm(observed, axis=1) * np.linalg.norm(expected) + 1e-9)
    )
