"""The facade through which adapters use the classroom."""

from typing import TYPE_CHECKING, override

from saywell.classroom.acceptance import AcceptanceService
from saywell.classroom.access import AccessService
from saywell.classroom.assignments import AssignmentService
from saywell.classroom.chat_links import ChatLinkService
from saywell.classroom.courses import CourseService
from saywell.classroom.errors import ClassroomError
from saywell.classroom.gradebook import GradebookService
from saywell.classroom.grading import GradingService
from saywell.classroom.library import LibraryService
from saywell.classroom.outbox import GradeOutbox
from saywell.classroom.progress import AssignmentProgress, build_progress
from saywell.classroom.reminders import ReminderService
from saywell.classroom.review import ReviewService
from saywell.classroom.standalone import StandaloneService
from saywell.classroom.submissions import SubmissionService
from saywell.classroom.tasks import TaskService
from saywell.coach.listeners import CoachListener
from saywell.results import Assessment
from saywell.store import Attempt
from saywell.store.classroom.records import Assignment, Member, Submission

if TYPE_CHECKING:
    from saywell.coach import Coach


class Classroom(CoachListener):
    """Holds no state outside the store, so threads can share it and processes can share its data.

    It registers itself as a listener of `coach`, so create one per coach; `Application` does this.
    """

    def __init__(self, coach: Coach) -> None:
        self.coach = coach
        self.store = coach.store
        self.model_audio = coach.model_audio
        self.courses = CourseService(self.store)
        self.assignments = AssignmentService(self.store)
        self.grading = GradingService(self.store)
        self.submissions = SubmissionService(coach)
        self.review = ReviewService(coach)
        self.acceptance = AcceptanceService(coach)
        self.access = AccessService(self.store)
        self.gradebook = GradebookService(self.store)
        self.outbox = GradeOutbox(self.store)
        self.chat_links = ChatLinkService(self.store)
        self.tasks = TaskService(coach)
        self.reminders = ReminderService(self.store)
        self.library = LibraryService(self.store)
        self.standalone = StandaloneService(self.store)
        coach.add_listener(self)

    def get_progress(self, assignment: Assignment, member: Member) -> AssignmentProgress:
        """Return the member's progress on the assignment, creating their `Work` if necessary."""
        work = self.grading.get_or_create_work(assignment, member.id)
        return build_progress(
            assignment,
            member,
            work,
            self.grading.list_submissions(work.id),
            self.outbox.get(work.id),
        )

    def list_progress(self, member: Member) -> list[AssignmentProgress]:
        """Return the member's progress on each assignment that they have launched, oldest first."""
        launched_ids = {
            work.assignment
            for work in self.grading.list_member_work(member.id)
            if work.access_expires is not None
        }
        assignments = self.assignments.list_for_course(member.course)
        return [
            self.get_progress(assignment, member)
            for assignment in assignments
            if assignment.id in launched_ids
        ]

    def list_chat_progress(self, chat_learner_id: int) -> list[AssignmentProgress]:
        """Return the progress on the accessible assignments that have opened, in all courses of a linked chat."""
        self.tasks.grade_finished_lessons()
        return [
            progress
            for member in self.chat_links.list_members(chat_learner_id)
            for progress in self.list_progress(member)
            if progress.work.has_access and progress.refusal_reason != "not_open"
        ]

    def get_chat_progress(
        self, chat_learner_id: int, assignment_id: int, *, allow_expired: bool = False
    ) -> AssignmentProgress:
        """Return a linked student's progress. Raises `ClassroomError` if the chat cannot access it.

        With `allow_expired`, it is enough that the student has ever launched the assignment.
        """
        self.tasks.grade_finished_lessons()
        assignment = self.assignments.get(assignment_id)
        for member in self.chat_links.list_members(chat_learner_id):
            if assignment and assignment.course == member.course:
                progress = self.get_progress(assignment, member)
                if progress.refusal_reason == "not_open":
                    raise ClassroomError.from_reason("not_open")
                if progress.work.has_access or (allow_expired and progress.work.access_expires is not None):
                    return progress
                raise ClassroomError.from_reason("expired")
        raise ClassroomError.from_reason("not_linked")

    def find_chat_submission(
        self, chat_learner_id: int, attempt_id: int
    ) -> tuple[AssignmentProgress, Submission] | None:
        """Return a submission with its assignment's progress, or None unless a linked student made it."""
        if submission := self.grading.get_submission(attempt_id):
            work = self.grading.get_work(submission.work)
            if any(member.id == work.member for member in self.chat_links.list_members(chat_learner_id)):
                return self.get_chat_progress(
                    chat_learner_id, work.assignment, allow_expired=True
                ), submission
        return None

    @override
    def on_attempt_finished(self, attempt: Attempt, assessment: Assessment) -> None:
        """Update the grade in the transaction that saves the assessment, whichever process scored it."""
        if attempt.course is not None:
            self.grading.record_result(attempt, assessment)

    @override
    def on_learner_forgotten(self, learner_id: int) -> None:
        self.chat_links.unlink_chat(learner_id)

    @override
    def list_texts_in_use(self) -> list[str]:
        """Copy detection compares submissions with the cached model audio of these texts."""
        return self.assignments.list_item_texts()
