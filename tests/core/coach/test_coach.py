import io
import json
import zipfile
from datetime import timedelta

import pytest

from saywell import Engine, Settings, hookimpl
from saywell.coach.policy import Policy
from saywell.coach.progress import get_local_date
from saywell.errors import Rejection
from tests.support.scripted_worker import make_recording

TEXT = "I think so"


def list_policy_values(coach):
    return coach.store.database.fetch_all("SELECT * FROM policy_values")


def test_turn_has_advice_action_and_next_exercise(coach, play_turn):
    turn = play_turn(TEXT, 60, TH="S")
    assert (turn.advice.corrections[0].sound, turn.advice.corrections[0].heard) == ("TH", "S")
    assert (turn.sound, turn.attempt.overall, turn.attempt.words_correct) == ("TH", 60, 2)
    assert turn.action not in (None, "encourage")
    assert turn.coaching
    assert coach.get_turn(turn.attempt.id) == turn
    assert turn.assessment.models == {"scripted": "1"}
    assert play_turn(TEXT, 80).before == 60


def test_repeated_error_rotates_tips(play_turn):
    tips = []
    for _ in range(3):
        tips.append(play_turn(TEXT, 60, TH="S").advice.corrections[0].tip)
        play_turn("Good morning")
        play_turn("Very well", 60, V="W")
    assert len(set(tips)) == 3


@pytest.mark.parametrize(
    ("action", "expected_kind"),
    [
        ("demonstrate", "own"),
        ("explain", "own"),
        ("retry", "own"),
        ("minimal_pair", "pair"),
        ("isolate", "word"),
        ("review", "review"),
    ],
)
def test_action_determines_next_exercise_kind(
    coach, learner_id, play_turn, force_action, action, expected_kind
):
    play_turn("Very well", 50, V="W", days_ago=2)
    force_action(action)
    exercise = coach.start_custom_text(learner_id, TEXT)
    turn = play_turn(exercise, 60, TH="S")
    assert (turn.action, turn.next.kind) == (action, expected_kind)
    assert turn.next.sound == {"pair": "TH", "word": "TH", "review": "V"}.get(expected_kind)
    assert "{" not in turn.coaching.plain
    assert coach.get_current_exercise(learner_id) == exercise
    assert coach.advance_from_attempt(turn.attempt.id).text != TEXT


def test_advance_from_a_custom_text_returns_to_the_plan(coach, learner_id, play_turn, force_action):
    force_action("advance")
    turn = play_turn(coach.start_custom_text(learner_id, "Three thin things"), 60, TH="S")
    assert (turn.instruction, turn.is_moving_on, turn.is_advice_deferred) == ("plan", True, True)
    assert coach.advance_from_attempt(turn.attempt.id).sound == "TH"


def test_retry_after_a_word_drill_returns_to_its_parent(coach, learner_id, play_turn, force_action):
    sentence = coach.start_custom_text(learner_id, TEXT)
    drill = coach.start_word_drill(play_turn(sentence, 60, TH="S").attempt.id, 1)
    force_action("retry")
    turn = play_turn(drill, 95)
    assert (drill.text, turn.before, turn.next) == ("think", 45, sentence)


def test_policy_values_persist_and_rating_is_idempotent(coach, play_turn, create_coach):
    first_turn = play_turn(TEXT, 60, TH="S")
    play_turn(first_turn.next or TEXT, 90)
    unrated_values = list_policy_values(coach)
    assert unrated_values
    restarted = create_coach()
    restarted.rate_feedback(first_turn.attempt.id, up=True)
    rated_values = list_policy_values(coach)
    restarted.rate_feedback(first_turn.attempt.id, up=True)
    assert unrated_values != rated_values == list_policy_values(coach)
    restarted.rate_feedback(first_turn.attempt.id, up=False)
    assert sum(row["value"] for row in list_policy_values(coach)) < sum(
        row["value"] for row in unrated_values
    )


def test_policy_exception_falls_back_to_retry_and_keeps_the_score(create_coach, learner_id, caplog):
    class BrokenPolicy(Policy):
        def choose(self, *arguments):
            raise ZeroDivisionError

    class Plugin:
        @hookimpl
        def saywell_policies(self):
            return {"broken": BrokenPolicy}

    coach = create_coach(engine=Engine(Settings(pipeline={"policy": "broken"}), plugins=[Plugin()]))
    attempt = coach.submit_attempt(learner_id, make_recording(60, TH="S"), text=TEXT)
    turn = coach.score_attempt(attempt.id).result(60)
    assert (turn.attempt.overall, turn.action) == (60, "retry")
    assert "'broken'" in caplog.text


