"""Commands, recordings and buttons in a private chat, over HTTP."""

import io
import json
import time
import zipfile

import pytest

from saywell.audio import decode_audio
from saywell.store.telegram import TelegramChatRepository
from saywell_adapters.telegram.handlers import learner_data
from tests.support.telegram_clients import TelegramUser

TEXT = "I think so"


def list_attempts_oldest_first(application, learner):
    return application.store.attempts.list_recent(learner.id)[::-1]


def test_menu_and_help_list_every_command(telegram, user):
    help_text = user.send_and_read("/help").text
    menu = {entry["command"] for entry in json.loads(telegram.get_calls("setMyCommands")[0]["commands"])}
    assert menu >= {
        "practice",
        "sounds",
        "progress",
        "settings",
        "export",
        "forget",
        "help",
        "talk",
        "language",
        "stop",
    }
    assert all(telegram.descriptions.values())
    assert all(f"/{name}" in help_text for name in menu)
    assert "/help" in user.send_and_read("/nonsense").text
    assert user.send_and_read("/Practice@saywell_test_bot").kind == "voice"


def test_result_has_image_score_corrections_and_working_buttons(application, user, get_learner, make_audio):
    exercise = user.start_custom_text(TEXT)
    assert (exercise.kind, TEXT in exercise.text) == ("voice", True)
    result = user.record_and_read(make_audio(71, TH="S"))
    assert result.kind == "photo"
    assert "71/100" in result.text
    assert "“think” sounded like" in result.text

    assert "first you, then the model" in user.press_and_read(result, "Hear").text
    slow_model = user.press_and_read(result, "Slower")
    assert len(decode_audio(slow_model.file).samples) > len(decode_audio(exercise.file).samples)
    user.press_button(result, "👎")
    assert user.press_and_read(result, "Try this word").text.endswith("think")
    first_attempt = list_attempts_oldest_first(application, get_learner())[0]
    assert application.coach.get_turn(first_attempt.id).thumb == -1
    assert "95/100 (last time: 45)" in user.record_and_read(make_audio(95)).text
    assert TEXT not in user.press_and_read(result, "Next").text


def test_demonstrate_action_adds_button_instead_of_message(user, make_audio, monkeypatch):
    monkeypatch.setattr("saywell.coach.policy_runner.choose_action", lambda *arguments: "demonstrate")
    result = user.record_and_read(make_audio(60, TH="S"), caption=TEXT)
    assert user.press_and_read(result, "Listen").kind == "voice"
    assert len(user.received_messages) == 2


def test_comparison_without_corrections_plays_both_full_readings(user, make_audio):
    result = user.record_and_read(make_audio(), caption=TEXT)
    assert [user.press_and_read(result, "Hear").text, user.read_message().text] == ["You:", "The model:"]


def test_vowel_substitution_offers_vowel_chart(user, make_audio):
    result = user.record_and_read(make_audio(60, IH="IY"), caption="a big ship")
    assert user.press_and_read(result, "Vowel").kind == "photo"


def test_target_precedence_is_caption_then_reply_then_current_text(
    application, user, get_learner, make_audio
):
    captioned_id = user.send_recording(make_audio(), caption="Good morning")
    assert "90/100" in user.read_reply_to(captioned_id).text
    earlier_exercise = user.start_custom_text(TEXT)
    user.start_custom_text("Thank you")
    user.record_and_read(make_audio(), caption="🙂")
    user.record_and_read(make_audio(), reply_to=earlier_exercise.id)
    user.record_and_read(make_audio(), reply_to=captioned_id)
    texts = [attempt.text for attempt in list_attempts_oldest_first(application, get_learner())]
    assert texts == ["Good morning", "Thank you", TEXT, "Good morning"]


@pytest.mark.parametrize(
    ("kind", "metadata"),
    [
        ("audio", {}),
        ("video_note", {}),
        ("document", {"mime_type": "audio/ogg"}),
        ("document", {"mime_type": "text/plain", "file_name": "misnamed.txt"}),
    ],
)
def test_every_attachment_kind_is_scored(user, make_audio, kind, metadata):
    user.start_custom_text(TEXT)
    assert "90/100" in user.record_and_read(make_audio(), kind, metadata=metadata).text


def test_unsupported_input_gets_explanation(user):
    user.send_message(location={"latitude": 0, "longitude": 0})
    assert "voice note" in user.read_message().text
    user.send_recording(b"%PDF-1.7", "document", metadata={"mime_type": "application/pdf"}, caption=TEXT)
    assert "voice note" in user.read_message().text
    assert user.send_and_read("你好").kind == "text"


def test_rejection_has_reason_and_no_score(application, user, get_learner):
    result = user.record_and_read(b"OggS", caption=TEXT)
    assert "could not hear" in result.text
    assert "/100" not in result.text
    assert application.coach.get_progress(get_learner().id).attempts == 0


def test_user_text_is_escaped(user):
    text = "Think <b>big</b> & *small*"
    assert text in user.start_custom_text(text).text
    assert text in user.record_and_read(b"OggS").text


