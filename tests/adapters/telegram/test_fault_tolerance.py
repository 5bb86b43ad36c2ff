"""The bot under Bot API errors, network outages and disk failures."""

import errno
import os
import threading

import pytest

from saywell.store import StoreError
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.replies import translate
from tests.support.telegram_clients import TelegramUser
from tests.support.telegram_server import MB

TEXT = "I think so"


@pytest.mark.filterwarnings("ignore:.*retry_after")
def test_http_429_is_retried_after_requested_delay(telegram, user):
    telegram.fail_next_call("sendMessage", 429, "Too Many Requests: retry after 2", retry_after=2)
    user.send_and_read("/help")
    rejected_call, accepted_call = telegram.get_calls("sendMessage")[-2:]
    assert accepted_call["time"] - rejected_call["time"] >= 2


def test_transient_error_at_each_stage_is_retried(telegram, user, make_audio):
    for method in ("getUpdates", "getFile", "download", "sendPhoto"):
        telegram.fail_next_call(method, 502, "Bad Gateway")
    telegram.fail_next_call(
        "getFile", 400, "Bad Request: wrong file_id or the file is temporarily unavailable"
    )
    assert "90/100" in user.record_and_read(make_audio(), caption=TEXT).text


def test_missing_file_is_explained_after_three_tries(telegram, user):
    initial_call_count = len(telegram.get_calls("getFile"))
    user.send_recording(b"OggS", metadata={"file_id": "deleted"}, caption=TEXT)
    assert user.read_message().text == translate("no_file").plain
    assert len(telegram.get_calls("getFile")) == initial_call_count + 3


def test_outage_during_turn_is_retried(telegram, user, make_audio):
    def start_outage():
        telegram.is_down = True
        threading.Timer(1, setattr, (telegram, "is_down", False)).start()

    telegram.request_hooks["download"].append(start_outage)
    assert "90/100" in user.record_and_read(make_audio(), caption=TEXT).text


def test_redelivered_update_is_handled_once(application, telegram, user, get_learner, make_audio):
    user.record_and_read(make_audio(), caption=TEXT)
    telegram.push_update(**user.last_update)
    assert "/practice" in user.send_and_read("/help").text
    assert application.coach.get_progress(get_learner().id).attempts == 1


def test_blocked_download_preserves_chat_order_and_does_not_block_other_chats(telegram, user, make_audio):
    download_started, download_released = threading.Event(), threading.Event()
    telegram.request_hooks["download"].append(lambda: (download_started.set(), download_released.wait(120)))
    message_ids = [user.send_recording(make_audio(score), caption=TEXT) for score in (50, 60, 70)]
    assert download_started.wait(120)
    TelegramUser(telegram).record_and_read(make_audio(), caption=TEXT)
    assert not user.received_messages
    download_released.set()
    assert [user.read_reply_to(message_id).text[:2] for message_id in message_ids] == ["50", "60", "70"]


def test_blocking_the_bot_disables_reminders_and_keeps_attempts(
    application, telegram, user, get_learner, make_audio
):
    user.press_and_read(user.send_and_read("/settings"), "reminder on")
    telegram.blocked_chats.add(user.chat_id)
    initial_call_count = len(telegram.get_calls("sendPhoto"))
    user.send_recording(make_audio(), caption=TEXT)
    user.send_message(text="/progress")
    telegram.wait_until(lambda: len(telegram.get_calls("sendPhoto")) == initial_call_count + 2)
    telegram.blocked_chats.clear()
    user.send_message(text="/settings")
    assert "reminder: off" in user.read_until(lambda message: message.kind == "text").text
    assert application.coach.get_progress(get_learner().id).attempts == 1


def test_forbidden_voice_falls_back_to_document_then_text(telegram, user):
    telegram.voice_forbidden_chats.add(user.chat_id)
    exercise = user.start_custom_text(TEXT)
    assert (exercise.kind, TEXT in exercise.text) == ("document", True)
    telegram.fail_next_call("sendDocument", 400, "Bad Request: VOICE_MESSAGES_FORBIDDEN")
    exercise = user.start_custom_text(TEXT)
    assert TEXT in exercise.text
    assert "allows voice messages" in exercise.text
    assert exercise.buttons


def test_rejected_photo_falls_back_to_text(telegram, user, make_audio):
    telegram.fail_next_call("sendPhoto", 413, "Request Entity Too Large")
    result = user.record_and_read(make_audio(), caption=TEXT)
    assert (result.kind, result.text[:6]) == ("text", "90/100")


def test_oversized_file_is_explained_with_or_without_declared_size(user):
    for metadata in ({}, {"file_size": None}):
        user.send_recording(bytes(20 * MB + 1), "audio", metadata=metadata, caption=TEXT)
        assert "20 MB" in user.read_message().text


def test_update_is_retried_until_disk_has_space(application, user, get_learner, make_audio, monkeypatch):
    def raise_disk_full(file_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        message_id = user.send_recording(make_audio(), caption=TEXT)
        assert "cannot save" in user.read_message().text
    assert "90/100" in user.read_reply_to(message_id).text
    assert len(application.store.attempts.list_recent(get_learner().id)) == 1


def test_store_error_after_reply_does_not_resend_reply(user, monkeypatch):
    bind_messages, remaining_failures = ChatContext.bind_messages, iter([True, True])

    def fail_twice(*arguments):
        if next(remaining_failures, False):
            raise StoreError("disk full")
        bind_messages(*arguments)

    monkeypatch.setattr(ChatContext, "bind_messages", fail_twice)
    user.send_and_read("/practice")
    assert user.send_and_read("/help").kind == "text"
    assert len(user.received_messages) == 2


def test_update_is_not_acknowledged_until_stored(application, telegram, user):
    database = application.store.database
    database.execute(
        "CREATE TRIGGER fail_insert BEFORE INSERT ON telegram_updates BEGIN SELECT RAISE(FAIL, 'injected'); END"
    )
    initial_poll_count = len(telegram.get_calls("getUpdates"))
    user.send_message(text="/help")
    telegram.wait_until(lambda: len(telegram.get_calls("getUpdates")) >= initial_poll_count + 3)
    assert user.last_update in telegram.updates
    database.execute("DROP TRIGGER fail_insert")
    assert "/practice" in user.read_message().text
