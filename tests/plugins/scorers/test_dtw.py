import numpy as np
import pytest

from tests.support.signals import build_timed_reading

TEXT = "Mary made a long meal, and Molly ran away."
TWO_PEAK_CONTOUR_HZ = [130, 190, 200, 150, 120, 150, 190, 170, 120, 100]
FALLING_CONTOUR_HZ = [170, 185, 165, 155, 150, 140, 112]
RISING_CONTOUR_HZ = [150, 150, 145, 140, 140, 150, 220]


@pytest.fixture
def score_intonation(classic_engine):
    def score_reading(text, pitch_hz, reference=None, **options):
        reading = build_timed_reading(classic_engine, text, pitch_hz=pitch_hz, **options)
        reading.reference = reference
        return classic_engine.registry.get_component("dtw").score(reading).intonation

    return score_reading


def test_transposed_slower_contour_scores_high_and_inverted_contour_low(classic_engine, score_intonation):
    reference = build_timed_reading(classic_engine, TEXT, pitch_hz=TWO_PEAK_CONTOUR_HZ)
    transposed = score_intonation(TEXT, np.multiply(TWO_PEAK_CONTOUR_HZ, 1.9), reference, phone_seconds=0.15)
    inverted = score_intonation(TEXT, 24_000 / np.array(TWO_PEAK_CONTOUR_HZ), reference)
    assert (transposed.source, inverted.source) == ("recording", "recording")
    assert transposed.score >= 95
    assert inverted.score < 60


def test_monotone_scores_below_a_falling_contour_against_the_prediction(score_intonation):
    text = "Mary made a long meal."
    monotone, falling = score_intonation(text, 150), score_intonation(text, FALLING_CONTOUR_HZ)
    assert monotone.source == "predicted"
    assert monotone.score < 60 < 80 < falling.score
    assert len(monotone.times) == len(monotone.learner) == len(monotone.reference)


def test_yes_no_question_requires_a_rise_and_wh_question_does_not(score_intonation):
    rising, falling = (
        score_intonation("Did you mail a long memo?", contour)
        for contour in (RISING_CONTOUR_HZ, FALLING_CONTOUR_HZ)
    )
    assert rising.score > falling.score + 15
    assert score_intonation("Who will mail a long memo?", FALLING_CONTOUR_HZ).score > 75


def test_passage_scores_like_its_sentences_and_its_curves_are_downsampled(score_intonation):
    sentence = score_intonation(TEXT, TWO_PEAK_CONTOUR_HZ)
    passage = score_intonation(" ".join([TEXT] * 12), np.tile(np.repeat(TWO_PEAK_CONTOUR_HZ, 9), 12))
    assert abs(sentence.score - passage.score) < 12
    assert passage.times[-1] > 30 and len(passage.times) < 550


def test_unvoiced_reading_has_no_intonation(classic_engine):
    reading = build_timed_reading(classic_engine, "so")
    reading.recording = classic_engine.create_recording(np.zeros_like(reading.recording.samples))
    assert classic_engine.registry.get_component("dtw").score(reading).intonation is None
