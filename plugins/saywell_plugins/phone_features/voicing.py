"""Detects whispered speech, from the excitation of a reading's vowels."""

import numpy as np

from saywell.audio import SAMPLE_RATE
from saywell.reading import Reading
from saywell.text.phones import VOWELS
from saywell_plugins.dsp.excitation import measure_excitation
from saywell_plugins.dsp.pitch import PITCH_HOP_SECONDS

#: The pitch tracker mistakes a whisper's first formant for F0, but in a smaller fraction of vowel frames than this.
_MAX_VOICED_FRACTION = 0.9
_MAX_CEPSTRAL_PEAK = 4.3
_MAX_RESIDUAL_KURTOSIS = 3.8
#: The bounds on the number of frames that are analysed.
_MIN_FRAME_COUNT, _MAX_FRAME_COUNT = 4, 10


def is_whispered(reading: Reading) -> bool:
    """Return whether the vowels have neither harmonics, as in modal voice, nor pulses, as in creaky voice."""
    vowels = [phone for phone in reading.alignment.phones if phone.phone in VOWELS]
    is_voiced = (reading.recording.feature("pitch") > 0).tolist()
    vowel_frames = [
        frame
        for vowel in vowels
        for frame in is_voiced[round(vowel.start / PITCH_HOP_SECONDS) : round(vowel.end / PITCH_HOP_SECONDS)]
    ]
    if sum(vowel_frames) >= _MAX_VOICED_FRACTION * len(vowel_frames):
        return False
    longest = sorted(vowels, key=lambda vowel: vowel.start - vowel.end)[:_MAX_FRAME_COUNT]
    frames_per_vowel = -(-_MIN_FRAME_COUNT // len(longest))
    times = np.concatenate(
        [np.linspace(vowel.start, vowel.end, frames_per_vowel + 2)[1:-1] for vowel in longest]
    )
    cepstral_peaks, kurtoses = measure_excitation(
        reading.recording.samples, (times * SAMPLE_RATE).astype(int)
    )
    return bool(cepstral_peaks.mean() < _MAX_CEPSTRAL_PEAK and np.median(kurtoses) < _MAX_RESIDUAL_KURTOSIS)
