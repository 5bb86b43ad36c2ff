"""Per-vowel features for the `vowel-svm` and `forest` classifiers. They need `mfcc-normalised` and `pitch`."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from saywell.reading import AlignedPhone, Reading, Recording
from saywell_plugins.dsp.lpc import estimate_formants_at
from saywell_plugins.dsp.mfcc import CEPSTRUM_SIZE
from saywell_plugins.dsp.pitch import PITCH_HOP_SECONDS, compute_median_pitch, estimate_warp_factor
from saywell_plugins.dsp.spectrum import get_frame_slice
from saywell_plugins.models.projection import apply_layers, splice_frames
from saywell_plugins.phone_features.phrasing import compute_articulation_rate, find_syllable_nuclei

#: The columns of `_compute_base_features` that hold the 39 mean MFCCs and the two durations.
MFCC_AND_DURATION_COLUMNS = np.r_[:39, 104, 105]
#: Before these consonants, native speakers also merge neighbouring vowels: "feel" and "fill", "pin" and "pen".
_MERGER_CONTEXTS = frozenset({"R", "L", "M", "N", "NG"})


def find_contrastive_vowels(reading: Reading) -> list[int]:
    """Return the indices in `Alignment.phones` of the stressed vowels that are not in a merger context.

    Vowel contrasts are weak in all other positions.
    """
    words = reading.alignment.spoken
    vowels = {vowel for word in words for vowel, is_stressed in find_syllable_nuclei(word) if is_stressed}
    vowels -= {
        phone
        for word in words
        for phone, next_phone in pairwise(word.phones)
        if next_phone.phone in _MERGER_CONTEXTS
    }
    return [index for index, phone in enumerate(reading.alignment.phones) if phone in vowels]


def estimate_vowel_formants(recording: Recording, vowel: AlignedPhone) -> np.ndarray:
    """Return (3,): F1, F2 and F3 in Hz at the vowel's midpoint, or 0 where one is not found."""
    warp_factor = estimate_warp_factor(recording.feature("pitch"))
    return estimate_formants_at(recording.samples, (vowel.start + vowel.end) / 2, warp_factor)


def compute_phonetic_features(reading: Reading, vowel: AlignedPhone) -> np.ndarray:
    """Return (110,): the base features, three log formants normalised for vocal tract length, and log F0."""
    pitch = reading.recording.feature("pitch")
    formants = estimate_vowel_formants(reading.recording, vowel) / estimate_warp_factor(pitch)
    span = get_frame_slice(vowel.start, vowel.end, len(pitch), PITCH_HOP_SECONDS)
    return np.concatenate(
        [
            _compute_base_features(reading, vowel),
            np.log(formants.clip([200, 600, 1500], [1200, 3300, 4200])),
            [math.log(compute_median_pitch(pitch[span]))],
        ]
    )


def compute_tandem_features(
    reading: Reading, vowel: AlignedPhone, projection: Sequence[np.ndarray]
) -> np.ndarray:
    """Return the base features, then the mean output of the tandem `projection` in each third of the vowel."""
    mfcc = reading.recording.feature("mfcc-normalised")
    frame_indices = _sample_frame_indices(get_frame_slice(vowel.start, vowel.end, len(mfcc)))
    projected = apply_layers(splice_frames(mfcc, frame_indices), projection).reshape(3, 3, -1).mean(axis=1)
    return np.concatenate([_compute_base_features(reading, vowel), projected.ravel()])


def _compute_base_features(reading: Reading, vowel: AlignedPhone) -> np.ndarray:
    """Return (106,): the 39 mean MFCCs; the 13 static MFCCs before the vowel, in each third of it and after it;
    and its log duration, in seconds and relative to the speaker's mean phone duration.
    """
    mfcc = reading.recording.feature("mfcc-normalised")
    span = get_frame_slice(vowel.start, vowel.end, len(mfcc))
    context_offsets = np.arange(1, 4)
    frame_indices = np.concatenate(
        [span.start - 1 - context_offsets, _sample_frame_indices(span), span.stop + context_offsets]
    )
    frames = mfcc.take(frame_indices, axis=0, mode="clip")
    trajectory = frames[:, :CEPSTRUM_SIZE].reshape(5, 3, CEPSTRUM_SIZE).mean(axis=1).ravel()
    duration = vowel.end - vowel.start
    log_durations = [math.log(duration), math.log(duration * reading.shared(_compute_reading_rate))]
    return np.concatenate([mfcc[span].mean(axis=0), trajectory, log_durations])


def _sample_frame_indices(span: slice) -> np.ndarray:
    """Return nine evenly spaced frame indices, three for each third of `span`."""
    return np.linspace(span.start, span.stop - 1, 9).round().astype(int)


def _compute_reading_rate(reading: Reading) -> float:
    return compute_articulation_rate(reading.alignment)