def test_rejected_attempt_changes_neither_progress_nor_policy(coach, learner_id, play_turn):
    play_turn(TEXT, 60, TH="S")
    expected = coach.get_progress(learner_id), list_policy_values(coach)
    exercise = coach.start_custom_text(learner_id, TEXT)
    turn = coach.score_attempt(coach.submit_attempt(learner_id, b"silence", exercise=exercise).id).result(60)
    assert (turn.assessment.reason, turn.action, turn.next) == ("no_speech", None, exercise)
    assert (coach.get_progress(learner_id), list_policy_values(coach)) == expected


def test_rejected_custom_text_keeps_the_current_exercise(coach, learner_id):
    current = coach.get_current_exercise(learner_id)
    with pytest.raises(Rejection):
        coach.start_custom_text(learner_id, "你好")
    assert coach.get_current_exercise(learner_id) == current


def test_selected_lesson_is_followed_by_the_same_sound(coach, learner_id):
    for lesson, expected_sound in (
        (coach.curriculum.list_minimal_pairs("TH", "S")[0], "TH"),
        (coach.curriculum.list_minimal_pairs("TH", "S")[0], "S"),
        (coach.curriculum.list_lessons("stress")[0], "stress"),
    ):
        exercise = coach.start_lesson(learner_id, lesson.id, expected_sound)
        assert (exercise.text, coach.skip_exercise(exercise).sound) == (lesson.text, expected_sound)


def test_progress_reports_mastery_trend_and_streak(coach, learner_id, play_turn):
    for days_ago, score in ((5, 50), (2, 54), (1, 80), (1, 84)):
        play_turn(TEXT, score, days_ago=days_ago, **({"TH": "S"} if score < 60 else {}))
    progress = coach.get_progress(learner_id)
    assert (progress.attempts, progress.streak, progress.trend, progress.weak) == (4, 2, 30, ("TH",))
    assert [(day.score, day.attempts) for day in progress.days] == [(50, 1), (54, 1), (82, 2)]
    assert (progress.sounds["TH"].mastery, progress.sounds["S"].mastery) == (58, 95)


def test_weak_phone_is_reviewed_at_increasing_intervals(coach, learner_id, play_turn):
    def get_days_until_due():
        due_date = coach.get_progress(learner_id).sounds["TH"].due
        return due_date and (due_date - get_local_date(coach.get_learner(learner_id))) / timedelta(1)

    play_turn(TEXT, 50, TH="S", days_ago=30)
    days_until_due = [get_days_until_due()]
    for days_ago in (30, 29, 26, 19, 5):
        play_turn(TEXT, days_ago=days_ago)
        days_until_due.append(get_days_until_due())
    assert days_until_due == [-29, -29, -26, -19, -5, None]


def test_rescoring_replaces_the_result_and_counts_once(coach, learner_id, play_turn):
    attempt = play_turn(TEXT, 60, TH="S").attempt
    turn = coach.rescore_attempt(attempt.id, "I think{S IH1 NG K} so").result(60)
    progress = coach.get_progress(learner_id)
    assert all(correction.tentative for correction in turn.advice.corrections)
    assert turn.attempt.words_correct == 3
    assert (progress.attempts, "TH" in progress.sounds) == (1, False)


def test_export_contains_only_the_learners_recordings_and_results(coach, learner_id, play_turn):
    attempt = play_turn(TEXT, 60, TH="S").attempt
    coach.submit_attempt(coach.store.learners.get_or_create("test:2").id, b"OggS", text="Not theirs")
    file = io.BytesIO()
    assert coach.export_learner_data(learner_id, file) is None
    archive = zipfile.ZipFile(file)
    assert archive.namelist() == ["learner.json", "attempts/1.json", "recordings/1.bin"]
    assert archive.read("recordings/1.bin") == coach.store.recordings.read(attempt.id)
    assert json.loads(archive.read("attempts/1.json"))["result"]["scores"]["overall"] == 60


def test_forget_learner_erases_recordings_and_database_pages(coach, learner_id, play_turn):
    play_turn(coach.start_custom_text(learner_id, "My secret marmalade"), 60, S="TH")
    coach.forget_learner(learner_id)
    assert coach.store.learners.get(learner_id) is None
    assert not list(coach.store.recordings.directory.glob("*/*"))
    assert not any(b"marmalade" in path.read_bytes() for path in coach.store.data_dir.glob("saywell.db*"))


def test_forget_learner_retains_graded_work(coach, learner_id, play_turn):
    practice, graded = play_turn("Good morning").attempt, play_turn(TEXT, course=7).attempt
    coach.forget_learner(learner_id)
    assert coach.store.attempts.list_recent(learner_id) == [graded]
    assert [bool(coach.store.recordings.read(attempt.id)) for attempt in (practice, graded)] == [False, True]
    assert coach.get_progress(learner_id).attempts == 1
