"""Synthetic vowels and readings with known pitch, formants and timing."""

import numpy as np
from scipy import signal

from saywell.audio import SAMPLE_RATE
from saywell.reading import AlignedPhone, AlignedWord, Alignment, Reading
from saywell.text.phones import get_stress, strip_stress


def synthesize_vowel(pitch_hz, seconds=0.5, formants_hz=(700, 1200, 2600)):
    """Source-filter synthesis. `pitch_hz` is a constant, or a contour that is interpolated over the duration."""
    contour = np.atleast_1d(pitch_hz)
    positions = np.linspace(0, len(contour) - 1, round(seconds * SAMPLE_RATE))
    phase = 2 * np.pi * np.interp(positions, range(len(contour)), contour).cumsum() / SAMPLE_RATE
    samples = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, int(5000 / contour.max())))
    pole_radius = np.exp(-np.pi * 90 / SAMPLE_RATE)
    for formant_hz in (*formants_hz, 3600, 4600):
        denominator = [1, -2 * pole_radius * np.cos(2 * np.pi * formant_hz / SAMPLE_RATE), pole_radius**2]
        samples = signal.lfilter([1], denominator, samples)
    return (0.5 * samples / np.abs(samples).max()).astype(np.float32)


def build_timed_reading(engine, text, *, phone_seconds=0.1, gaps=None, pitch_hz=120, insertions=()):
    """Align `text` with equal phone durations. `gaps` maps a word's index to the seconds of pause before it."""
    script, words, time = engine.parse_text(text), [], 0.0
    for word_index, word in enumerate(script.words):
        time += (gaps or {}).get(word_index, 0)
        pronunciation = word.pronunciations[0]
        boundaries = (time + phone_seconds * np.arange(len(pronunciation.phones) + 1)).tolist()
        phones = tuple(
            AlignedPhone(strip_stress(phone), get_stress(phone), boundaries[index], boundaries[index + 1])
            for index, phone in enumerate(pronunciation.phones)
        )
        words.append(AlignedWord(word, pronunciation, phones))
        time = boundaries[-1]
    recording = engine.create_recording(synthesize_vowel(pitch_hz, time))
    return Reading(recording, script, Alignment(tuple(words), insertions))
