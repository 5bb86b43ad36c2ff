import pytest


@pytest.mark.parametrize(
    ("spoken_text", "text", "said_count"),
    [
        ("pro{P R OW1}", "pronunciation", 3),
        ("com", "computer", 3),
        ("tea", "teacher", 2),
        ("hap", "happy", 3),
    ],
)
def test_first_syllable_of_a_lone_word_has_the_rest_omitted(
    engine, voice_note, spoken_text, text, said_count
):
    result = engine.assess(voice_note(spoken_text), text)
    is_omitted = [phone.error == "omitted" for phone in result.words[0].phones]
    assert is_omitted == [False] * said_count + [True] * (len(is_omitted) - said_count)
    assert result.scores.overall < 70


@pytest.mark.parametrize("text", ["pronunciation", "happy", "button"])
def test_complete_word_has_no_omitted_phone(engine, voice_note, text):
    assert all(phone.error != "omitted" for phone in engine.assess(voice_note(text), text).words[0].phones)
