"""Writes this release's store fixture: `python -m tests.system.write_released_store`, once per release.

The speech is synthesised, and the platform and Telegram are fake servers. Never regenerate a released fixture.
"""

import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import trustme

from saywell import Engine, Settings
from saywell.audio import encode_audio
from saywell.classroom import AssignmentConfig, AssignmentItem
from saywell.classroom.reports import build_class_list
from saywell.operations.backup import create_backup
from saywell_adapters.lti.grade_sender import deliver_next_grade
from saywell_adapters.telegram import start_bot
from tests.support.lti.harness import LtiHarness, upload_recording
from tests.support.telegram_clients import TelegramUser
from tests.support.telegram_server import BOT_TOKEN, FakeTelegramServer

RELEASED_STORES_DIRECTORY = Path(__file__).parent / "released_stores"
TEXT = "The light is very good."
MISPRONOUNCED_TEXT = "The light{R AY1 T} is very{B EH1 R IY0} good."


def summarize_store(application):
    """Return the user-visible data, in the format of `facts.json`. Every later release must return the same."""
    coach, classroom, store = application.coach, application.classroom, application.store

    def list_ids(table):
        return [row["id"] for row in store.database.fetch_all(f"SELECT id FROM {table} ORDER BY id")]

    summary = {"attempts": [], "marks": [], "practice": []}
    for attempt in map(store.attempts.get, list_ids("attempts")):
        entry = [attempt.id, attempt.text, attempt.status, attempt.overall]
        if turn := coach.get_turn(attempt.id):
            entry += [[word.score for word in turn.assessment.words], turn.action, turn.thumb]
            entry += [[turn.assessment.words[correction.word].text for correction in turn.advice.corrections]]
        summary["attempts"].append(entry)
    for assignment in map(classroom.assignments.get, list_ids("assignments")):
        for row in build_class_list(classroom, assignment):
            progress = classroom.get_progress(assignment, row.member)
            summary["marks"].append([row.member.subject, progress.grade, progress.work.comment])
    for learner_id in list_ids("learners"):
        progress = coach.get_progress(learner_id)
        linked_subjects = [member.subject for member in classroom.chat_links.list_members(learner_id)]
        summary["practice"].append([progress.attempts, sorted(progress.sounds), linked_subjects])
    return summary


def populate_store(harness, telegram):
    """Use each feature that stores data, then close the application with one attempt pending."""
    application, classroom, coach = harness.application, harness.classroom, harness.coach
    database = harness.store.database

    def synthesize_audio(text, speed):
        return encode_audio(application.engine.speak(text, speed=speed))

    scenario = harness.create_scenario(harness.add_platform("moodle"), TEXT)
    digest = classroom.assignments.save_model_recording(
        scenario.assignment.course, synthesize_audio(TEXT, 0.9)
    )
    config = AssignmentConfig(title="Week one", items=(AssignmentItem(text=TEXT, model=digest),))
    classroom.assignments.save_config(scenario.assignment.id, config)
    for subject, text, speed in (("ana", MISPRONOUNCED_TEXT, 1.2), ("bo", TEXT, 1.3)):
        upload_recording(scenario.launch(subject), synthesize_audio(text, speed))
    for row in database.fetch_all("SELECT attempt FROM submissions WHERE held IS NOT NULL"):
        classroom.review.restore_submission(classroom.grading.get_submission(row["attempt"]))
    while deliver_next_grade(harness.tool, "1"):
        pass
    classroom.review.save_review(
        scenario.get_progress("ana").work, override=71.5, comment="Better! Mind your /l/ – “light”."
    )
    harness.create_invitation()

    bot, user = start_bot(application), TelegramUser(telegram)
    user.press_and_read(user.send_and_read("/settings"), "reminder on")
    user.record_and_read(synthesize_audio(MISPRONOUNCED_TEXT, 1), caption=TEXT)
    coach.rate_feedback(database.fetch_value("SELECT max(id) FROM attempts"), up=True)
    user.record_and_read(synthesize_audio(TEXT, 1), caption=TEXT)
    user.record_and_read(b"not a recording", caption=TEXT)
    user.send_message(text=f"/start {classroom.chat_links.issue_code(scenario.get_member('bo'))}")
    user.read_until(lambda message: any("Week one" in label or "Read" in label for label in message.buttons))
    bot.stop()
    application.close()
    learner = harness.store.learners.get_or_create("web:unscored")
    coach.submit_attempt(learner.id, synthesize_audio(TEXT, 1.1), text=TEXT)


def write_fixture(output_directory):
    """Write an extracted backup, with the database as a SQL dump, and its `summarize_store` result."""
    with tempfile.TemporaryDirectory() as name, FakeTelegramServer(enforce_rate_limits=False) as telegram:
        work_directory, staging_directory = Path(name), Path(name, "fixture")
        engine = Engine(Settings(telegram={"token": BOT_TOKEN, "api_url": telegram.url}))
        with LtiHarness(engine, work_directory, trustme.CA(), scripted=False) as harness:
            populate_store(harness, telegram)
            summary = summarize_store(harness.application)
        backup_path, _ = create_backup(work_directory / "data", work_directory / "backup.zip")
        with zipfile.ZipFile(backup_path) as archive:
            archive.extractall(staging_directory)
        with closing(sqlite3.connect(staging_directory / "saywell.db")) as connection:
            sql_dump = "\n".join(connection.iterdump())
        (staging_directory / "saywell.sql").write_text(f"{sql_dump}\n", encoding="utf-8")
        (staging_directory / "saywell.db").unlink()
        # Private keys must not be committed. The test generates a key under the same file name.
        for key_path in staging_directory.glob("lti-keys/*"):
            key_path.write_text("")
        summary_json = json.dumps(summary, ensure_ascii=False)
        (staging_directory / "facts.json").write_text(f"{summary_json}\n", encoding="utf-8")
        shutil.copytree(staging_directory, output_directory)


def main():
    os.environ["no_proxy"] = "127.0.0.1,localhost"
    output_directory = RELEASED_STORES_DIRECTORY / version("saywell")
    write_fixture(output_directory)
    print(f"Wrote {output_directory}.")


if __name__ == "__main__":
    main()
