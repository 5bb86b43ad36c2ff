"""End-to-end assessment with the `default` preset, on synthetic speech and on the corpora."""

import numpy as np
import pytest
from scipy import signal

from saywell.audio import SAMPLE_RATE, encode_audio
from saywell.corpus import augmentation
from saywell.corpus.librispeech import read_librispeech
from saywell.corpus.speechocean import read_speechocean

SENTENCE = "My brother likes to walk his dog in the park."


def encode_wav(samples):
    return encode_audio(np.asarray(samples, np.float32), container="wav", codec="pcm_s16le")


def generate_silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE), np.float32)


def get_phone_errors(result):
    """Return (word, phone, error, substitute) for each flagged phone of a scored result."""
    assert result.status == "scored", result.message
    return [
        (word.text, phone.phone, phone.error, phone.heard)
        for word in result.words
        for phone in word.phones
        if phone.error
    ]


@pytest.fixture(scope="module")
def natives(data):
    return read_librispeech(data / "librispeech", "test")


def test_different_single_word_is_rejected_or_fully_flagged(engine, voice_note):
    result = engine.assess(voice_note("change"), "kick")
    assert result.reason == "wrong_text" or (
        len(get_phone_errors(result)) == 3 and result.scores.overall < 50
    )


@pytest.mark.parametrize("delay_samples", range(0, 320, 80))
def test_two_substitutions_in_a_word_are_flagged_at_any_frame_offset(engine, say, delay_samples):
    speech = np.pad(say("I think this is a good{G AA1 M} idea.", speed=0.85), (delay_samples, 0))
    result = engine.assess(encode_wav(speech), "I think this is a good idea.")
    assert [error[:2] for error in get_phone_errors(result)] == [("good", "UH"), ("good", "D")]


@pytest.mark.parametrize(
    ("expected_word", "spoken_word"),
    [("brother", "sister"), ("likes", "wants"), ("walk", "feed"), ("dog", "cat"), ("park", "street")],
)
def test_word_substitution_in_a_correct_sentence_is_flagged(engine, voice_note, expected_word, spoken_word):
    result = engine.assess(voice_note(SENTENCE.replace(expected_word, spoken_word)), SENTENCE)
    (substituted,) = (word for word in result.words if word.text == expected_word)
    assert substituted.error
    assert substituted.score < 60


def test_th_and_dh_substituted_by_s_and_z_are_diagnosed(engine, voice_note):
    result = engine.assess(voice_note("I think{S IH1 NG K} this{Z IH1 S} is good"), "I think this is good")
    assert get_phone_errors(result) == [
        ("think", "TH", "substituted", "S"),
        ("this", "DH", "substituted", "Z"),
    ]
    assert [word.error for word in result.words] == [None, "mispronounced", "mispronounced", None, None]
    assert all(phone.score < 50 for word in result.words for phone in word.phones if phone.error)
    assert (
        result.scores.overall
        < engine.assess(voice_note("I think this is good"), result.text).scores.overall - 8
    )


@pytest.mark.parametrize("text", ["The prize is big", "The prize comes first"])
def test_voiceless_ending_is_flagged_in_any_context(engine, voice_note, text):
    assert get_phone_errors(engine.assess(voice_note(text), text)) == []
    result = engine.assess(voice_note(text.replace("prize", "price")), text)
    assert get_phone_errors(result) == [("prize", "Z", "substituted", "S")]


def test_have_to_may_be_devoiced(engine, voice_note):
    assert get_phone_errors(engine.assess(voice_note("We have{HH AE1 F} to go"), "We have to go")) == []


def test_final_assimilation_is_allowed_only_to_the_next_phone(engine, voice_note):
    assert (
        get_phone_errors(engine.assess(voice_note("It is a nice{N AY1 SH} shop"), "It is a nice shop")) == []
    )
    result = engine.assess(voice_note("It is a nice{N AY1 SH} idea"), "It is a nice idea")
    assert get_phone_errors(result) == [("nice", "S", "substituted", "SH")]


