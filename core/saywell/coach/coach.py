"""The facade that adapters call for practice: exercises, attempts, progress and learner data."""

from concurrent.futures import Future
from functools import cached_property
from typing import IO, Any

from saywell.audio import read_audio_bytes
from saywell.coach import exercises, export, lesson_flow, plan, policy_runner, progress, turns
from saywell.coach.access import AccessService
from saywell.coach.lesson_flow import LessonPosition
from saywell.coach.lesson_steps import create_placement_run
from saywell.coach.lesson_summary import LessonSummary
from saywell.coach.listeners import CoachListener
from saywell.coach.placement import PlacementReport
from saywell.coach.plan import PlanItem
from saywell.coach.progress import Progress
from saywell.coach.scoring import ScoringCoordinator
from saywell.coach.turn_planner import TurnPlanner
from saywell.coach.turns import Turn
from saywell.curriculum.lessons import TOPICS, Curriculum, load_curriculum
from saywell.engine import Engine
from saywell.errors import Rejection, SaywellError
from saywell.jobs import ScoringQueue
from saywell.rendering.audio_clips import AudioFormat
from saywell.rendering.model_audio import ModelAudio
from saywell.results import Assessment, Mode
from saywell.settings import Settings
from saywell.settings.detection import Strictness
from saywell.store import Attempt, Exercise, Learner, Store
from saywell.store.privacy import strip_video
from saywell.store.privacy_subprocess import strip_video_in_subprocess
from saywell.store.revocations import RevocationRepository
from saywell.text.script import Accent


