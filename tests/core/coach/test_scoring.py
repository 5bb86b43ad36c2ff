"""Each attempt is counted exactly once, despite crashes, concurrency and storage errors."""

import errno
import threading

import pytest

from saywell import SaywellError
from saywell.coach.listeners import CoachListener
from saywell.coach.scoring import MAX_RESUME_COUNT
from saywell.jobs import WorkerLostError
from saywell.store import StoreError
from tests.support.scripted_worker import ScriptedWorker, make_recording
from tests.support.waiting import wait_until

TEXT = "I think so"


class BarrierWorker(ScriptedWorker):
    """Waits at `barrier` before each job."""

    def __init__(self, engine, barrier):
        super().__init__(engine)
        self.barrier = barrier

    def run(self, job):
        self.barrier.wait(60)
        return super().run(job)


def track_finished_ids(*coaches):
    """Return a list that receives the attempt id of every `on_attempt_finished` call on `coaches`."""
    attempt_ids = []

    class TrackingListener(CoachListener):
        def __init__(self, database):
            self.database = database

        def on_attempt_finished(self, attempt, assessment):
            assert self.database.connection.conn.in_transaction
            attempt_ids.append(attempt.id)

    for coach in coaches:
        coach.add_listener(TrackingListener(coach.store.database))
    return attempt_ids


def test_start_resumes_pending_attempts(coach, learner_id, create_coach):
    attempt = coach.submit_attempt(learner_id, make_recording(), text=TEXT)
    restarted = create_coach()
    finished_ids = track_finished_ids(coach, restarted)
    restarted.start()
    wait_until(lambda: coach.get_turn(attempt.id))
    assert (coach.get_progress(learner_id).attempts, finished_ids) == (1, [attempt.id])


def test_attempt_scored_by_two_coaches_is_counted_once(engine, coach, learner_id, create_coach):
    attempt = coach.submit_attempt(learner_id, make_recording(60, TH="S"), text=TEXT)
    barrier = threading.Barrier(2)
    other_coaches = [create_coach(BarrierWorker(engine, barrier)) for _ in range(2)]
    finished_ids = track_finished_ids(coach, *other_coaches)
    futures = [other.score_attempt(attempt.id) for other in other_coaches]
    assert futures[0].result(60) == futures[1].result(60) == coach.score_attempt(attempt.id).result(60)
    assert (coach.get_progress(learner_id).attempts, finished_ids) == (1, [attempt.id])


def test_submit_attempt_is_idempotent_by_key(coach, learner_id):
    first, second = (coach.submit_attempt(learner_id, make_recording(), text=TEXT, key="k") for _ in range(2))
    assert first == second


def test_storage_error_leaves_the_attempt_pending_without_using_resumes(coach, learner_id):
    class DiskFullListener(CoachListener):
        is_disk_full = True

        def on_attempt_finished(self, attempt, assessment):
            if self.is_disk_full:
                raise OSError(errno.ENOSPC, "No space left on device")

    coach.add_listener(listener := DiskFullListener())
    attempt = coach.submit_attempt(learner_id, make_recording(), text=TEXT)
    coach.store.database.update_row("attempts", attempt.id, created=0)
    for _ in range(MAX_RESUME_COUNT + 2):
        assert isinstance(coach.score_attempt(attempt.id).exception(60), StoreError)
    assert (coach.get_turn(attempt.id), coach.get_progress(learner_id).attempts) == (None, 0)
    listener.is_disk_full = False
    assert coach.score_attempt(attempt.id).result(60).attempt.status == "scored"


def test_recording_that_crashes_every_worker_fails_and_is_retained(engine, learner_id, create_coach):
    class CrashingWorker(ScriptedWorker):
        def run(self, job):
            raise WorkerLostError

    coach = create_coach(CrashingWorker(engine))
    turn = coach.score_attempt(coach.submit_attempt(learner_id, b"corrupt", text=TEXT).id).result(60)
    assert (turn.attempt.status, turn.assessment.status) == ("failed", "rejected")
    assert coach.store.recordings.read(turn.attempt.id) == b"corrupt"
    assert coach.get_progress(learner_id).attempts == 0


def test_attempt_fails_after_the_resume_limit(coach, learner_id, create_coach):
    attempt = coach.submit_attempt(learner_id, make_recording(), text=TEXT)
    coach.store.database.update_row("attempts", attempt.id, tries=MAX_RESUME_COUNT)
    assert create_coach().score_attempt(attempt.id).result(60).attempt.status == "failed"


def test_result_is_discarded_if_the_learner_is_deleted_during_scoring(engine, learner_id, create_coach):
    barrier = threading.Barrier(2)
    coach = create_coach(BarrierWorker(engine, barrier))
    future = coach.score_attempt(coach.submit_attempt(learner_id, make_recording(), text=TEXT).id)
    wait_until(lambda: barrier.n_waiting)
    coach.forget_learner(learner_id)
    barrier.wait(60)
    with pytest.raises(SaywellError, match="deleted"):
        future.result(60)
    connection = coach.store.database.connection
    assert not any(connection[table].count for table in ("learners", "attempts", "results", "mastery"))