@pytest.mark.parametrize("text", ["I think so", "I think we can go", "What do you think"])
def test_substitution_is_flagged_in_a_highly_predictable_context(engine, voice_note, text):
    result = engine.assess(voice_note(text.replace("think", "sink")), text)
    assert get_phone_errors(result) == [("think", "TH", "substituted", "S")]


def test_deleted_final_consonant_is_omitted_and_scores_zero(engine, voice_note):
    # Without the comma, the voice says "two buck".
    result = engine.assess(voice_note("two, bug"), "Two bugs")
    assert [phone.error for phone in result.words[1].phones] == [None, None, None, "omitted"]
    assert result.words[1].phones[-1].score == 0


@pytest.mark.parametrize("spoken_phones", ["EH2 S T R IY1 T", "S UW2 T OW2 R IY1 T"])
def test_epenthetic_vowels_are_reported_as_insertions(engine, voice_note, spoken_phones):
    result = engine.assess(voice_note(f"street{{{spoken_phones}}}"), "street")
    assert {(insertion.kind, insertion.word) for insertion in result.insertions} == {("vowel", 0)}
    assert result.words[0].score <= 75


def test_vowel_substitution_does_not_lower_other_phone_scores(engine, voice_note):
    result = engine.assess(voice_note("automobile{UW1 T AH0 M OW0 B IY2 L}"), "automobile")
    first, *others = result.words[0].phones
    assert first.error == "substituted"
    assert all(not phone.error and phone.score >= 75 for phone in others)


def test_weak_forms_are_not_flagged(engine, voice_note):
    spoken_text = "What{W AH1 T} are{ER0} you{Y AH0} thinking about?"
    assert get_phone_errors(engine.assess(voice_note(spoken_text), "What are you thinking about?")) == []


@pytest.mark.parametrize("accent", ["us", "uk"])
def test_us_and_uk_accents_are_accepted(engine, voice_note, accent):
    text = "The driver had a bottle of water after his bath"
    result = engine.assess(voice_note(text, accent=accent), text)
    assert get_phone_errors(result) == []
    assert result.scores.overall >= 88


@pytest.mark.parametrize(
    ("spoken_text", "expected_kinds"),
    [("the, the cat, um, sat", {"repetition", "filler"}), ("the cap, cat sat", {"repetition"})],
)
def test_disfluencies_lower_only_fluency(engine, voice_note, spoken_text, expected_kinds):
    # At full speed, the voice's output is borderline between "sat" and "set".
    fluent, result = (
        engine.assess(voice_note(text, speed=0.8), "the cat sat") for text in ("the cat sat", spoken_text)
    )
    assert get_phone_errors(result) == []
    assert {insertion.kind for insertion in result.insertions} == expected_kinds
    assert result.scores.fluency < fluent.scores.fluency - 5
    assert result.scores.accuracy >= fluent.scores.accuracy - 5
    assert result.scores.completeness == 100


def test_half_read_sentence_has_omitted_words_and_50_percent_completeness(engine, voice_note):
    result = engine.assess(voice_note("My brother likes to walk"), SENTENCE)
    assert [word.error for word in result.words] == [None] * 5 + ["omitted"] * 5
    assert all(word.score == 0 and not any(phone.score for phone in word.phones) for word in result.words[5:])
    assert result.scores.completeness == 50
    assert 40 <= result.scores.overall <= 50


def generate_chords():
    times = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
    chords = [(1, 1.26, 1.5), (1.33, 1.68, 2), (1.5, 1.89, 2.25), (1, 1.26, 1.5)] * 3
    notes = [sum(signal.sawtooth(2 * np.pi * 220 * ratio * times) for ratio in chord) for chord in chords]
    return 0.2 * np.concatenate([note * np.exp(-5 * times) for note in notes])


