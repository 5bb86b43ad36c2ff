"""Every release opens the stores and backups of all earlier releases. `write_released_store` adds a fixture."""

import hashlib
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from saywell import Settings
from saywell.application import Application
from saywell.classroom.grading import GradingService
from saywell.jobs import ScoringQueue
from saywell.operations.restore import restore_backup
from saywell.store import Store
from saywell.store.lti.platforms import PlatformRepository
from saywell_adapters.lti.signing_keys import SigningKeyStore
from saywell_adapters.telegram import start_bot
from tests.support.telegram_clients import TelegramUser
from tests.support.telegram_server import BOT_TOKEN, FakeTelegramServer
from tests.system.write_released_store import RELEASED_STORES_DIRECTORY, TEXT, summarize_store

PRIVATE_KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)


@pytest.fixture(params=sorted(path.name for path in RELEASED_STORES_DIRECTORY.iterdir()))
def release_directory(request):
    return RELEASED_STORES_DIRECTORY / request.param


@pytest.fixture
def data_dir(release_directory, tmp_path):
    """The release's data directory, with its database rebuilt from the SQL dump and `PRIVATE_KEY` as its LTI key."""
    ignored = shutil.ignore_patterns("*.sql", "facts.json")
    data_dir = shutil.copytree(release_directory, tmp_path / "data", ignore=ignored)
    with closing(sqlite3.connect(data_dir / "saywell.db")) as connection:
        connection.executescript((release_directory / "saywell.sql").read_text(encoding="utf-8"))
    (key_path,) = data_dir.glob("lti-keys/*")
    key_path.write_bytes(
        PRIVATE_KEY.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
    )
    return data_dir


def read_migrated_schema(data_dir):
    return Store(data_dir).database.fetch_all("SELECT type, name, sql FROM sqlite_master ORDER BY name")


def test_current_release_has_fixture():
    release_directory = RELEASED_STORES_DIRECTORY / version("saywell")
    assert release_directory.is_dir(), "run python -m tests.system.write_released_store"


def test_migrated_schema_equals_new_schema(data_dir, tmp_path):
    expected = read_migrated_schema(tmp_path / "new")
    assert read_migrated_schema(data_dir) == expected, "add a migration instead of changing a released one"


def test_restored_backup_preserves_all_data(release_directory, data_dir, engine, tmp_path):
    restored_dir = tmp_path / "restored"
    restore_backup(Path(shutil.make_archive(tmp_path / "backup", "zip", data_dir)), restored_dir)
    application = Application(Settings(data_dir=restored_dir), engine=engine, queue=ScoringQueue([]))
    recordings, database = application.store.recordings, application.store.database
    expected_summary = json.loads((release_directory / "facts.json").read_text(encoding="utf-8"))
    assert summarize_store(application) == expected_summary
    for row in database.fetch_all("SELECT id, sha256 FROM attempts"):
        assert hashlib.sha256(recordings.read(row["id"])).hexdigest() == row["sha256"]
    assert recordings.read_reference(database.fetch_value("SELECT digest FROM model_recordings"))
    signing_keys = SigningKeyStore(restored_dir).list_keys()
    assert [key.private.key.private_numbers() for key in signing_keys] == [PRIVATE_KEY.private_numbers()]
    assert PlatformRepository(database).get(1).family == "moodle"
    assert application.classroom.outbox.claim_next_delivery("1").grade == 71.5
    export = io.BytesIO()
    application.coach.export_learner_data(database.fetch_value("SELECT learner FROM telegram_chats"), export)
    assert sum(name.startswith("recordings/") for name in zipfile.ZipFile(export).namelist()) == 3


def test_migrated_reports_equal_recomputed_ones(data_dir):
    store = Store(data_dir)

    def read_reports():
        grades = [work.grade for work in GradingService(store).list_work(1)]
        return grades, store.database.fetch_all("SELECT * FROM weekly_scores")

    migrated = read_reports()
    for row in store.database.fetch_all("SELECT id FROM work"):
        GradingService(store).update_work(row["id"])
    assert all(migrated) and read_reports() == migrated


def test_pending_attempt_and_telegram_chat_resume(data_dir, engine, voice_note, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    database = Store(data_dir).database
    pending_id = database.fetch_value("SELECT id FROM attempts WHERE status = 'pending'")
    chat = database.fetch_one("SELECT * FROM telegram_chats")
    with FakeTelegramServer(enforce_rate_limits=False) as telegram:
        settings = Settings(data_dir=data_dir, telegram={"token": BOT_TOKEN, "api_url": telegram.url})
        with Application(
            settings, engine=engine, queue=ScoringQueue.with_thread_workers(engine)
        ) as application:
            coach = application.coach
            assert coach.score_attempt(pending_id).result(120).assessment.status == "scored"
            initial_attempt_count = coach.get_progress(chat["learner"]).attempts
            # The bot would discard the ids that are already in the store as redeliveries.
            telegram.skip_ids(100)
            user, bot = TelegramUser(telegram, user_id=chat["chat"]), start_bot(application)
            try:
                assert "/100" in user.record_and_read(voice_note(TEXT), caption=TEXT).text
            finally:
                bot.stop()
            assert coach.get_progress(chat["learner"]).attempts == initial_attempt_count + 1
