"""Which text a recording reads, and free speech when it reads none."""

import pytest

TEXT = "I think so"
ANSWER = "Yesterday three thin cats came home"


@pytest.fixture
def get_exercise_text(application, get_learner):
    return lambda: application.coach.find_current_exercise(get_learner().id).text


@pytest.mark.parametrize("chat_text", ["hi", "no entiendo", "你好"])
def test_chat_does_not_replace_the_exercise(user, make_audio, get_exercise_text, chat_text):
    user.start_custom_text(TEXT)
    assert "/help" in user.send_and_read(chat_text).text
    assert user.record_and_read(make_audio(spoken=TEXT)).text.startswith("90/100")
    assert get_exercise_text() == TEXT


def test_typed_text_that_is_then_read_becomes_the_exercise(user, make_audio, get_exercise_text):
    user.send_and_read(TEXT)
    assert user.record_and_read(make_audio(spoken=TEXT)).text.startswith("90/100")
    assert get_exercise_text() == TEXT


def test_caption_that_the_recording_does_not_match_is_ignored(application, user, get_learner, make_audio):
    user.start_custom_text(TEXT)
    assert user.record_and_read(make_audio(spoken=TEXT), caption="My homework").text.startswith("90/100")
    assert [attempt.text for attempt in application.store.attempts.list_recent(get_learner().id)] == [TEXT]


def test_talk_gives_transcript_problems_and_lessons(user, make_audio):
    question = user.send_and_read("/talk")
    assert "own words" in question.text
    result = user.record_and_read(make_audio(70, spoken=ANSWER, TH="S"))
    assert all(part in result.text for part in (ANSWER, "2 of 2", "Words a minute"))
    assert "first you" in user.press_and_read(result, "Hear").text
    assert user.press_and_read(result, "Ask me").text != question.text
    assert "θ" in user.press_and_read(result, "Lesson").text


def test_stop_ends_the_exercise_and_reminders(user, make_audio):
    user.press_and_read(user.send_and_read("/settings"), "reminder on")
    user.start_custom_text(TEXT)
    user.send_and_read("/stop")
    assert "no text to read" in user.record_and_read(make_audio(spoken=TEXT)).text
    assert "reminder: off" in user.send_and_read("/settings").text


def test_other_speech_is_assessed_freely_and_a_poor_reading_is_not(user, make_audio, get_exercise_text):
    user.start_custom_text(TEXT)
    result = user.record_and_read(make_audio(spoken=ANSWER))
    assert (result.text.startswith("That was not the text"), ANSWER in result.text) == (True, True)
    assert get_exercise_text() == TEXT
    assert f"The text to read: {TEXT}" in user.record_and_read(make_audio(spoken="I sink so")).text


def test_corrected_transcript_is_scored_again(application, user, get_learner, make_audio):
    result = user.record_and_read(make_audio(spoken=ANSWER))
    assert user.press_and_read(result, "I said").text == ANSWER
    user.send_message(text="Something else", reply_to=user.read_message().id)
    prompt = user.read_message()
    assert "does not match" in prompt.text
    user.send_message(text=(corrected := ANSWER.replace("cats", "cuts")), reply_to=prompt.id)
    assert corrected in user.read_message().text
    assert [attempt.text for attempt in application.store.attempts.list_recent(get_learner().id)] == [
        corrected
    ]
