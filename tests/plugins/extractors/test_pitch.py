"""The `pitch` and `pyin` extractors, which have the same output format."""

import numpy as np
import pytest

from tests.support.signals import synthesize_vowel

EXTRACTORS = ("pitch", "pyin")


@pytest.mark.parametrize("extractor", EXTRACTORS)
@pytest.mark.parametrize("pitch_hz", [75, 110, 160, 220, 300, 420])
@pytest.mark.parametrize("formants_hz", [(300, 2300, 3000), (700, 1200, 2600)])
def test_constant_pitch_is_estimated_across_the_vocal_range(classic_engine, extractor, pitch_hz, formants_hz):
    pitch = classic_engine.create_recording(synthesize_vowel(pitch_hz, formants_hz=formants_hz)).feature(
        extractor
    )
    assert pitch[2:-2] == pytest.approx(pitch_hz, rel=0.03)


@pytest.mark.parametrize("extractor", EXTRACTORS)
def test_a_glide_is_tracked_and_white_noise_is_unvoiced(classic_engine, extractor):
    noise = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    samples = np.concatenate([synthesize_vowel([140, 240], 1), noise])
    pitch = classic_engine.create_recording(samples).feature(extractor)
    assert pitch[2:48] == pytest.approx(140 + 2 * (np.arange(2, 48) + 0.5), rel=0.03)
    assert np.mean(pitch[52:] > 0) < 0.1


@pytest.mark.parametrize("sample_count", [1, 319, 320, 639, 640, 5000])
def test_pyin_equals_pitch_in_shape_dtype_and_value_on_silence(classic_engine, sample_count):
    recording = classic_engine.create_recording(np.zeros(sample_count, np.float32))
    np.testing.assert_array_equal(recording.feature("pyin"), recording.feature("pitch"), strict=True)


def test_pyin_and_pitch_agree_on_speech(classic_engine, say):
    recording = classic_engine.create_recording(say("Mary made a long meal, and Molly ran away."))
    pitch, pyin = recording.feature("pitch"), recording.feature("pyin")
    is_voiced = (pitch > 0) & (pyin > 0)
    assert is_voiced.sum() > 0.8 * (pitch > 0).sum()
    assert np.mean(np.abs(12 * np.log2(pyin[is_voiced] / pitch[is_voiced])) < 1) > 0.9