@pytest.mark.parametrize(
    "samples",
    [
        generate_silence(3),
        generate_silence(0.01),
        np.random.default_rng(0).uniform(-0.2, 0.2, 3 * SAMPLE_RATE),
        0.5 * np.sin(np.arange(3 * SAMPLE_RATE) * 0.17),
        generate_chords(),
    ],
    ids=["silence", "10 ms", "white noise", "sine tone", "music"],
)
def test_non_speech_is_rejected(engine, samples):
    result = engine.assess(encode_wav(samples), SENTENCE)
    assert result.to_dict().keys() == {"status", "reason", "message"}
    assert (result.status, result.reason) == ("rejected", "no_speech")


@pytest.mark.parametrize(
    "spoken_text",
    [
        "Yesterday we cooked fish and watched an old film.",
        "buenos{B W EH1 N OW0 S} dias{D IY1 AA0 S} quiero{K Y EH1 R OW0} una{UW1 N AA0} manzana{M AA0 N S AA1 N AA0}",
    ],
    ids=["another sentence", "another language"],
)
def test_unrelated_speech_is_rejected_as_wrong_text(engine, voice_note, spoken_text):
    assert engine.assess(voice_note(spoken_text), SENTENCE).reason == "wrong_text"


def test_passage_with_a_long_pause_scores_like_a_sentence(engine, natives):
    utterances = []
    while sum(len(utterance.text.split()) for utterance in utterances) < 200:
        utterances.append(natives[len(utterances)])
    sample_parts = [engine.load_recording(utterance.path).samples for utterance in utterances]
    sample_parts.insert(2, generate_silence(5))
    result = engine.assess(
        encode_wav(np.concatenate(sample_parts)), " ".join(utterance.text for utterance in utterances)
    )
    assert result.scores.completeness >= 99
    assert result.words[-1].end > result.duration - 1.5
    assert (
        abs(result.scores.overall - engine.assess(utterances[1].path, utterances[1].text).scores.overall) <= 5
    )


@pytest.mark.parametrize(
    ("spoken_text", "text", "substitution"), [("sink", "think", ("TH", "S")), ("right", "light", ("L", "R"))]
)
def test_single_word_with_one_substitution_is_scored_not_rejected(
    engine, voice_note, spoken_text, text, substitution
):
    expected_phone, spoken_phone = substitution
    assert get_phone_errors(engine.assess(voice_note(spoken_text), text)) == [
        (text, expected_phone, "substituted", spoken_phone)
    ]


def test_single_word_has_full_fluency_and_is_distinguished_from_its_minimal_pair(engine, voice_note):
    result = engine.assess(voice_note("ship"), "ship")
    assert get_phone_errors(result) == []
    assert result.scores.fluency == 100
    assert result.scores.overall >= 85
    assert get_phone_errors(engine.assess(voice_note("sheep"), "ship")) == [
        ("ship", "IH", "substituted", "IY")
    ]


@pytest.mark.parametrize(
    ("previous_word", "correct_phones", "shifted_phones"),
    [("a", "R EH1 K ER0 D", "R IH0 K AO1 R D"), ("to", "R IH0 K AO1 R D", "R EH1 K ER0 D")],
)
def test_misplaced_lexical_stress_is_flagged(
    engine, voice_note, previous_word, correct_phones, shifted_phones
):
    correct, shifted = (
        engine.assess(voice_note(f"{previous_word} record{{{phones}}}"), f"{previous_word} record").words[1]
        for phones in (correct_phones, shifted_phones)
    )
    assert (correct.stress_error, correct.error) == (False, None)
    assert (shifted.stress_error, shifted.error) == (True, "mispronounced")
    assert shifted.stress <= 50 < correct.stress


