"""The `default` preset reports added sounds and real learners' errors, and honours the detection options."""

import numpy as np
import pytest

from saywell import SaywellError
from saywell.audio import encode_audio
from saywell.corpus.augmentation import perturb_tempo
from saywell.corpus.speechocean import read_speechocean


def get_flags(result):
    assert result.status == "scored", result.message
    return {
        (word_index, phone_index): phone
        for word_index, word in enumerate(result.words)
        for phone_index, phone in enumerate(word.phones)
        if phone.error
    }


@pytest.fixture(scope="module")
def learners(data):
    return read_speechocean(data / "speechocean762", "test")


@pytest.mark.parametrize(
    ("spoken_text", "text", "word_index", "phone"),
    [
        ("place", "pace", 0, "L"),
        ("I saw two cats", "I saw two cat", 3, "S"),
        ("Please listen{L IH1 S T AH0 N} now", "Please listen now", 1, "T"),
        ("We walked all day", "We walk all day", 1, "T"),
    ],
)
def test_added_consonant_is_reported_and_marks_its_word(
    engine, voice_note, spoken_text, text, word_index, phone
):
    result = engine.assess(voice_note(spoken_text), text)
    assert [(added.kind, added.word, added.heard) for added in result.insertions] == [
        ("consonant", word_index, phone)
    ]
    assert result.words[word_index].error == "mispronounced"
    assert not engine.assess(voice_note(text), text).insertions


def test_added_short_word_is_reported(engine, voice_note):
    result = engine.assess(voice_note("I went to home"), "I went home")
    assert [(added.kind, added.word) for added in result.insertions] == [("word", 2)]


def test_tense_vowel_and_voiceless_ending_are_both_flagged(engine, voice_note):
    result = engine.assess(voice_note("My father is{IY1 S} at home"), "My father is at home")
    assert {position: phone.heard for position, phone in get_flags(result).items()} == {
        (2, 0): "IY",
        (2, 1): "S",
    }


@pytest.mark.parametrize(("spoken_text", "flagged_words"), [("leaf, leaf", {1}), ("leaf, leave", set())])
def test_pair_drill_flags_only_the_repeated_word(engine, voice_note, spoken_text, flagged_words):
    flags = get_flags(engine.assess(voice_note(spoken_text), "leaf, leave"))
    assert {word_index for word_index, _ in flags} == flagged_words


def test_word_score_falls_with_the_number_of_errors(engine, voice_note):
    text = "I think this is a good idea."
    scores = [
        engine.assess(voice_note(text.replace("good", f"good{{{phones}}}"), speed=0.85), text).words[5].score
        for phones in ("G UH1 D", "G AA1 D", "G AA1 M")
    ]
    assert scores[0] > 90 > scores[1] > scores[2] + 15


@pytest.mark.parametrize("utterance_id", ["004610065", "005630127", "010500147"])
def test_weak_adult_reading_gets_a_correction(engine, data, learners, utterance_id):
    corpus = [*learners, *read_speechocean(data / "speechocean762", "train")]
    (utterance,) = (candidate for candidate in corpus if candidate.id == utterance_id)
    assert get_flags(engine.assess(utterance.path, utterance.text))


def test_stricter_settings_only_add_flags(engine, learners):
    counts = np.zeros(3, int)
    for utterance in learners[::125]:
        lenient, normal, strict = (
            get_flags(engine.assess(utterance.path, utterance.text, strictness=strictness)).keys()
            for strictness in ("lenient", "normal", "strict")
        )
        assert lenient <= normal <= strict
        counts += len(lenient), len(normal), len(strict)
    assert counts[0] < counts[1] < counts[2]


def test_first_language_is_only_a_prior(engine, voice_note):
    text = "The prize is big"
    assert not get_flags(engine.assess(voice_note(text), text, first_language="es-MX"))
    without, spanish, unlisted = (
        get_flags(engine.assess(voice_note("The price is big"), text, first_language=language))[
            1, 3
        ].confidence
        for language in (None, "es", "fi")
    )
    assert spanish > without == unlisted


@pytest.mark.parametrize("options", [{"strictness": "harsh"}, {"first_language": "Spanish!"}])
def test_invalid_option_is_an_error(engine, voice_note, options):
    with pytest.raises(SaywellError, match=next(iter(options.values()))):
        engine.assess(voice_note("ship"), "ship", **options)


def test_faster_playback_does_not_raise_accuracy(engine, learners):
    gains = []
    for utterance in learners[::50]:
        fast_audio = encode_audio(perturb_tempo(engine.load_recording(utterance.path).samples, 140))
        normal, fast = (engine.assess(audio, utterance.text).scores for audio in (utterance.path, fast_audio))
        if normal and fast:
            gains.append(fast.accuracy - normal.accuracy)
    assert len(gains) > 20
    assert np.mean(gains) <= 1.5
