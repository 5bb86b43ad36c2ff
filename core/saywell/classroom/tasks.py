"""Cue audio, and the items that take no recording. The pages and the chat bot share these rules."""

import time
from typing import TYPE_CHECKING

from saywell.classroom.assignments import AssignmentService
from saywell.classroom.errors import ClassroomError
from saywell.classroom.grading import GradingService
from saywell.classroom.progress import AssignmentProgress, ItemProgress
from saywell.classroom.schedules import find_schedule_refusal, resolve_work_schedule
from saywell.classroom.task_kinds import Response
from saywell.curriculum.listening import load_verified_words
from saywell.i18n.messages import Message, format_message
from saywell.rendering.audio_clips import AudioFormat
from saywell.store.classroom.records import ItemResult
from saywell.store.classroom.work import ItemResultRepository, WorkRepository
from saywell.store.tokens import hash_token
from saywell.text.overrides import strip_overrides

if TYPE_CHECKING:
    from saywell.coach import Coach


class TaskService:
    def __init__(self, coach: Coach) -> None:
        self._coach = coach
        self._store = coach.store
        self._results = ItemResultRepository(coach.store.database)
        self._work = WorkRepository(coach.store.database)
        self._assignments = AssignmentService(coach.store)
        self._grading = GradingService(coach.store)

    def get_cue_index(self, progress: AssignmentProgress, entry: ItemProgress) -> int:
        """Return which of `entry.cue_texts` the member hears. It is constant, and differs between members."""
        seed = (
            f"{self._coach.get_learner(progress.member.learner).created}:{progress.work.id}:{entry.item.key}"
        )
        return int(hash_token(seed), 16) % len(entry.cue_texts)

    def get_cue_audio(
        self, progress: AssignmentProgress, entry: ItemProgress, *, format: AudioFormat
    ) -> bytes:
        require_started(entry)
        text, accent = entry.cue_texts[self.get_cue_index(progress, entry)], progress.config.accent
        # A recogniser has verified that these voices distinguish the words, in the US accent.
        verified_voices = (
            voice for voice, words in load_verified_words().items() if words.issuperset(entry.cue_texts)
        )
        if accent != "uk" and (voice := next(verified_voices, None)):
            return self._coach.model_audio.get_text_audio(text, accent="us", voice=voice, format=format)
        return self._coach.model_audio.get_text_audio(text, accent=accent, format=format)

    def answer_choice(self, progress: AssignmentProgress, entry: ItemProgress, choice_index: int) -> None:
        """Grade the member's first answer as 100 or 0. Raises `ClassroomError` if they may not answer."""
        _authorize_response(progress, entry, "choice")
        if choice_index not in range(len(entry.cue_texts)):
            raise ClassroomError.from_reason("changed")
        self._save_result(progress, entry, 100 * (choice_index == self.get_cue_index(progress, entry)))

    def format_choice_result(self, progress: AssignmentProgress, entry: ItemProgress) -> Message:
        """Name the word that was played. Call it only after the answer."""
        word = strip_overrides(entry.cue_texts[self.get_cue_index(progress, entry)])
        return format_message(f"classroom.item.{'right' if entry.grade else 'wrong'}", word=word)

    def start_preparation(self, progress: AssignmentProgress, entry: ItemProgress) -> None:
        """Reveal an open question. Only the first call starts its preparation time. Raises `ClassroomError`."""
        _authorize_response(progress, entry, "speech")
        with self._store.transaction():
            work = self._work.get(progress.work.id)
            self._work.update(work.id, item_start_times={entry.item.key: time.time()} | work.item_start_times)

    def start_lesson(self, progress: AssignmentProgress, entry: ItemProgress) -> None:
        """Record that a lesson on the item's topic counts from now. Raises `ClassroomError`."""
        _authorize_response(progress, entry, "lesson")
        self.grade_finished_lessons()
        self._save_result(progress, entry, None)

    def grade_finished_lessons(self) -> None:
        """Grade as 100 every started lesson that was finished while its assignment was open."""
        for result in self._results.list_finished_lessons():
            with self._store.transaction():
                work = self._grading.get_work(result.work)
                assignment = self._assignments.get(work.assignment)
                assert assignment
                schedule = resolve_work_schedule(assignment, work)
                if assignment.closed or find_schedule_refusal(schedule, result.created):
                    self._results.delete(result)
                else:
                    self._results.save(result.model_copy(update={"grade": 100}))
                    self._grading.update_work(work.id)

    def _save_result(self, progress: AssignmentProgress, entry: ItemProgress, grade: float | None) -> None:
        item, work_id = entry.item, progress.work.id
        with self._store.transaction():
            self._results.save(
                ItemResult(work=work_id, item=item.key, topic=item.topic, grade=grade, created=time.time())
            )
            self._grading.update_work(work_id)


def require_started(entry: ItemProgress) -> None:
    """Call this before serving an item's audio. Raises `ClassroomError` if that would reveal it early."""
    if entry.is_awaiting_start:
        raise ClassroomError.from_reason("not_started")


def _authorize_response(progress: AssignmentProgress, entry: ItemProgress, response: Response) -> None:
    if reason := progress.refusal_reason or (entry.kind.response != response and "changed"):
        raise ClassroomError.from_reason(reason)
