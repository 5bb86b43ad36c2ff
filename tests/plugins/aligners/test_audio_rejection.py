"""`SearchAligner` rejects band-limited audio."""

import numpy as np
import pytest
from scipy import signal

from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.corpus.augmentation import add_white_noise, apply_codec

SENTENCE = "My brother likes to walk his dog in the park."


def apply_filter(samples, order, cutoff_hz, kind):
    sections = signal.butter(order, cutoff_hz, kind, fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(sections, samples).astype(np.float32)


@pytest.mark.parametrize(
    ("order", "cutoff_hz", "kind"),
    [
        (4, 250, "lowpass"),
        (8, 250, "lowpass"),
        (4, 500, "lowpass"),
        (10, 1000, "lowpass"),
        (6, (400, 800), "bandpass"),
        (8, 2500, "highpass"),
    ],
)
def test_band_limited_speech_is_poor_audio(engine, say, order, cutoff_hz, kind):
    result = engine.assess(encode_audio(apply_filter(say(SENTENCE), order, cutoff_hz, kind)), SENTENCE)
    assert result.reason == "poor_audio"
    assert "muffled" in result.message


def test_noise_in_the_empty_band_does_not_hide_muffling(engine, say):
    samples = add_white_noise(apply_filter(say(SENTENCE), 4, 500, "lowpass"), 30, np.random.default_rng(0))
    assert engine.assess(encode_audio(samples), SENTENCE).reason == "poor_audio"


def test_low_passed_single_word_is_poor_audio(engine, say):
    samples = apply_filter(say("sheep"), 4, 250, "lowpass")
    assert engine.assess(encode_audio(samples), "sheep").reason == "poor_audio"


@pytest.mark.parametrize("text", [SENTENCE, "wool", "warm"])
def test_telephone_audio_and_words_without_high_frequencies_are_scored(engine, say, text):
    samples = say(text, accent="uk")
    telephone = apply_codec(
        apply_filter(samples, 6, (300, 3400), "bandpass"), "wav", "pcm_mulaw", 8000, 64_000
    )
    assert [engine.assess(encode_audio(audio), text).status for audio in (samples, telephone)] == [
        "scored"
    ] * 2
