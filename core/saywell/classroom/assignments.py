"""Creation, copying and editing of assignments."""

import secrets
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from saywell.classroom.errors import ClassroomError
from saywell.classroom.grading import GradingService
from saywell.classroom.item_matching import assign_item_keys
from saywell.classroom.outbox import GradeOutbox
from saywell.store import Store
from saywell.store.classroom.assignment_config import AssignmentConfig, AssignmentItem
from saywell.store.classroom.assignments import AssignmentRepository, ModelRecordingRepository
from saywell.store.classroom.records import (
    STUDENT_ROLES,
    Assignment,
    AssignmentTemplate,
    Course,
    Member,
    Schedule,
)
from saywell.store.classroom.work import WorkRepository


class AssignmentService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._assignments = AssignmentRepository(store.database)
        self._model_recordings = ModelRecordingRepository(store.database)
        self._work = WorkRepository(store.database)
        self._grading = GradingService(store)
        self._outbox = GradeOutbox(store)

    def get(self, assignment_id: int) -> Assignment | None:
        return self._assignments.get(assignment_id)

    def list_for_course(self, course_id: int) -> list[Assignment]:
        """Return the course's assignments, oldest first."""
        return self._assignments.list_for_course(course_id)

    def list_item_texts(self) -> list[str]:
        """Return the distinct item texts of all assignments."""
        return self._assignments.list_item_texts()

    def create_template(
        self, course_id: int, config: AssignmentConfig, schedule: Schedule | None = None
    ) -> str:
        """Store `config` as a template and return the token for the platform's resource link."""
        token = secrets.token_urlsafe(18)
        self._assignments.add_template(token, course_id, config, schedule or Schedule())
        return token

    def resolve_link(
        self,
        course: Course,
        link_id: str,
        token: str | None,
        *,
        title: str = "",
        ancestor_contexts: Sequence[str] = (),
        ancestor_links: Sequence[str] = (),
    ) -> Assignment | None:
        """Return the assignment of a resource link, creating it from the template `token` on first use.

        `title` is the link's title. `ancestor_contexts` and `ancestor_links` are the ids of the contexts and
        links that it was copied from, most recent first. Returns None if the link has no assignment and
        `token` is None.
        """
        with self._store.transaction():
            existing = self._assignments.find_by_link(course.id, link_id)
            if token is None or (existing and existing.token == token):
                return existing
            template = self._assignments.find_template(token, course.site)
            if template is None:
                raise ClassroomError.from_reason("foreign_link")
            contexts = dict.fromkeys((course.context, *ancestor_contexts, template.context))
            relatives = [self._assignments.list_by_token(token, course.site, context) for context in contexts]
            candidates = _select_source_candidates(relatives, title, ancestor_links)
            source = candidates[0] if candidates else template
            is_ambiguous = any(candidate.config != source.config for candidate in candidates)
            assignment_id = (
                existing.id
                if existing  # The teacher selected content again for the same resource link.
                else self._assignments.add(
                    course=course.id,
                    link=link_id,
                    token=token,
                    title=source.config.title,
                    config=source.config,
                )
            )
            candidate_ids = tuple(candidate.id for candidate in candidates) if is_ambiguous else ()
            self.update(assignment_id, token=token, source_candidates=candidate_ids)
            if title:
                self.update(assignment_id, title=title)
            if source is template and template.course == course.id:
                self.update(assignment_id, schedule=template.schedule)
            if not is_ambiguous:
                self._copy_config(source, course.id, assignment_id)
            return self.get(assignment_id)

    def list_source_candidates(self, assignment: Assignment) -> list[Assignment]:
        return [candidate for candidate in map(self.get, assignment.source_candidates) if candidate]

    def select_source(self, assignment: Assignment, source_id: int) -> None:
        """Copy the config of one of `assignment.source_candidates`. Any other `source_id` is ignored."""
        with self._store.transaction():
            if source_id in assignment.source_candidates and (source := self.get(source_id)):
                self._copy_config(source, assignment.course, assignment.id)

    def _copy_config(
        self, source: Assignment | AssignmentTemplate, course_id: int, assignment_id: int
    ) -> None:
        self.share_model_recordings(source.config, source.course, course_id)
        self.save_config(assignment_id, source.config)

    def share_model_recordings(self, config: AssignmentConfig, source_course_id: int, course_id: int) -> None:
        for item in config.items:
            if item.model and self.has_model_recording(source_course_id, item.model):
                self._model_recordings.grant_access(course_id, item.model)

    def record_platform_schedule(self, assignment: Assignment, member: Member, schedule: Schedule) -> None:
        """Store the dates of a launch: a student's as their own, and a staff member's as the class's."""
        if member.role in STUDENT_ROLES:
            self._work.update(
                self._work.get_or_create(assignment.id, member.id).id, platform_schedule=schedule
            )
        elif schedule != assignment.platform_schedule:
            self.update(assignment.id, platform_schedule=schedule)
            # Students without individual dates follow the change before their next launch.
            for work in self._work.list_for_assignment(assignment.id):
                if work.platform_schedule == assignment.platform_schedule:
                    self._work.update(work.id, platform_schedule=None)

    def delete_assignment(self, assignment_id: int) -> None:
        """Delete an assignment with all its recordings and grades."""
        with self._store.transaction():
            for work in self._work.list_for_assignment(assignment_id):
                self._work.delete(work.id)
            self._assignments.delete(assignment_id)

    def update(self, assignment_id: int, **fields: Any) -> None:
        """Write `fields` of `Assignment`. Use `save_config` for its config, because that also regrades."""
        self._assignments.update(assignment_id, **fields)

    def set_line_item(self, assignment: Assignment, line_item_url: str, scopes: Sequence[str]) -> None:
        """Set the line item and its AGS `scopes`. All grades are sent again to a replacement line item."""
        previous_url = assignment.line_item_url
        with self._store.transaction():
            self.update(assignment.id, line_item_url=line_item_url, gradebook_scopes=tuple(scopes))
            # Only the paths are compared, because a platform may serve one line item from several hosts.
            if previous_url and urlsplit(line_item_url).path != urlsplit(previous_url).path:
                self.update(assignment.id, grades_imported=False)
                self._outbox.resend_assignment(assignment.id)

    def save_config(self, assignment_id: int, config: AssignmentConfig) -> None:
        """Apply `config` to all students. An edited item keeps its submissions, and no grade falls."""
        with self._store.transaction():
            previous_config = self._assignments.get_config(assignment_id)
            items = tuple(assign_item_keys(config.items, previous_config.items))
            self.update(
                assignment_id, config=config.model_copy(update={"items": items}), source_candidates=()
            )
            for work in self._work.list_for_assignment(assignment_id):
                self._grading.regrade_without_lowering(work.id)
                if config.pass_grade != previous_config.pass_grade:
                    self._outbox.resend_grade(work.id)

    def save_model_recording(self, course_id: int, audio: bytes) -> str:
        """Store a teacher's recording and return the digest for `AssignmentItem.model`."""
        digest = self._store.recordings.save_reference(audio)
        self._model_recordings.grant_access(course_id, digest)
        return digest

    def has_model_recording(self, course_id: int, digest: str) -> bool:
        return self._model_recordings.has_access(course_id, digest)

    def read_model_recording(self, course_id: int, item: AssignmentItem) -> bytes | None:
        """Return the teacher's recording of `item`, or None if there is none or it was deleted."""
        if item.model and self.has_model_recording(course_id, item.model):
            return self._store.recordings.read_reference(item.model)
        return None


def _select_source_candidates(
    relatives: Sequence[Sequence[Assignment]], title: str, ancestor_links: Sequence[str]
) -> list[Assignment]:
    """Return the assignments that a new link may have been copied from.

    A duplicated activity keeps its template token, so a context can have several assignments with one token.
    `relatives` has those of the link's own context, and then those of each ancestor context, nearest first.
    """
    own, *ancestors = relatives
    for link_id in ancestor_links:
        if matches := [relative for group in relatives for relative in group if relative.link == link_id]:
            return matches[:1]
    # A course copy keeps an activity's title.
    own_matches = [relative for relative in own if relative.title == title]
    for group in ancestors:
        if matches := [relative for relative in group if relative.title == title]:
            return own_matches + matches
    return own_matches or [*own, *next(filter(None, ancestors), ())]
