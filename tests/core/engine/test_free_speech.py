"""The rules of free speech, with a scripted recogniser and the real aligner, classifiers and scorers."""

import json

import numpy as np
import pytest

from saywell import Assessment, Engine, SaywellError, Settings, hookimpl
from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.components import RecognizedWord, Recognizer
from saywell.engine.free_speech import measure_vocabulary
from saywell.testing import check_component

MISPRONOUNCED = "I think{S IH1 NG K} this ship is cheap."
CORRECT = "I think this ship is cheap."


class ScriptedRecognizer(Recognizer):
    """Returns the words of `question`. A word that starts with "~" has a low confidence."""

    def transcribe(self, recording, *, question=None):
        return [
            RecognizedWord(
                text=word.lstrip("~"),
                confidence=0.3 if word[0] == "~" else 1,
                alternatives={"thing": 0.2} if word[0] == "~" else {},
            )
            for word in (question or CORRECT).split()
        ]


class ScriptedPlugin:
    @hookimpl
    def saywell_recognizers(self):
        return {"scripted": ScriptedRecognizer}


@pytest.fixture(scope="module")
def assess_as():
    engine = Engine(Settings(pipeline={"recognizer": "scripted"}), plugins=[ScriptedPlugin()])
    return lambda audio, recognized_text: engine.assess(audio, question=recognized_text)


def test_certain_word_is_flagged_and_uncertain_word_is_not(assess_as, voice_note):
    certain = assess_as(voice_note(MISPRONOUNCED), CORRECT)
    assert (certain.mode, certain.text) == ("free", CORRECT)
    assert "scripted" in certain.models
    assert (certain.words[1].uncertain, certain.words[1].phones[0].heard) == (False, "S")

    word = assess_as(voice_note(MISPRONOUNCED), "I ~think this ship is cheap.").words[1]
    assert (word.uncertain, word.alternatives, word.error) == (True, ("thing",), None)
    assert {(phone.error, phone.grade) for phone in word.phones} == {(None, "correct")}


def test_invented_words_are_removed_instead_of_marked_omitted(assess_as, voice_note):
    text = "Last weekend we walked to the market."
    result = assess_as(voice_note(text), "Last weekend we walked to the ~market. Subscribe now.")
    assert (result.text, result.scores.completeness) == (text, 100)
    assert [word.text for word in result.words if word.uncertain] == ["market"]


def test_fillers_and_repetitions_are_counted_and_are_not_words(assess_as, say):
    pause = np.zeros(SAMPLE_RATE // 5, np.float32)
    filler = say("um{AH1 M}", speed=0.6)
    parts = [filler, say("We, we paid"), filler, say("five dollars for a very, very old lamp.")]
    audio = encode_audio(np.concatenate([samples for part in parts for samples in (part, pause)]))
    result = assess_as(audio, "Um, we, we paid, um, $5 for a very, very old ~lamp.")
    assert result.text == "we paid $5 for a very, very old lamp."
    assert [result.text[slice(*word.span)] for word in result.words] == [word.text for word in result.words]
    disfluencies = [(i.kind, i.word) for i in result.insertions if i.kind in ("filler", "repetition")]
    assert disfluencies == [("filler", 0), ("repetition", 0), ("filler", 2)]
    assert (result.speech.fillers, result.speech.repetitions) == (2, 1)
    vocabulary = result.speech.vocabulary
    assert (vocabulary.word_count, vocabulary.distinct_word_count) == (8, 7)
    seconds = result.words[-1].end - result.words[0].start
    assert result.speech.words_per_minute == pytest.approx(60 * 9 / seconds, abs=0.1)


def test_pause_counts_inside_a_phrase_but_not_between_sentences(assess_as, say):
    def assess_with_pause(first_part, second_part):
        samples = np.concatenate([say(first_part), np.zeros(2 * SAMPLE_RATE, np.float32), say(second_part)])
        return assess_as(encode_audio(samples), f"{first_part} {second_part}")

    between = assess_with_pause("We walked to the market.", "It was very busy.")
    inside = assess_with_pause("We walked to the", "market. It was very busy.")
    assert (between.speech.pauses_in_phrases, inside.speech.pauses_in_phrases) == (0, 1)
    assert between.scores.fluency >= 90
    assert 70 <= inside.scores.fluency <= 85


def test_transcript_that_does_not_fit_the_audio_is_rejected(assess_as, voice_note):
    result = assess_as(voice_note(CORRECT), "Large purple monkeys wander around Romania all day long.")
    assert result.to_dict().keys() == {"status", "mode", "reason", "message"}
    assert (result.mode, result.reason) == ("free", "other_language")


def test_corrected_transcript_replaces_the_recognizer(engine, voice_note):
    result = engine.assess(voice_note(MISPRONOUNCED), transcript=CORRECT)
    assert (result.mode, result.text, result.words[1].phones[0].heard) == ("free", CORRECT, "S")
    assert result.speech
    assert engine.pipeline.recognizer not in result.models
    assert not any(word.uncertain for word in result.words)


@pytest.mark.parametrize(
    ("transcript", "reason"),
    [("", "bad_text"), ("Large purple monkeys wander around Romania all day long.", "wrong_text")],
)
def test_unusable_corrected_transcript_is_rejected(engine, voice_note, transcript, reason):
    assert engine.assess(voice_note(CORRECT), transcript=transcript).reason == reason


@pytest.mark.parametrize(
    "options", [{"text": "Hi.", "question": "Why?"}, {"text": "Hi.", "transcript": "Hi."}, {"reference": b""}]
)
def test_options_of_the_other_mode_are_refused(engine, options):
    with pytest.raises(SaywellError, match="text"):
        engine.assess(b"", **options)


def test_result_without_the_free_speech_fields_loads_as_a_reading(engine, voice_note):
    stored = engine.assess(voice_note(CORRECT), CORRECT).to_dict()
    assert stored.pop("mode") == "read"
    for word in stored["words"]:
        del word["uncertain"], word["alternatives"]
    loaded = Assessment.model_validate_json(json.dumps(stored))
    assert (loaded.mode, loaded.speech, loaded.words[0].uncertain) == ("read", None, False)


def test_vocabulary_diversity_does_not_depend_on_length():
    words = list("abcdefghij")
    assert measure_vocabulary(words).diversity is None
    assert measure_vocabulary(words * 3).diversity == measure_vocabulary(words * 30).diversity == 0.4


def test_contract_check_fails_a_recognizer_that_invents_words():
    with pytest.raises(AssertionError, match="in silence or noise"):
        check_component("scripted", plugins=[ScriptedPlugin()])