def test_maximum_length_text_is_split_without_loss(user):
    text = "Hello " + "😀" * 2040 + " goodbye"
    parts = [user.start_custom_text(text), user.read_message()]
    assert "".join(part.text for part in parts).count("😀") == 2040
    assert user.read_message().kind == "voice"


def test_foreign_or_malformed_callback_data_gets_explanation(telegram, user, make_audio):
    result = user.record_and_read(make_audio(60, TH="S"), caption=TEXT)
    other_user = TelegramUser(telegram)
    other_user.send_and_read("/practice")
    for label in ("Hear", "Slower", "Try", "Next", "👍"):
        assert "deleted" in other_user.press_and_read(result, label).text
    attempt_id = result.buttons["👍"].split(":")[1]
    for callback_data in (
        "",
        "retired:1",
        "hear",
        "hear:x",
        f"hear:{10**30}",
        "set:level:9",
        "sound:XX",
        f"word:{attempt_id}:9",
    ):
        user.send_callback_data(callback_data)
        assert "no longer works" in user.read_until(lambda message: message.kind == "text").text


def test_progress_command_sends_chart(user, make_audio):
    assert "nothing to show" in user.send_and_read("/progress").text
    user.record_and_read(make_audio(60, TH="S"), caption=TEXT)
    progress = user.send_and_read("/progress")
    assert (progress.kind, "θ" in progress.text) == ("photo", True)


def test_settings_buttons_edit_the_same_message(application, user, get_learner):
    settings_message = user.send_and_read("/settings")
    assert "reminder: off" in settings_message.text
    assert user.press_and_read(settings_message, "Advanced").id == settings_message.id
    user.press_and_read(settings_message, "American")
    settings_message = user.press_and_read(user.press_and_read(settings_message, "reminder on"), "18:00")
    time_zone_message = user.press_and_read(settings_message, "Set my time")
    user.send_callback_data("set:clock:330", time_zone_message.id)
    assert "at 18:00" in user.read_message().text
    learner = get_learner()
    assert (learner.accent, learner.level, learner.utc_offset) == ("us", 3, 330)
    remind_at = TelegramChatRepository(application.store.database).get(user.chat_id).remind_at
    assert time.gmtime(remind_at)[3:5] == (12, 30)
    assert 0 < remind_at - time.time() <= 86400


def test_overdue_reminder_is_sent_once_and_skipped_after_practice(application, telegram, user, make_audio):
    chats = TelegramChatRepository(application.store.database)

    def make_reminder_overdue():
        chats.set_reminder_time(user.chat_id, time.time() - 3.5 * 86400)
        # Any update ends the long poll, after which the bot checks for due reminders.
        TelegramUser(telegram).send_and_read("/help")

    user.press_and_read(user.send_and_read("/settings"), "reminder on")
    make_reminder_overdue()
    assert "two minutes" in user.read_message().text
    user.record_and_read(make_audio(), caption=TEXT)
    make_reminder_overdue()
    assert "/practice" in user.send_and_read("/help").text


def test_export_is_split_at_size_limit(user, make_audio, monkeypatch):
    recordings = [make_audio(), make_audio()]
    for audio in recordings:
        user.record_and_read(audio, caption=TEXT)

    def extract_recordings(message):
        archive = zipfile.ZipFile(io.BytesIO(message.file))
        return [archive.read(name) for name in archive.namelist() if name.endswith(".ogg")]

    assert extract_recordings(user.send_and_read("/export")) == recordings
    monkeypatch.setattr(learner_data, "_MAX_EXPORT_PART_BYTES", 1000)
    assert extract_recordings(user.send_and_read("/export")) == recordings[:1]
    assert extract_recordings(user.read_message()) == recordings[1:]


def test_forget_requires_fresh_confirmation_and_deletes_all_data(application, user, get_learner, make_audio):
    audio, store = make_audio(), application.store
    result = user.record_and_read(audio, caption="My secret marmalade")
    assert "Nothing was deleted" in user.press_and_read(user.send_and_read("/forget"), "No").text
    user.send_callback_data(f"forget:{get_learner().id}:{int(time.time()) - 86400}")
    assert "deleted nothing" in user.read_message().text
    confirmation = user.send_and_read("/forget")
    assert "are deleted" in user.press_and_read(confirmation, "Yes").text
    assert get_learner() is None
    assert audio not in b"".join(path.read_bytes() for path in store.recordings.directory.glob("*/*"))
    assert not any("marmalade" in line for line in store.database.connection.iterdump())
    assert "deleted" in user.press_and_read(result, "Hear").text

    user.send_and_read(TEXT)
    assert "deleted nothing" in user.press_and_read(confirmation, "Yes").text


def test_group_message_gets_link_to_private_chat(application, telegram, make_audio):
    member = TelegramUser(telegram, in_group=True)
    member.send_message(text="Just chatting")
    member.send_message(text="/start@another_bot")
    addressed_ids = [member.send_message(text="/progress"), member.send_recording(make_audio(), caption=TEXT)]
    replies = [member.read_message(), member.read_message()]
    assert [reply.reply_to_id for reply in replies] == addressed_ids
    assert all("t.me/saywell_test_bot" in reply.text and "/100" not in reply.text for reply in replies)
    assert application.store.learners.find_by_identity(f"telegram:{member.chat_id}") is None
