"""Placement, lessons, reviews, history and personal links in the chat."""

import re
from datetime import date, timedelta

from saywell.rendering.images import render_mouth_image
from tests.support.telegram_clients import TelegramUser

TEXT = "I think so"


def complete_steps(user, message, make_audio):
    """Answer each step from `message` to the summary, and return all messages. Listening takes the first word."""
    messages = [message]
    while "Finished" not in message.text:
        if "Continue" in "".join(message.buttons):
            user.press_button(message, "Continue")
        elif "Which word" in message.text:
            user.press_button(message, "")
        elif "🎤" in message.text:
            user.send_recording(make_audio(95))
        messages.append(message := user.read_message())
    return messages


def test_new_learner_goes_from_placement_to_a_lesson_and_its_review(
    application, user, get_learner, make_audio
):
    welcome = user.send_and_read("/start")
    assert "Hill <School>" in welcome.text
    offer = user.press_and_read(user.press_and_read(welcome, "American"), "Español")
    message = user.press_and_read(offer, "Find my level")
    assert (get_learner().accent, get_learner().first_language) == ("us", "es")
    sentence_count = len(application.coach.curriculum.placement_lessons)
    for number in range(1, sentence_count + 1):
        assert (message.kind, f"{number} of {sentence_count}" in message.text) == ("voice", True)
        user.record_and_read(make_audio(72, TH="S"))
        message = user.read_message()
    assert "intermediate" in message.text
    weakest_sound = user.read_message()
    assert (weakest_sound.kind, "/θ/" in weakest_sound.text) == ("voice", True)
    plan = user.read_until(lambda message: "Your plan" in message.text)
    assert re.search(r"1\. Lesson: .*θ", plan.text)

    messages = complete_steps(user, user.press_and_read(plan, "Practise"), make_audio)
    assert messages[0].kind == "photo"
    steps = [step for message in messages for step in re.findall(r"Step (\d) of 6", message.text)]
    assert "".join(dict.fromkeys(steps)) == "123456"
    assert {message.kind for message in messages if "Step 6" in message.text} == {"text"}
    assert "You before" in messages[-2].text
    assert "You have it" in messages[-1].text
    assert "Review on" in user.press_and_read(messages[-1], "My plan").text

    yesterday = (date.today() - timedelta(1)).isoformat()
    sql = "UPDATE lesson_runs SET due = ? WHERE learner = ? AND due IS NOT NULL"
    application.store.database.execute(sql, yesterday, get_learner().id)
    assert "1. Review today" in user.send_and_read("/plan").text
    messages = complete_steps(user, user.send_and_read("/practice"), make_audio)
    assert messages[0].text.startswith("Review")
    assert "Your review is on" in messages[-1].text


def test_listening_answer_counts_once(application, user, get_learner):
    user.send_callback_data("sound:TH")
    trial = user.press_and_read(user.read_until(lambda message: message.buttons), "Continue")
    exercise = application.coach.find_current_exercise(get_learner().id)
    assert exercise.text not in trial.text.partition("Listen.")[2]
    wrong_index = 1 - exercise.choices.index(exercise.text)
    user.send_callback_data(f"heard:{exercise.id}:{wrong_index}")
    user.send_callback_data(f"heard:{exercise.id}:{1 - wrong_index}")
    verdict, next_trial, repeated = (user.read_message() for _ in range(3))
    assert (verdict.kind, f"No, it was {exercise.text}" in verdict.text) == ("voice", True)
    assert ("Which word" in next_trial.text, "already answered" in repeated.text) == (True, True)
    assert application.store.exercises.get(exercise.id).is_answer_correct is False


def test_sounds_are_grouped_with_the_weakest_first(application, user, make_audio):
    user.record_and_read(make_audio(50, M="N"), caption="My mum made me some warm milk")
    menu = user.send_and_read("/sounds")
    assert (len(menu.buttons), next(iter(menu.buttons.values()))) == (7, "sound:M")
    listed = []
    for label in ("Consonants", "Vowels", "Words and"):
        group = user.press_and_read(menu, label)
        listed += [
            data.removeprefix("sound:") for data in group.buttons.values() if data.startswith("sound:")
        ]
    assert listed[0] == "M"
    assert sorted(listed) == sorted(application.coach.rank_topics(1))
    assert user.press_and_read(group, "Back").buttons == menu.buttons


def test_history_replays_a_reading_without_changing_the_exercise(
    application, user, get_learner, make_audio, monkeypatch
):
    monkeypatch.setattr("saywell_adapters.telegram.handlers.history._PAGE_SIZE", 1)
    assert "no recordings" in user.send_and_read("/history").text
    user.record_and_read(make_audio(61, TH="S"), caption=TEXT)
    user.record_and_read(make_audio(92), caption="Good morning")
    older_page = user.press_and_read(user.send_and_read("/history"), "Older")
    assert f"{TEXT} – 61" in older_page.text
    recording, result = user.press_and_read(older_page, "1"), user.read_message()
    assert (recording.kind, result.text[:6]) == ("voice", "61/100")
    assert user.press_and_read(result, "Mouth").kind == "photo"
    user.send_and_read("/help")
    assert application.coach.find_current_exercise(get_learner().id).text == "Good morning"


def test_personal_link_joins_the_chat_to_a_page_only_after_confirmation(
    application, telegram, user, get_learner, make_audio
):
    page_learner = application.store.learners.get_or_create(f"web:{user.chat_id}")
    token = application.coach.access.issue_personal_token(page_learner.id)
    user.record_and_read(make_audio(), caption=TEXT)
    question = user.send_and_read(f"/start {token}")
    assert get_learner().id != page_learner.id
    assert "share your progress" in user.press_and_read(question, "Yes").text
    assert get_learner().id == page_learner.id
    assert TEXT in user.send_and_read("/history").text
    stranger = TelegramUser(telegram)
    assert (
        "another Telegram" in stranger.press_and_read(stranger.send_and_read(f"/start {token}"), "Yes").text
    )
    assert "does not work" in stranger.send_and_read("/start me-unknown").text


def test_link_command_issues_a_revocable_token_without_a_preview(
    application, telegram, user, get_learner, monkeypatch
):
    assert "no web page" in user.send_and_read("/link").text
    monkeypatch.setattr(
        application, "settings", application.settings.model_copy(update={"public_url": "https://school.test"})
    )
    message = user.send_and_read("/link")
    (token,) = re.findall(r"https://school\.test/me/(\S+)", message.text)
    assert "true" in telegram.get_calls("sendMessage")[-1]["link_preview_options"]
    assert application.coach.access.validate_token(token, "personal") == get_learner().id
    user.press_and_read(message, "Cancel my links")
    assert "does not work" in user.send_and_read(f"/start {token}").text


def test_failed_step_stays_and_explain_shows_the_mouth(user, make_audio, monkeypatch):
    monkeypatch.setattr("saywell.coach.policy_runner.choose_action", lambda *arguments: "explain")
    user.send_callback_data("sound:TH")
    message = user.press_and_read(user.read_until(lambda message: message.buttons), "Continue")
    while "say the word" not in message.text:
        message = user.press_and_read(message, "Skip")
    result = user.record_and_read(make_audio(50, TH="S"))
    assert (result.file, "Skip" in result.buttons) == (render_mouth_image("TH", "S"), True)
    assert "/practice" in user.send_and_read("/help").text
