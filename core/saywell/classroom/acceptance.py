"""Accepts a pronunciation of one word for the whole class, and reverts that."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from saywell.classroom.errors import ClassroomError
from saywell.classroom.grading import GradingService
from saywell.classroom.pronunciation_overrides import (
    add_pronunciation,
    get_heard_phones,
    remove_pronunciation,
)
from saywell.classroom.task_kinds import TASK_KINDS
from saywell.results import WordResult
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.classroom.records import Submission
from saywell.store.classroom.submissions import SubmissionRepository

if TYPE_CHECKING:
    from saywell.coach import Coach


class AcceptanceService:
    """Existing results are corrected without rescoring, so that reverting restores exactly the same grades."""

    def __init__(self, coach: Coach) -> None:
        self._engine = coach.engine
        self._store = coach.store
        self._assignments = AssignmentRepository(coach.store.database)
        self._submissions = SubmissionRepository(coach.store.database)
        self._grading = GradingService(coach.store)

    def accept_pronunciation(self, submission: Submission, word_index: int) -> None:
        """Add the phones heard in one word to its item, and overturn that word wherever they were heard."""
        word = self._get_word(submission, word_index)
        if not word or not get_heard_phones(word):
            raise ClassroomError("No other sounds were heard in that word, so there is nothing to accept.")
        with self._store.transaction():
            if not self._edit_item(submission, word_index, word, is_accepted=True):
                raise ClassroomError(
                    "The text has changed since this recording. Correct the word under Edit."
                )
            for other in self._list_item_submissions(submission):
                is_flagged = other.result_summary and word_index in other.result_summary.flagged
                if other.status == "pending":
                    self._submissions.update(other.attempt, stale=True)
                elif is_flagged and self._has_same_pronunciation(other, word_index, word):
                    self._submissions.update(other.attempt, accepted=(*other.accepted, word_index))
                    self._grading.overturn_word(other.attempt, word_index)

    def undo_overturn(self, submission: Submission, word_index: int) -> None:
        """Restore a word's errors in `submission` or, if it was accepted for everyone, in the whole class."""
        word = self._get_word(submission, word_index)
        with self._store.transaction():
            if word and word_index in submission.accepted:
                self._edit_item(submission, word_index, word, is_accepted=False)
                for other in self._list_item_submissions(submission):
                    if word_index in other.accepted and self._has_same_pronunciation(other, word_index, word):
                        self._grading.overturn_word(other.attempt, word_index, undo=True)
            self._grading.overturn_word(submission.attempt, word_index, undo=True)

    def _get_word(self, submission: Submission, word_index: int) -> WordResult | None:
        assessment = self._store.attempts.get_assessment(submission.attempt)
        return assessment.words[word_index] if assessment and word_index < len(assessment.words) else None

    def _has_same_pronunciation(self, submission: Submission, word_index: int, expected: WordResult) -> bool:
        word = self._get_word(submission, word_index)
        if word is None or word.text.casefold() != expected.text.casefold():
            return False
        return get_heard_phones(word) == get_heard_phones(expected)

    def _list_item_submissions(self, submission: Submission) -> Iterator[Submission]:
        """Yield all members' submissions for the item of `submission`."""
        for work in self._grading.list_work(self._grading.get_work(submission.work).assignment):
            yield from (
                other for other in self._submissions.list_for_work(work.id) if other.item == submission.item
            )

    def _edit_item(
        self, submission: Submission, word_index: int, word: WordResult, *, is_accepted: bool
    ) -> bool:
        """Add or remove the phones heard in `word`. Return False if the item no longer has it at `word_index`."""
        assignment_id = self._grading.get_work(submission.work).assignment
        config = self._assignments.get_config(assignment_id)
        old_item = config.find_item(submission.item)
        words = self._engine.parse_text(old_item.text, accent=config.accent).words if old_item else ()
        if (
            not old_item
            or TASK_KINDS[old_item.kind].response != "reading"
            or word_index >= len(words)
            or words[word_index].text.casefold() != word.text.casefold()
        ):
            return False
        edit_text = add_pronunciation if is_accepted else remove_pronunciation
        text = edit_text(
            self._engine, old_item.text, word_index, get_heard_phones(word), accent=config.accent
        )
        new_item = old_item.model_copy(update={"text": text})
        items = tuple(new_item if item is old_item else item for item in config.items)
        self._assignments.update(assignment_id, config=config.model_copy(update={"items": items}))
        return True
