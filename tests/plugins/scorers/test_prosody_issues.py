"""The prosody issues of `dtw`, `fluency` and `voicing`, on synthetic speech and on scripted alignments."""

from dataclasses import replace

import numpy as np
import pytest

from saywell.audio import SAMPLE_RATE
from saywell.corpus import augmentation
from saywell.reading import Alignment
from saywell.results import Insertion
from tests.support.signals import build_timed_reading
from tests.support.vocoder import impose_pitch, simulate_whisper

SENTENCE = "My brother likes to walk his dog in the park."
FALL_HZ = [200, 215, 205, 225, 170, 135]
RISE_HZ = [185, 185, 180, 170, 215, 290]


@pytest.fixture
def assess(engine):
    def assess_samples(samples, text, *, reference=None, mode="read"):
        script = engine.parse_text(text)
        reading = engine.align_recording(engine.create_recording(samples), script)
        reading.mode = mode
        if reference is not None:
            reading.reference = engine.align_recording(engine.create_recording(reference), script)
        return engine.assess_reading(reading)

    return assess_samples


def list_issues(result):
    return [(issue.kind, issue.word) for issue in result.prosody_issues]


def compute_reference_movement(result):
    """Return the change of the reference curve, in semitones, from the start of the last phrase to its end."""
    (issue,) = result.prosody_issues
    points = zip(result.intonation.times, result.intonation.reference, strict=True)
    values = [value for time, value in points if time >= issue.start and value is not None]
    return values[-1] - values[0]


def join_speech(first, second, gap_seconds):
    """Concatenate two utterances, with exactly `gap_seconds` of silence between them."""
    first_end, second_start = np.flatnonzero(abs(first) > 0.03)[-1], np.flatnonzero(abs(second) > 0.03)[0]
    gap = np.zeros(round(gap_seconds * SAMPLE_RATE), np.float32)
    return np.concatenate([first[:first_end], gap, second[second_start:]])


@pytest.mark.parametrize(
    "text", ["Are you ready?", "You finished already?", "Could you open the window, please?"]
)
def test_falling_yes_no_question_is_a_wrong_tune_and_the_reference_still_rises(assess, say, text):
    rising, falling = (assess(impose_pitch(say(text), contour), text) for contour in (RISE_HZ, FALL_HZ))
    assert list_issues(rising) == []
    assert list_issues(falling) == [("wrong_tune", len(text.split()) - 1)]
    assert falling.intonation.score <= 40 < rising.intonation.score
    assert compute_reference_movement(falling) > 1


def test_question_that_rises_by_an_octave_is_not_tracked_as_a_fall(assess, say):
    text = "Are you ready?"
    assert list_issues(assess(impose_pitch(say(text), [160, 160, 160, 155, 220, 330]), text)) == []


def test_rising_statement_is_a_wrong_tune_and_the_reference_still_falls(assess, say):
    text = "It is a lovely day."
    rising, falling = (assess(impose_pitch(say(text), contour), text) for contour in (RISE_HZ, FALL_HZ))
    assert (list_issues(rising), list_issues(falling)) == ([("wrong_tune", 4)], [])
    assert rising.intonation.score <= 40 < falling.intonation.score
    assert compute_reference_movement(rising) < -1


@pytest.mark.parametrize("contour", [RISE_HZ, FALL_HZ], ids=["rise", "fall"])
@pytest.mark.parametrize(
    "text",
    [
        "Where are you going?",
        "When you go, who will know?",
        "Tea or coffee?",
        "It is warm, isn't it?",
        "you are ready",
    ],
)
def test_either_tune_is_accepted_if_the_text_does_not_settle_it(engine, text, contour):
    reading = build_timed_reading(engine, text, pitch_hz=contour)
    assert list_issues(engine.registry.get_component("dtw").score(reading)) == []


def test_tune_is_not_judged_in_free_speech_or_against_a_reference_that_shares_it(assess, say):
    text = "Are you ready?"
    rising, falling = (impose_pitch(say(text), contour) for contour in (RISE_HZ, FALL_HZ))
    assert list_issues(assess(falling, text, mode="free")) == []
    assert list_issues(assess(falling, text, reference=falling)) == []
    assert list_issues(assess(falling, text, reference=rising)) == [("wrong_tune", 2)]


