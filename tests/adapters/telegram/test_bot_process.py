"""The real `saywell bot` process and engine, against a fake Telegram server that enforces its rate limits."""

import os
import re
import signal
import threading
import time

import psutil
import pytest

from saywell.feedback.advice import build_advice
from saywell.store import Store
from saywell_adapters.telegram.polling import STARTUP_CONFLICT_SECONDS
from tests.support.processes import has_exited
from tests.support.telegram_clients import BotProcess, TelegramUser
from tests.support.telegram_server import BOT_TOKEN, FakeTelegramServer
from tests.support.video import encode_video, has_video_stream, make_blank_frames
from tests.support.waiting import wait_until

TEXT = "I think this is good"
TOKEN_SECRET = BOT_TOKEN.partition(":")[2]


@pytest.fixture
def telegram():
    with FakeTelegramServer() as telegram:
        yield telegram
    assert telegram.violations == []


@pytest.fixture
def bot(telegram, tmp_path):
    bot = BotProcess(telegram, tmp_path, coach_workers="1")
    yield bot
    bot.kill()
    assert TOKEN_SECRET not in bot.log
    assert "Traceback" not in bot.log


def parse_score(message):
    return int(re.match(r"(\d+)/100", message.text)[1])


def test_recording_is_scored_and_buttons_survive_restart(telegram, bot, engine, say, voice_note):
    user = TelegramUser(telegram)
    telegram.has_webhook = True
    telegram.fail_next_call("getMe", 502, f"Bad Gateway at /bot{BOT_TOKEN}/getMe")
    bot.start()
    assert user.start_custom_text(TEXT).kind == "voice"
    audio = voice_note("I think{S IH1 NG K} this{Z IH1 S} is good{G UH1 T}")
    result, expected = user.record_and_read(audio), engine.assess(audio, TEXT)
    assert (result.kind, parse_score(result)) == ("photo", expected.scores.overall)
    assert all(correction.problem.plain in result.text for correction in build_advice(expected).corrections)
    assert "/100" not in user.record_and_read(b"OggS and no more").text
    video = encode_video(make_blank_frames(), say(TEXT))
    assert parse_score(user.record_and_read(video, "video_note")) > 50
    assert not has_video_stream(Store(bot.data_dir).recordings.read(3))
    children = psutil.Process(bot.process.pid).children()
    assert bot.stop() == 0
    wait_until(lambda: all(map(has_exited, children)))

    bot.start()
    assert user.press_and_read(result, "Hear").kind == "voice"
    assert "Cannot reach Telegram" in bot.log


def test_sigkill_at_each_stage_neither_loses_nor_double_counts(telegram, bot, voice_note):
    users = [TelegramUser(telegram) for _ in range(3)]
    sent_recordings, orphans, audio = [], [], voice_note(TEXT)

    def list_children():
        return psutil.Process(bot.process.pid).children()

    def send_and_kill_at(method, call_number=1):
        killed = threading.Event()

        def kill_bot():
            for child in list_children():
                child.resume()
                orphans.append(child)
            os.kill(bot.process.pid, signal.SIGKILL)
            killed.set()

        user = users[len(sent_recordings) % len(users)]
        sent_recordings.append((user, user.send_recording(audio, caption=TEXT)))
        telegram.request_hooks[method] += [None] * (call_number - 1) + [kill_bot]
        bot.start()
        assert killed.wait(120)
        bot.kill()

    send_and_kill_at("getUpdates", 2)  # The update is stored but not acknowledged.
    send_and_kill_at("download")  # The update is acknowledged, but the recording is not stored.
    telegram.request_hooks["getMe"].append(lambda: [child.suspend() for child in list_children()])
    send_and_kill_at("sendChatAction")  # The recording is stored, and is waiting for a worker.
    send_and_kill_at("sendPhoto")  # The attempt is scored, but the reply is not confirmed.
    bot.start()
    for user, message_id in sent_recordings:
        assert parse_score(user.read_reply_to(message_id)) > 50
    database, expected_count = Store(bot.data_dir).database, len(sent_recordings)
    wait_until(lambda: database.fetch_value("SELECT count(body) FROM telegram_updates") == 0)
    assert bot.stop() == 0

    assert database.fetch_all("SELECT status FROM attempts") == [{"status": "scored"}] * expected_count
    assert database.fetch_value("SELECT sum(attempts) FROM days") == expected_count
    assert database.fetch_value("SELECT count(*) FROM turns") == expected_count
    wait_until(lambda: all(map(has_exited, orphans)))


def test_burst_of_users_is_answered_within_rate_limits(telegram, tmp_path):
    users = [TelegramUser(telegram) for _ in range(40)]
    for user in users:
        user.send_message(text="/help")
    throttled_user = TelegramUser(telegram)
    for _ in range(2):
        throttled_user.send_message(text="/help")
    bot = BotProcess(telegram, tmp_path, coach_workers="1", telegram_rate_limit="1")
    with bot:
        assert all("/practice" in user.read_message().text for user in users)
        assert ["more slowly" in throttled_user.read_message().text for _ in range(2)] == [False, True]
    with (
        bot
    ):  # The throttled update stays in the inbox. The restart resets the limiter, which saves a minute.
        assert "/practice" in throttled_user.read_message().text


def test_serve_command_runs_bot(telegram, tmp_path):
    with BotProcess(telegram, tmp_path, command=("serve", "--port", "0"), coach_workers="1") as server:
        assert "/practice" in TelegramUser(telegram).send_and_read("/help").text
    assert server.process.returncode == 0


def test_invalid_token_exits_with_one_line_error(telegram, tmp_path):
    bot = BotProcess(telegram, tmp_path, coach_workers="1", telegram_token=f"{BOT_TOKEN}x").start()
    assert bot.process.wait(120) == 1
    assert re.fullmatch(r"Error: .*token.*BotFather.*\n", bot.log)
    assert TOKEN_SECRET not in bot.log


def test_duplicate_poller_exits_and_original_continues(telegram, bot, tmp_path):
    user = TelegramUser(telegram)
    bot.start()
    user.send_and_read("/help")
    established_at = time.monotonic() + STARTUP_CONFLICT_SECONDS
    same_store_bot = BotProcess(telegram, tmp_path / "same", coach_workers="1", data_dir=str(bot.data_dir))
    assert same_store_bot.start().process.wait(120) == 1
    assert re.fullmatch(r"Error: Another program is already polling.*\n", same_store_bot.log)

    time.sleep(max(established_at - time.monotonic(), 0))
    other_store_bot = BotProcess(telegram, tmp_path / "other", coach_workers="1")
    assert other_store_bot.start().process.wait(120) == 1
    assert "/practice" in user.send_and_read("/help").text
    assert other_store_bot.log.count("Another program") == bot.log.count("Another program") == 1
