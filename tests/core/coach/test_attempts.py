"""History, word retries, cancellation and free speech."""

import json
import sqlite3
import threading

import pytest
import sqlite_utils

from saywell.errors import Rejection, SaywellError
from saywell.store.migrations import practice
from tests.support.assessments import build_assessment, make_substitution
from tests.support.scripted_worker import MISMATCHED_TRANSCRIPT, TRANSCRIPT, make_recording


def retry_word(coach, turn, word_index, **substitutions):
    attempt = coach.submit_word_retry(turn.attempt.id, word_index, make_recording(**substitutions))
    return coach.score_attempt(attempt.id).result(60)


def test_retries_update_the_passage_and_are_not_readings(coach, learner_id, play_turn):
    reading = play_turn("I think so", 60, TH="S")
    for substitutions in [{"TH": "S"}] * 21 + [{}]:
        retry = retry_word(coach, reading, 1, **substitutions)
    turn = coach.get_turn(reading.attempt.id)
    assert (retry.before, retry.action) == (45, None)
    assert (turn.assessment.words[1].error, turn.current_assessment.words[1].error) == ("mispronounced", None)
    assert coach.list_history(learner_id) == [reading.attempt]
    assert coach.get_progress(learner_id).attempts == 1


@pytest.mark.parametrize(
    ("text", "word_index"), [("Please record it", 1), ("Henry VIII was king", 1), ("It is May 3 today", 3)]
)
def test_retry_keeps_the_words_reading(coach, play_turn, text, word_index):
    reading = play_turn(text)
    expected, actual = (
        reading.assessment.words[word_index],
        retry_word(coach, reading, word_index).assessment.words[0],
    )
    assert [(phone.phone, phone.stress) for phone in actual.phones] == [
        (phone.phone, phone.stress) for phone in expected.phones
    ]
    assert actual.text == expected.text


def test_history_is_paginated_and_excludes_graded_work(coach, learner_id, play_turn):
    first, _, second = (play_turn("Good morning", course=course).attempt for course in (None, 7, None))
    assert coach.list_history(learner_id) == [second, first]
    assert coach.list_history(learner_id, before_id=second.id) == [first]


def test_running_and_queued_attempts_can_be_cancelled(coach, learner_id, worker, monkeypatch):
    started_event, release_event, run_job = threading.Event(), threading.Event(), worker.run

    def run_blocked_job(job):
        started_event.set()
        release_event.wait(60)
        return run_job(job)

    monkeypatch.setattr(worker, "run", run_blocked_job)
    attempts = [
        coach.submit_attempt(learner_id, make_recording(), text="so", course=course)
        for course in (None, None, 7)
    ]
    futures = [coach.score_attempt(attempt.id) for attempt in attempts]
    assert started_event.wait(60)
    assert [coach.cancel_attempt(attempt.id) for attempt in attempts] == [True, True, False]
    release_event.set()
    for future in futures[:2]:
        with pytest.raises(SaywellError, match="deleted"):
            future.result(60)
    assert futures[2].result(60).attempt.status == "scored"
    assert [bool(coach.store.recordings.read(attempt.id)) for attempt in attempts] == [False, False, True]


def test_free_speech_feeds_the_learner_model_and_can_be_corrected(coach, learner_id, play_turn, worker):
    question = coach.start_free_speech(learner_id)
    turn = play_turn(question, 70, TH="S")
    assert (worker.jobs[-1].text, worker.jobs[-1].question) == (None, question.text)
    assert (turn.attempt.text, turn.action) == (TRANSCRIPT, None)
    assert [(problem.phone, problem.wrong) for problem in turn.sound_problems] == [("TH", 3)]
    assert coach.get_plan(learner_id)[0].topic == "TH"
    with pytest.raises(Rejection):
        coach.rescore_attempt(turn.attempt.id, MISMATCHED_TRANSCRIPT).result(60)
    assert coach.get_turn(turn.attempt.id) == turn
    coach.rescore_attempt(turn.attempt.id, "I sing very well").result(60)
    assert coach.rescore_attempt(turn.attempt.id).result(60).attempt.text == "I sing very well"
    progress = coach.get_progress(learner_id)
    assert (progress.attempts, "TH" in progress.sounds) == (1, False)
    assert coach.advance_from_attempt(turn.attempt.id).text not in ("", question.text)


def test_learner_stored_by_the_first_release_keeps_history_and_mastery(create_coach, engine, tmp_path):
    (tmp_path / "data").mkdir()
    database = sqlite_utils.Database(sqlite3.connect(tmp_path / "data" / "saywell.db"))
    practice.migrations.apply(database, stop_before="add_lessons_and_access")
    assessment = build_assessment(engine, "I think so", {(1, 0): make_substitution("S")})
    message = {"spans": [{"text": "Try it again.", "emphasis": False}]}
    feedback = {
        "advice": {"corrections": [], "praise": message, "lips": []},
        "coaching": message,
        "before": 70,
        "level": None,
    }
    attempt = {"learner": 1, "exercise": 1, "text": "I think so", "accent": "any", "sha256": "", "created": 1}
    for table, row in {
        "learners": {"identity": "web:1", "level": 2, "exercise": 1, "created": 1},
        "exercises": {"learner": 1, "text": "I think so", "kind": "placement", "step": 2, "created": 1},
        "attempts": attempt | {"status": "scored", "overall": 84, "duration": 1},
        "results": {"attempt": 1, "json": assessment.to_json()},
        "attempt_sounds": {"attempt": 1, "phone": "TH", "said": 4, "wrong": 4, "score": 20},
        "turns": {"attempt": 1, "learner": 1, "action": "retry", "feedback": json.dumps(feedback), "next": 1},
        "mastery": {"learner": 1, "phone": "TH", "said": 4, "recent": 20, "usual": 20, "interval": 1},
        "days": {"learner": 1, "day": "1970-01-01", "attempts": 1, "total": 84},
    }.items():
        database[table].insert(row)
    database.close()
    coach = create_coach()
    turn = coach.get_turn(coach.list_history(1)[0].id)
    assert (turn.before, turn.instruction, turn.advice.corrections[0].sound) == (70, "retry", "TH")
    assert (coach.get_progress(1).attempts, coach.get_progress(1).sounds["TH"].mastery) == (1, 20)
    assert (coach.get_current_exercise(1).sound, coach.get_learner(1).level) == ("TH", 2)