def test_monotone_is_flat_pitch_and_the_unmodified_voice_has_no_issue(assess, say):
    assert list_issues(assess(impose_pitch(say(SENTENCE), 180), SENTENCE)) == [("flat_pitch", None)]
    assert list_issues(assess(say(SENTENCE), SENTENCE)) == []


@pytest.mark.parametrize("mode", ["read", "free"])
def test_pause_is_reported_inside_a_phrase_but_not_at_punctuation(assess, say, mode):
    samples = join_speech(say("My brother likes"), say("long walks."), 0.9)
    (issue,) = assess(samples, "My brother likes long walks.", mode=mode).prosody_issues
    assert (issue.kind, issue.word) == ("pause_in_phrase", 2)
    assert issue.end - issue.start == pytest.approx(0.9, abs=0.2)
    assert list_issues(assess(samples, "My brother likes, long walks.", mode=mode)) == []


def test_sentences_without_a_gap_are_a_missing_pause_only_in_a_reading(assess, say):
    text = "We walked home. Anna made dinner."
    joined = say("We walked home Anna made dinner.")
    assert list_issues(assess(joined, text)) == [("missing_pause", 2)]
    assert list_issues(assess(joined, text, mode="free")) == []
    assert list_issues(assess(say(text), text)) == []


@pytest.mark.parametrize(
    ("text", "gaps", "insertions", "expected"),
    [
        ("we ran home and ate", {2: 0.7}, (), [("pause_in_phrase", 1)]),
        ("we ran home and ate", {2: 0.3}, (), []),
        ("we ran home and ate", {3: 0.7}, (), []),
        ("we ran home and ate", {3: 1.5}, (), [("pause_in_phrase", 2)]),
        ("we ran home and ate", {2: 0.7}, (Insertion(start=0.6, end=1.1, kind="word", word=2),), []),
        ("we ran to the park " * 4, {5: 1.0, 9: 1.0}, (), [("pause_in_phrase", 8)]),
        ("ship sheep", {1: 1.5}, (), []),
        ("Yes. I do.", {}, (), []),
    ],
)
def test_pause_rules_on_scripted_alignments(engine, text, gaps, insertions, expected):
    reading = build_timed_reading(engine, text, gaps=gaps, insertions=insertions)
    assert list_issues(engine.registry.get_component("fluency").score(reading)) == expected


def test_optional_token_excuses_a_pause(engine):
    reading = build_timed_reading(engine, "we all ran laughs home at once", gaps={4: 1.0})
    words = list(reading.alignment.words)
    words[3] = replace(words[3], word=replace(words[3].word, optional=True), phones=())
    reading.alignment = Alignment(tuple(words))
    rating = engine.registry.get_component("fluency").score(reading)
    assert (list_issues(rating), rating.measures.phonation_ratio) == ([], 1)


@pytest.mark.parametrize("text", [SENTENCE, "ship"])
def test_whisper_is_reported_and_lowers_prosody_and_overall(assess, say, text):
    voiced, whispered = assess(say(text), text), assess(simulate_whisper(say(text)), text)
    assert list_issues(whispered) == [("whispered", None)]
    assert whispered.intonation is None
    assert whispered.scores.prosody <= 50 < voiced.scores.prosody
    assert whispered.scores.overall <= 70 < voiced.scores.overall


@pytest.mark.parametrize("condition", ["white noise", "noisy room", "creak"])
def test_noisy_or_creaky_voice_is_not_whispered(assess, say, condition):
    rng = np.random.default_rng(0)
    samples = {
        "white noise": lambda samples: augmentation.add_white_noise(samples, 10, rng),
        "noisy room": lambda samples: augmentation.simulate_noisy_room(samples, rng),
        "creak": lambda samples: impose_pitch(samples, 55, jitter=0.25),
    }[condition](say(SENTENCE))
    assert ("whispered", None) not in list_issues(assess(samples, SENTENCE))
