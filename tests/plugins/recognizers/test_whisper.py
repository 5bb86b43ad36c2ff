import re

import numpy as np
import pytest

from saywell import Engine, SaywellError, Settings
from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.testing import check_recognizer
from saywell_plugins.models.whisper_decoder import find_looping_ids

SENTENCES = (
    "Last weekend I went to the market with my sister.",
    "We bought some apples and a bottle of milk.",
    "After that we walked home through the park.",
    "It started to rain before we arrived.",
    "My mother made hot soup for the whole family.",
    "In the evening we watched an old film together.",
)
TIMES = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE


def synthesize_melody():
    frequencies = 220 * 2 ** (np.array([0, 4, 7, 12, 7, 4, 2, 5])[(TIMES * 2).astype(int)] / 12)
    partials = sum(np.sin(2 * np.pi * harmonic * frequencies * TIMES) / harmonic for harmonic in range(1, 6))
    return 0.2 * partials * np.exp(-5 * (TIMES % 0.5))


def test_contract(engine):
    check_recognizer(engine, "whisper-decoder")


def test_recording_of_several_chunks_is_transcribed_once_and_completely(engine, say):
    pause = np.zeros(SAMPLE_RATE // 2, np.float32)
    samples = np.concatenate([part for sentence in SENTENCES for part in (say(sentence), pause)])
    assert len(engine.create_recording(samples).feature("whisper").chunks) > 1
    result = engine.assess(encode_audio(samples))
    expected_words = " ".join(SENTENCES).lower().replace(".", "").split()
    assert [word.text.lower() for word in result.words] == expected_words
    assert (result.speech.fillers, result.speech.pauses_in_phrases) == (0, 0)


def test_mispronounced_word_is_assessed_as_the_word_that_was_meant(engine, voice_note):
    audio = voice_note("I think{S IH1 NG K} the city is too noisy.")
    word = engine.assess(audio, question="What do you think of the city?").words[1]
    assert (word.text, word.phones[0].heard) == ("think", "S")


def test_word_is_uncertain_only_where_context_suggests_that_it_is_a_mispronunciation(engine, voice_note):
    word = engine.assess(voice_note("On Sunday I sink we will visit some friends.")).words[3]
    assert word.phones[0].heard == "S" or (word.uncertain and word.alternatives[0] == "think")
    word = engine.assess(voice_note("Please put the dirty dishes in the kitchen sink.")).words[-1]
    assert (word.text, word.uncertain, word.error) == ("sink", False, None)


def test_single_word_is_transcribed(engine, voice_note):
    assert [word.text.lower() for word in engine.assess(voice_note("Yes.")).words] == ["yes"]


def test_filler_is_counted(engine, say):
    parts = say("My favourite food is,"), say("um{AH1 M}", speed=0.6), say("probably rice with chicken.")
    pause = np.zeros(SAMPLE_RATE // 4, np.float32)
    result = engine.assess(encode_audio(np.concatenate([x for part in parts for x in (part, pause)])))
    assert (result.speech.fillers, len(result.words)) == (1, 8)


@pytest.mark.parametrize(
    "samples",
    [0 * TIMES, np.random.default_rng(0).uniform(-0.3, 0.3, len(TIMES)), synthesize_melody()],
    ids=["silence", "noise", "music"],
)
def test_non_speech_is_rejected_even_with_a_question(engine, samples):
    result = engine.assess(encode_audio(samples.astype(np.float32)), question="What music do you like?")
    assert result.reason == "no_speech"


def test_other_language_is_rejected(engine, voice_note):
    spanish = (
        "a{P AO1 R} b{F AA0 B AO1 R} c{K IY0 S Y EH1 R AA0} d{UW1 N AA0} e{AA0 B IY0 T AA0 S Y OW1 N} "
        "f{P AA1 R AA0} g{D OW1 S} h{P EH0 R S OW1 N AA0 S} i{EH1 S T AA0} j{N OW1 CH EH0}."
    )
    assert engine.assess(voice_note(spanish)).reason == "other_language"


@pytest.mark.parametrize(
    ("token_ids", "expected"),
    [([1, 1], []), ([2, 1, 1, 1], [1]), ([9, 1, 2, 1, 2, 1, 2], [1]), ([1, 2, 1, 2], [])],
)
def test_fourth_copy_of_a_sequence_is_blocked(token_ids, expected):
    assert find_looping_ids(token_ids) == expected


def test_small_model_is_read_from_its_own_directory(tmp_path, monkeypatch, voice_note):
    monkeypatch.setenv("SAYWELL_CACHE_DIR", str(tmp_path))
    settings = Settings(components={"whisper-decoder": {"model": "whisper-small", "folder": tmp_path}})
    with pytest.raises(SaywellError, match=re.escape(str(tmp_path / "model.safetensors"))):
        Engine(settings).assess(voice_note(SENTENCES[0]))
