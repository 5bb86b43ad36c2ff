"""Reads rosters, access lists and grades from a platform into the classroom."""

import logging
from contextlib import suppress

from saywell.classroom import Assignment, Course
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti.constants import RESULT_SCOPE
from saywell_adapters.lti.services import ServiceError
from saywell_adapters.lti.tool import LtiTool

log = logging.getLogger(__name__)

#: For the families whose rosters are known to accept `rlid`, the status that means that the link was deleted.
_DELETED_LINK_STATUSES = {"moodle": (404,), "canvas": (400, 404)}


def can_read_scores(assignment: Assignment) -> bool:
    return RESULT_SCOPE in assignment.gradebook_scopes


def sync_roster(tool: LtiTool, platform: Platform, course: Course) -> None:
    """Enroll the course's roster, or store the cause of the failure for the class page."""
    if course.roster_url:
        try:
            tool.classroom.courses.sync_roster(
                course.id, tool.services.fetch_roster(platform, course.roster_url)
            )
        except ServiceError as error:
            tool.classroom.courses.record_roster_sync(course.id, error=str(error))


def sync_groups(tool: LtiTool, platform: Platform, course: Course, assignment: Assignment) -> None:
    """Read the sections of members who have not launched. Only Canvas lists them, in a resource link's roster."""
    if course.roster_url and platform.family == "canvas":
        with suppress(ServiceError):  # Each member's sections also arrive with their launch.
            users = tool.services.fetch_roster(platform, course.roster_url, assignment.link)
            tool.classroom.courses.update_groups(course.id, users)


def sync_scores(tool: LtiTool, platform: Platform, assignment: Assignment) -> None:
    """Import a new line item's scores, or compare them with those delivered. Raises `ServiceError`."""
    if can_read_scores(assignment):
        entries = {entry.work: entry for entry in tool.classroom.outbox.list_entries(assignment.id)}
        scores = tool.services.fetch_scores(platform, assignment)
        if assignment.grades_imported:
            tool.classroom.gradebook.compare_scores(assignment, scores, entries)
        else:
            tool.classroom.gradebook.import_scores(assignment.id, scores)


def _sync_access(tool: LtiTool, platform: Platform, course: Course, assignment: Assignment) -> None:
    if not course.roster_url or platform.family not in _DELETED_LINK_STATUSES:
        return
    all_work = [work for work in tool.classroom.grading.list_work(assignment.id) if work.has_access]
    try:
        users = tool.services.fetch_roster(platform, course.roster_url, assignment.link)
    except ServiceError as error:
        if error.status_code not in _DELETED_LINK_STATUSES[platform.family]:
            raise
        users = []
    tool.classroom.access.revoke_unlisted(all_work, {user.subject for user in users})


def sync_next_assignment(tool: LtiTool) -> bool:
    """Check the access list and the grades of one assignment in use. Return False if none is due."""
    tool.classroom.tasks.grade_finished_lessons()
    if (assignment := tool.classroom.access.claim_next_sync()) is None:
        return False
    course = tool.classroom.courses.get(assignment.course)
    if platform := tool.platforms.get(course.site):
        with suppress(ServiceError):  # The class page repeats this request and reports a failure.
            sync_scores(tool, platform, assignment)
        try:
            _sync_access(tool, platform, course, assignment)
        except ServiceError as error:
            log.warning(
                "The access list of assignment %d was not read (%s).", assignment.id, error.failure_kind
            )
    return True