@pytest.mark.parametrize(
    "condition", ["babble 15 dB", "babble 6 dB", "white noise -5 dB", "clipping", "gain -40 dB", "speed 125%"]
)
def test_channel_degradation_does_not_lower_native_scores(engine, natives, condition):
    rng = np.random.default_rng(0)
    babble_sources = [engine.load_recording(utterance.path).samples for utterance in natives[-90::15]]
    degrade = {
        "babble 15 dB": lambda samples: augmentation.add_noise(
            samples, augmentation.generate_babble(len(samples), babble_sources, rng), 15
        ),
        "babble 6 dB": lambda samples: augmentation.add_noise(
            samples, augmentation.generate_babble(len(samples), babble_sources, rng), 6
        ),
        "white noise -5 dB": lambda samples: augmentation.add_white_noise(samples, -5, rng),
        "clipping": lambda samples: np.clip(12 * samples / np.abs(samples).max(), -1, 1),
        "gain -40 dB": lambda samples: samples / 100,
        "speed 125%": lambda samples: augmentation.perturb_speed(samples, 125),
    }[condition]
    sentences = [utterance for utterance in natives[:-90] if 8 <= len(utterance.text.split()) <= 20][:7]
    results = [
        engine.assess(encode_wav(degrade(engine.load_recording(utterance.path).samples)), utterance.text)
        for utterance in sentences
    ]
    reasons = {result.reason for result in results} - {None}
    assert reasons <= ({"poor_audio"} if condition in ("babble 6 dB", "white noise -5 dB") else set())
    assert np.median([result.scores.overall if result.scores else 100 for result in results]) >= 88


def test_children_with_high_expert_scores_score_highly(engine, data):
    corpus = data / "speechocean762"
    ages = dict(line.split() for line in (corpus / "test" / "spk2age").read_text().splitlines())
    children = [
        utterance
        for utterance in read_speechocean(corpus, "test")
        if int(ages[utterance.speaker]) < 11 and utterance.overall >= 90
    ]
    assert (
        np.median(
            [engine.assess(utterance.path, utterance.text).scores.overall for utterance in children[::5]]
        )
        >= 80
    )


def test_assessment_is_deterministic(engine, voice_note):
    assert engine.assess(voice_note(SENTENCE), SENTENCE) == engine.assess(voice_note(SENTENCE), SENTENCE)


def test_leading_silence_shifts_timestamps_without_changing_the_score(engine, say):
    unpadded, padded = (
        engine.assess(encode_wav(np.concatenate([generate_silence(seconds), say(SENTENCE)])), SENTENCE)
        for seconds in (0, 4)
    )
    assert [word.start - 4 for word in padded.words] == pytest.approx(
        [word.start for word in unpadded.words], abs=0.05
    )
    assert abs(padded.scores.overall - unpadded.scores.overall) <= 2


def test_words_with_guessed_pronunciations_are_not_penalised(engine, voice_note):
    result = engine.assess(
        voice_note("I met Nguyen{W IH1 N} in Kyiv{K IY1 EH0 F} today."), "I met Nguyen in Kyiv today."
    )
    assert [word.text for word in result.words if word.guessed] == ["Nguyen", "Kyiv"]
    assert get_phone_errors(result) == []
    assert result.scores.overall >= 88


def test_guessed_word_is_omitted_only_if_it_is_unread(engine, voice_note):
    text = "I met Nguyen in the park."
    assert engine.assess(voice_note("I met Nguyen{W IH1 N} in the park."), text).scores.completeness == 100
    for spoken_text in ("I met", "I met in the park."):
        assert engine.assess(voice_note(spoken_text), text).words[2].error == "omitted"


@pytest.mark.parametrize("spoken_text", ["three dollars and fifty cents", "three fifty"])
def test_each_common_verbalisation_of_a_price_is_accepted(engine, voice_note, spoken_text):
    result = engine.assess(voice_note(f"It costs {spoken_text} now."), "It costs $3.50 now.")
    assert [word.text for word in result.words] == ["It", "costs", "$3.50", "now"]
    assert get_phone_errors(result) == []
    assert not result.insertions