class Coach:
    """Thread-safe. `saywell.application.Application` builds, starts and closes it.

    Every method that returns an `Exercise` also makes it the learner's current exercise.
    """

    def __init__(
        self, settings: Settings, engine: Engine, store: Store, queue: ScoringQueue, model_audio: ModelAudio
    ) -> None:
        self.settings = settings
        self.engine = engine
        self.store = store
        self.queue = queue
        self.model_audio = model_audio
        self.access = AccessService(settings, store)
        self._listeners: list[CoachListener] = []
        self._scoring = ScoringCoordinator(store, queue, self._save_result)

    def start(self) -> None:
        self._scoring.start()

    def close(self) -> None:
        self._scoring.close()

    def add_listener(self, listener: CoachListener) -> None:
        self._listeners.append(listener)

    @cached_property
    def curriculum(self) -> Curriculum:
        return load_curriculum()

    def get_learner(self, learner_id: int) -> Learner:
        if not (learner := self.store.learners.get(learner_id)):
            raise SaywellError("This learner's data has been deleted.")
        return learner

    # Exercises.

    def find_current_exercise(self, learner_id: int) -> Exercise | None:
        return self.store.exercises.get(self.get_learner(learner_id).exercise)

    def get_current_exercise(self, learner_id: int) -> Exercise:
        """Return the current exercise. The plan replaces none, and finished or unplanned work of an earlier day."""
        learner, current = self.get_learner(learner_id), self.find_current_exercise(learner_id)
        if current and current.kind != "own" and not current.chosen:
            run = self.store.lesson_runs.get(current.run)
            end_time = run.finished if run else current.created
            if end_time and progress.get_local_date(learner, end_time) < progress.get_local_date(learner):
                current = None
        return current or self.start_practice(learner_id)

    def set_current_exercise(self, exercise: Exercise) -> Exercise:
        self.store.learners.update(exercise.learner, exercise=exercise.id)
        return exercise

    def stop_practice(self, learner_id: int) -> None:
        self.store.learners.update(learner_id, exercise=None)

    def start_practice(self, learner_id: int, sound: str | None = None) -> Exercise:
        """Start a lesson on `sound`, an ARPAbet phone or one of `TOPICS`. Without `sound`, follow the plan."""
        if sound and sound not in (*self.curriculum.sounds, *TOPICS):
            raise SaywellError(f"The course has no sound called '{sound}'.")
        with self.store.transaction():
            learner = self.get_learner(learner_id)
            if sound:
                return self.set_current_exercise(lesson_flow.start_topic(self.store, learner, sound))
            return self.set_current_exercise(lesson_flow.follow_plan(self.store, learner))

    def start_placement(self, learner_id: int) -> Exercise:
        with self.store.transaction():
            return self.set_current_exercise(create_placement_run(self.store, self.get_learner(learner_id)))

    def start_lesson(self, learner_id: int, lesson_id: str, topic: str | None = None) -> Exercise:
        """Start the single item `curriculum.lessons[lesson_id]`. `topic` selects which of its phones is the target."""
        with self.store.transaction():
            exercise = exercises.create_from_item(self.store, self.get_learner(learner_id), lesson_id, topic)
            return self.set_current_exercise(exercise)

    def start_custom_text(self, learner_id: int, text: str) -> Exercise:
        """Start an exercise on the learner's own `text`. Raises `Rejection` if it cannot be pronounced."""
        self.engine.parse_text(text, accent=self.get_learner(learner_id).accent)
        with self.store.transaction():
            return self.set_current_exercise(self.store.exercises.add(learner_id, text, "own"))

    def start_free_speech(
        self, learner_id: int, question_id: str | None = None, *, topic: str | None = None
    ) -> Exercise:
        """Start the question `question_id`, or else one at the learner's level, optionally on a question `topic`."""
        with self.store.transaction():
            exercise = exercises.create_question(self.store, self.get_learner(learner_id), question_id, topic)
            return self.set_current_exercise(exercise)

    def start_word_drill(
        self, attempt_id: int, word_index: int, *, learner_id: int | None = None
    ) -> Exercise:
        """Start a drill on one word of an attempt. `learner_id` defaults to the attempt's learner."""
        turn = self._get_turn_with_word(attempt_id, word_index)
        with self.store.transaction():
            if learner_id is None or learner_id == turn.attempt.learner:
                parent = exercises.get_or_create_for_attempt(self.store, turn.attempt)
            else:
                parent = self.store.exercises.add(learner_id, turn.attempt.text, "own")
            drill = exercises.create_word_drill(
                self.engine, self.store, turn.attempt, turn.assessment, word_index, parent
            )
            return self.set_current_exercise(drill)

    def advance_from_attempt(self, attempt_id: int) -> Exercise:
        """Go to the exercise that the attempt's turn proposed or, if that is a repetition, to the one after it."""
        if not (turn := self.get_turn(attempt_id)):
            raise SaywellError("That attempt has no result.")
        if turn.attempt.mode == "free":
            return self.start_free_speech(turn.attempt.learner)
        if not turn.next:
            return self.start_practice(turn.attempt.learner)
        return self.set_current_exercise(turn.next) if turn.is_moving_on else self.skip_exercise(turn.next)

    def skip_exercise(self, exercise: Exercise) -> Exercise:
        """Go to the exercise after `exercise`: the next step, question or sentence, or else the plan's."""
        if exercise.kind == "free":
            return self.start_free_speech(exercise.learner)
        with self.store.transaction():
            learner, run = self.get_learner(exercise.learner), self.store.lesson_runs.get(exercise.run)
            if not run or not exercise.stage:
                following = exercises.create_next_sentence(self.store, learner, exercise)
            elif exercise.retry_word is not None:
                following = lesson_flow.get_pending_step(self.store, run)
            else:
                following = lesson_flow.complete_step(self.store, learner, exercise)
            return self.set_current_exercise(following or lesson_flow.follow_plan(self.store, learner))

    # Lessons and the plan.

    def get_lesson_position(self, exercise: Exercise) -> LessonPosition | None:
        """Return None outside a lesson run, and for its summary or report."""
        return lesson_flow.get_position(self.store, exercise)

    def get_listening_audio(self, exercise: Exercise, *, format: AudioFormat = "ogg") -> bytes:
        """Return the exercise's text in its verified voice."""
        return self.model_audio.get_text_audio(
            exercise.text, accent="us", voice=exercise.voice, format=format
        )

    def has_verified_audio(self, exercise: Exercise) -> bool:
        """Return whether `get_listening_audio` is the model to play for `exercise` at normal speed."""
        accent = self.get_learner(exercise.learner).accent or self.settings.accent
        return exercise.kind == "listen" or (exercise.voice is not None and accent != "uk")

    def answer_listening(self, exercise: Exercise, choice_index: int) -> Exercise:
        """Record the learner's first answer to a `listen` exercise, and return the updated exercise."""
        if exercise.kind != "listen" or not 0 <= choice_index < len(exercise.choices):
            raise SaywellError("That exercise has no such answer.")
        self.store.exercises.save_first_answer(exercise.id, choice_index)
        return self.store.exercises.get(exercise.id) or exercise

    def get_lesson_summary(self, run_id: int | None) -> LessonSummary:
        return LessonSummary.model_validate_json(self._get_run_result(run_id))

    def get_placement_report(self, run_id: int | None) -> PlacementReport:
        return PlacementReport.model_validate_json(self._get_run_result(run_id))

    def get_plan(self, learner_id: int) -> tuple[PlanItem, ...]:
        return plan.build_plan(self.store, self.get_learner(learner_id))

    def rank_topics(self, learner_id: int) -> list[str]:
        """Return every topic, weakest first."""
        return plan.rank_topics(self.store, self.get_learner(learner_id))

    def _get_run_result(self, run_id: int | None) -> str:
        run = self.store.lesson_runs.get(run_id)
        if not run or not run.result:
            raise SaywellError("That lesson is not finished.")
        return run.result

    # Attempts.

    def submit_attempt(
        self,
        learner_id: int,
        audio: bytes,
        *,
        exercise: Exercise | None = None,
        text: str | None = None,
        mode: Mode = "read",
        question: str | None = None,
        key: str | None = None,
        course: int | None = None,
        accent: Accent | None = None,
        reference: str | None = None,
        strictness: Strictness | None = None,
        first_language: str | None = None,
    ) -> Attempt:
        """Durably store a recording of `exercise`, of `text`, or of free speech. Call `score_attempt` after the commit.

        The other keywords are the `Attempt` fields of the same names. Raises `Rejection` if `audio` exceeds the
        size limit, `GuestLimitError` if a guest is over a limit, and `StoreError` if nothing could be stored.
        """
        columns: dict[str, Any] = {"course": course, "reference": reference, "strictness": strictness}
        if exercise:
            if exercise.learner != learner_id:
                raise ValueError(f"exercise.learner is {exercise.learner}, but learner_id is {learner_id}")
            if not exercise.is_recordable:
                raise ValueError(f"an exercise of kind {exercise.kind!r} takes no recording")
            mode, text, question = "free" if exercise.kind == "free" else "read", exercise.text, exercise.text
            columns |= {
                "exercise": exercise.id,
                "retry_of": exercise.retry_of,
                "retry_word": exercise.retry_word,
            }
        if mode == "free":
            text = ""
            columns |= {"mode": mode, "question": question or None}
        elif text is None:
            raise ValueError("exercise or text is required unless mode is 'free'")
        with self.store.transaction():
            if key is not None and (existing := self.store.attempts.find_by_key(key)):
                return existing
            learner = self.get_learner(learner_id)
            if exercise:
                self.set_current_exercise(exercise)
            # A grade must not depend on a language that the student declares.
            columns["first_language"] = first_language or (learner.first_language if course is None else None)
            return self._add_attempt(learner, audio, text, accent, key=key, **columns)

    def submit_word_retry(
        self, attempt_id: int, word_index: int, audio: bytes, *, key: str | None = None
    ) -> Attempt:
        """Like `submit_attempt`, for one word of an attempt. The current exercise does not change."""
        turn = self._get_turn_with_word(attempt_id, word_index)
        original = turn.attempt
        text = exercises.build_retry_text(self.engine, original, turn.assessment, word_index)
        columns = original.model_dump(include={"strictness", "first_language"})
        with self.store.transaction():
            if key is not None and (existing := self.store.attempts.find_by_key(key)):
                return existing
            learner = self.get_learner(original.learner)
            return self._add_attempt(
                learner,
                audio,
                text,
                original.accent,
                key=key,
                retry_of=attempt_id,
                retry_word=word_index,
                **columns,
            )

    def _add_attempt(
        self, learner: Learner, audio: bytes, text: str, accent: Accent | None, **columns: Any
    ) -> Attempt:
        audio = read_audio_bytes(audio)
        self.access.enforce_recording_limits(learner, len(audio))
        accent = accent or learner.accent or self.settings.accent
        return self.store.attempts.add(learner.id, audio, text, accent=accent, **columns)

    def cancel_attempt(self, attempt_id: int) -> bool:
        """Delete a pending practice attempt, and return whether there was one. Its futures raise `SaywellError`."""
        if is_deleted := self.store.attempts.delete_if_pending(attempt_id):
            self._scoring.cancel_job(attempt_id)
        return is_deleted

    def score_attempt(self, attempt_id: int) -> Future[Turn]:
        """Idempotent across threads and processes. If the future fails, the attempt is resumed later."""
        return self._scoring.score_attempt(attempt_id)

    def rescore_attempt(self, attempt_id: int, text: str | None = None) -> Future[Turn]:
        """Score again with the current models, optionally against a new `text`. A failure changes nothing.

        In free speech `text` is a corrected transcript. If it is rejected, the future raises `Rejection`.
        """
        attempt = self.store.attempts.get(attempt_id)
        if not attempt or attempt.status == "pending":
            return self.score_attempt(attempt_id)
        return self._scoring.rescore_attempt(
            attempt, text, lambda assessment: self._replace_result(attempt_id, text, assessment)
        )

    def get_queue_position(self, attempt_id: int) -> int:
        """Return the attempt's 1-based position in the scoring queue, or 0 if it is not queued."""
        return self._scoring.get_queue_position(attempt_id)

    def get_turn(self, attempt_id: int) -> Turn | None:
        """Return the attempt's result and feedback, or None if it is pending or deleted."""
        return turns.load_turn(self.store, attempt_id)

    def _get_turn_with_word(self, attempt_id: int, word_index: int) -> Turn:
        turn = self.get_turn(attempt_id)
        if not turn or not 0 <= word_index < len(turn.assessment.words):
            raise SaywellError("That attempt has no such word.")
        return turn

    def list_history(self, learner_id: int, before_id: int | None = None, limit: int = 20) -> list[Attempt]:
        """Return the learner's practice readings with an id below `before_id`, newest first."""
        return self.store.attempts.list_readings(learner_id, limit, before_id=before_id)

    def rate_feedback(self, attempt_id: int, up: bool) -> None:
        """Record a thumbs-up or thumbs-down on any past turn. Only the latest rating counts."""
        policy_runner.record_thumb(self.engine, self.store, attempt_id, 1 if up else -1)

    def _save_result(self, attempt: Attempt, assessment: Assessment, failed: bool) -> None:
        recording = self.store.recordings.read(attempt.id)
        audio = recording and (strip_video_in_subprocess if failed else strip_video)(recording)
        with self.store.transaction():
            stored = self.store.attempts.get(attempt.id)
            if not stored or stored.status != "pending":
                return
            if audio is not None and audio is not recording:
                # Before the commit: a crash here may lose the lip advice, but never leaves video on disk.
                self.store.recordings.write(attempt.id, audio)
            attempt = self.store.attempts.save_assessment(attempt.id, assessment, failed=failed)
            if assessment.scores:
                learner = self.get_learner(attempt.learner)
                progress.record_attempt(self.store, attempt)
                TurnPlanner(self.engine, self.store, learner, attempt, assessment).create_turn()
            self._notify_attempt_finished(attempt, assessment)

    def _replace_result(self, attempt_id: int, text: str | None, assessment: Assessment) -> None:
        assessment = _inherit_lip_results(assessment, self.store.attempts.get_assessment(attempt_id))
        with self.store.transaction():
            if not (attempt := self.store.attempts.get(attempt_id)):
                return
            if text is not None and attempt.mode == "free":
                if assessment.reason:
                    raise Rejection(assessment.reason, assessment.message or "")
                self.store.attempts.update_transcript(attempt_id, text)
            elif text is not None:
                self.store.attempts.update_text(attempt_id, text)
            attempt = self.store.attempts.save_assessment(attempt_id, assessment)
            if assessment.scores:
                turns.ensure_turn(self.store, attempt)
            progress.rebuild_progress(self.store, *self.store.evidence.list_learner_ids(attempt))
            self._notify_attempt_finished(attempt, assessment)

    def _notify_attempt_finished(self, attempt: Attempt, assessment: Assessment) -> None:
        for listener in self._listeners:
            listener.on_attempt_finished(attempt, assessment)

    # Learner data.

    def get_progress(self, learner_id: int) -> Progress:
        return progress.summarize_progress(self.store, self.get_learner(learner_id))

    def export_learner_data(
        self, learner_id: int, file: IO[bytes], *, after: int = 0, max_bytes: int | None = None
    ) -> int | None:
        """Write a zip archive of the attempts with an id above `after` to `file`.

        Returns None if the archive is complete, or the `after` of the next part if it reached `max_bytes`.
        """
        learner = self.get_learner(learner_id)
        return export.write_archive(self.store, learner, file, after_id=after, max_bytes=max_bytes)

    def forget_learner(self, learner_id: int) -> None:
        """Delete the learner's practice data, including recordings. Graded course work is retained."""
        for predecessor_id in self.store.learners.list_predecessor_ids(learner_id):
            self.forget_learner(predecessor_id)
        # The cache is cleared first: after a crash, only the learner's rows can identify their texts.
        self.model_audio.delete_cached_audio(
            self.store.learners.list_custom_texts(learner_id),
            retained_texts=[text for listener in self._listeners for text in listener.list_texts_in_use()],
        )
        with self.store.transaction():
            RevocationRepository(self.store.database).record_forgotten_learner(learner_id)
            for listener in self._listeners:
                listener.on_learner_forgotten(learner_id)
            dependent_ids = self.store.evidence.list_dependent_ids(learner_id)
            self.store.attempts.delete_practice_attempts(learner_id)
            if self.store.attempts.list_recent(learner_id, 1) or self.store.learners.is_course_member(
                learner_id
            ):
                self.store.exercises.delete_for_learner(learner_id)
                self.store.lesson_runs.delete_for_learner(learner_id)
                self.store.access.delete_tokens(learner_id)
                for identity in self.store.learners.list_identities(learner_id)[1:]:
                    self.store.learners.unlink_identity(identity)
                self.store.turns.delete_tip_counts(learner_id)
                self.store.learners.update(
                    learner_id, accent=None, level=None, language=None, first_language=None, utc_offset=0
                )
            else:
                self.store.learners.delete(learner_id)
            progress.rebuild_progress(self.store, learner_id, *dependent_ids)
            self.store.database.call_after_commit(self.store.database.truncate_wal)


def _inherit_lip_results(new: Assessment, previous: Assessment | None) -> Assessment:
    """Copy `lips` from `previous`: the stored recording has no video from which to recompute it."""
    if new.status == "scored" and new.lips is None and previous and previous.lips:
        return new.model_copy(update={"lips": previous.lips})
    return new
