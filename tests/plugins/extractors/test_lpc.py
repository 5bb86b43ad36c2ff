"""The `lpc` and `formants` extractors."""

import librosa
import numpy as np
import pytest
from scipy import signal

from saywell_plugins.dsp.spectrum import frame_with_preemphasis
from tests.support.signals import synthesize_vowel


def test_lpc_matches_librosa(classic_engine):
    vowel = synthesize_vowel([120, 180])
    samples = vowel + np.random.default_rng(0).normal(0, 0.01, len(vowel)).astype(np.float32)
    # On a windowed frame padded with `order` zeros, librosa's Burg method equals the autocorrelation method.
    frames = np.pad(frame_with_preemphasis(samples) * np.hamming(400), ((0, 0), (16, 16)))
    expected = [-librosa.lpc(frame, order=16)[1:] for frame in frames]
    np.testing.assert_allclose(classic_engine.create_recording(samples).feature("lpc"), expected, atol=1e-3)


def test_lpc_recovers_an_autoregressive_filter(classic_engine):
    noise = np.random.default_rng(0).normal(0, 0.01, 32_000)
    # The extractor's pre-emphasis cancels the second factor.
    samples = signal.lfilter([1], np.convolve([1, -1.2, 0.6], [1, -0.97]), noise).astype(np.float32)
    coefficients = classic_engine.create_recording(samples).feature("lpc").mean(axis=0)
    assert coefficients == pytest.approx([1.2, -0.6] + [0] * 14, abs=0.03)


@pytest.mark.parametrize("formants_hz", [(340, 2300, 3000), (580, 1800, 2600), (750, 1200, 2500)])
def test_formants_match_the_synthesis_filter(classic_engine, formants_hz):
    recording = classic_engine.create_recording(synthesize_vowel(115, formants_hz=formants_hz))
    assert np.median(recording.feature("formants"), axis=0) == pytest.approx(formants_hz, rel=0.08)
