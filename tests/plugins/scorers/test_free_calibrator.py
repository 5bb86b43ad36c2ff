"""`free-calibrator` on synthetic speech. A corrected transcript stands in for the recogniser's."""

import numpy as np

from saywell import Engine, Settings
from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.corpus.utterance import MarkedWord, Utterance
from saywell_plugins.training.detection.free_calibrator import match_word_scores

CORRECT = "I think this ship is cheap."
MISPRONOUNCED = "I think{S IH1 NG K} this ship is cheap."


def test_misrecognized_numeral_gets_no_drill_penalty(engine, voice_note):
    audio, transcript = voice_note("Nine nine two six."), "9.926."
    reading, _ = engine.align_free_speech(engine.load_recording(audio), corrected_text=transcript)
    assert len(reading.alignment.spoken) == 1
    engine.assess_reading(reading)
    assert reading.rating.overall >= 85
    # Nor does the same numeral when it is read aloud.
    assert engine.registry.get_component("calibrator").score(reading).overall >= 85


def test_read_mode_is_unchanged(engine, voice_note):
    scorers = [name for name in engine.pipeline.scorers if name != "free-calibrator"]
    assert len(scorers) < len(engine.pipeline.scorers)
    audio = voice_note(MISPRONOUNCED)
    expected = Engine(Settings(pipeline={"scorers": scorers})).assess(audio, CORRECT)
    result = engine.assess(audio, CORRECT)
    assert (result.scores, result.words) == (expected.scores, expected.words)


def test_correction_that_reveals_errors_lowers_the_score(engine, voice_note):
    spoken, intended = "I sink we saw a tin sheep today.", "I think we saw a thin ship today."
    as_spoken, as_intended = (
        engine.assess(voice_note(spoken), transcript=transcript).scores for transcript in (spoken, intended)
    )
    assert as_spoken.overall >= 93
    assert as_intended.overall < as_spoken.overall
    assert as_intended.accuracy < as_spoken.accuracy


def test_pause_between_sentences_does_not_lower_the_score(engine, say):
    first, second = "We walked to the market.", "It was very busy."

    def assess_with_pause(pause_seconds):
        pause = np.zeros(round(pause_seconds * SAMPLE_RATE), np.float32)
        audio = encode_audio(np.concatenate([say(first), pause, say(second)]))
        return engine.assess(audio, transcript=f"{first} {second}").scores.overall

    assert assess_with_pause(4) >= assess_with_pause(0.4) - 2


def test_word_targets_cover_matches_and_one_for_one_replacements(tmp_path):
    words = tuple(
        MarkedWord(text=text, phones=(), marks=(), accuracy=accuracy, stress=100)
        for text, accuracy in {"I": 100, "THINK": 30, "THE": 90, "TENNIS": 50}.items()
    )
    utterance = Utterance(id="1", path=tmp_path, text="I THINK THE TENNIS", speaker="1", words=words)
    assert match_word_scores(["I", "sink", "the", "ten", "years"], utterance) == [100, 30, 90, None, None]
