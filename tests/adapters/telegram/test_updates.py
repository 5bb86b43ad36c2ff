"""Unusual updates, a Bot API server in local mode, and chats that are gone."""

import time

import pytest

from saywell import Settings
from saywell.application import Application
from saywell.jobs import ScoringQueue
from saywell.store.telegram import TelegramChatRepository
from saywell_adapters.telegram import start_bot
from tests.support.telegram_clients import TelegramUser
from tests.support.telegram_server import BOT_TOKEN, MB, FakeTelegramServer
from tests.support.waiting import wait_until

TEXT = "I think so"


def test_malformed_updates_do_not_stop_the_bot(telegram, user):
    for update in ({"message": None}, {"message": {"chat": {"id": 2**70}}}, {"callback_query": {"id": "1"}}):
        telegram.push_update(**update)
    user.send_message(voice={"duration": 1})
    assert "could not read" in user.read_message().text
    assert "/practice" in user.send_and_read("/help").text


def test_recording_is_assessed_despite_unparsable_unused_fields(user, make_audio):
    unused_fields = {"date": "soon", "caption_entities": [{}], "external_reply": {"origin": 1}}
    assert "90/100" in user.record_and_read(make_audio(), caption=TEXT, **unused_fields).text


def test_service_messages_get_no_reply(user):
    user.send_message(pinned_message={"message_id": 1, "text": TEXT})
    user.send_message(message_auto_delete_timer_changed={"message_auto_delete_time": 60})
    user.send_message(location={"latitude": 1, "longitude": 1})
    user.edit_message(user.last_update, location={"latitude": 2, "longitude": 2})
    assert "only use recordings" in user.read_message().text
    assert "/progress" in user.send_and_read("/help").text


def test_edited_text_is_answered(user):
    user.send_and_read("/hlep")
    user.edit_message(user.last_update, text="/help")
    assert "/progress" in user.read_message().text


def test_recording_is_assessed_again_only_if_its_caption_changes(user, make_audio):
    message_id = user.send_recording(make_audio(), caption="I thank so")
    update = user.last_update
    user.read_reply_to(message_id)
    for caption in ("I thank so", TEXT, TEXT):
        user.edit_message(update, caption=caption)
    user.send_message(text="/help")
    assert user.read_message().reply_to_id == message_id
    assert "/progress" in user.read_message().text


def test_reminders_stop_when_the_chat_is_gone(application, telegram, user):
    user.press_and_read(user.send_and_read("/settings"), "reminder on")
    chats = TelegramChatRepository(application.store.database)
    telegram.deleted_chats.add(user.chat_id)
    chats.set_reminder_time(user.chat_id, time.time() - 1)
    TelegramUser(telegram).send_and_read("/help")  # Ends the long poll.
    wait_until(lambda: chats.get(user.chat_id).remind_at is None)


@pytest.mark.parametrize("reported_directory", [None, "/in/a/container"])
def test_files_are_read_from_a_server_in_local_mode(
    application, engine, worker, make_audio, tmp_path, reported_directory
):
    audio = make_audio()
    worker.scripts_by_audio[large_audio := audio + bytes(21 * MB)] = worker.scripts_by_audio[audio]
    with FakeTelegramServer() as telegram:
        telegram.local_directory, telegram.reported_directory = tmp_path / "files", reported_directory
        options = {
            "token": BOT_TOKEN,
            "api_url": telegram.url,
            "files_directory": reported_directory and tmp_path / "files",
        }
        settings = Settings(data_dir=tmp_path / "data", telegram=options)
        with Application(settings, engine=engine, queue=ScoringQueue([worker])) as local_application:
            bot = start_bot(local_application)
            try:
                assert "90/100" in TelegramUser(telegram).record_and_read(large_audio, caption=TEXT).text
            finally:
                bot.stop()
