"""Authentication and authorization. Views resolve every id in a URL here, within the viewer's course."""

from dataclasses import dataclass
from typing import Any, cast

from flask import abort, current_app, g, redirect, request, url_for
from werkzeug.datastructures import MultiDict
from werkzeug.local import LocalProxy

from saywell.classroom import Assignment, Classroom, Course, Member, Role, Submission, Work
from saywell.i18n import messages
from saywell.i18n.languages import SOURCE_LANGUAGE, set_language
from saywell.store.classroom.records import STUDENT_ROLES
from saywell.store.lti.platforms import Platform
from saywell.store.lti.sessions import Session
from saywell_adapters.lti.tool import LtiTool
from saywell_adapters.lti.views import cookies
from saywell_adapters.web.language import apply_learner_language

#: All that a session without a cookie may request. Deep linking must end in its frame, so it cannot use a new tab.
_UNBOUND_ENDPOINTS = {f"lti.editor.{name}" for name in ("compose", "speak", "record_model", "model")}


@dataclass(frozen=True)
class Viewer:
    """The authenticated user of the current request."""

    token: str
    session: Session
    member: Member
    course: Course
    #: None in a standalone course.
    platform: Platform | None

    @property
    def role(self) -> Role:
        return self.session.role

    @property
    def is_staff(self) -> bool:
        return self.role not in STUDENT_ROLES


tool = cast(LtiTool, LocalProxy(lambda: current_app.extensions["saywell.lti"]))
classroom = cast(Classroom, LocalProxy(lambda: tool.classroom))
viewer = cast(Viewer, LocalProxy(lambda: g.viewer))


def authenticate_request() -> None:
    """Set `viewer` from the session token, or abort with 403."""
    # The token is in the URL, because one browser can hold several sessions and <audio> sets no headers.
    token = request.args.get("t", "")
    session = tool.sessions.resume_session(
        token,
        browser_secret=cookies.get_cookie(cookies.BROWSER_COOKIE),
        touch="X-Poll" not in request.headers,
    )
    if (
        session
        and not session.is_bound
        and not (session.deep_link and request.endpoint in _UNBOUND_ENDPOINTS)
    ):
        session = None
    member = session and classroom.courses.get_member(session.member)
    if session and member and member.active:
        course = classroom.courses.get(member.course)
        is_demoted = session.role not in STUDENT_ROLES and member.role != session.role
        platform = tool.platforms.get(course.site)
        if not is_demoted and (platform or course.is_standalone):
            g.viewer = Viewer(token, session, member, course, platform)
            if g.viewer.is_staff:
                set_language(SOURCE_LANGUAGE)  # Teachers' pages are not translated.
            else:
                apply_learner_language(classroom.store, classroom.store.learners.get(member.learner))
            return
    if cookies.get_cookie(cookies.CLASSES_COOKIE) and request.headers.get("Sec-Fetch-Dest") == "document":
        abort(redirect(url_for("classes.home")))
    abort(403, messages.format_text("classroom.page.ended"))


def add_session_token(endpoint: str, values: dict[str, Any]) -> None:
    """The `url_defaults` callback that adds the viewer's token to every generated URL."""
    if "t" not in values:
        values["t"] = viewer.token


def require_teacher() -> None:
    if viewer.role != "teacher":
        abort(403, "Only this course's teachers can do that.")


def require_staff() -> None:
    if not viewer.is_staff:
        require_teacher()


def parse_id(values: MultiDict[str, str], name: str) -> int:
    """Return the integer `name` of a query or form, reduced to SQLite's range; 0 if missing or invalid."""
    return values.get(name, 0, int) % 2**63


def get_assignment_or_404(assignment_id: int) -> Assignment:
    """Return an assignment of the viewer's course. A student needs current access or a launch of it."""
    assignment = classroom.assignments.get(assignment_id)
    if not assignment or assignment.course != viewer.course.id:
        abort(404)
    if not viewer.is_staff and viewer.session.assignment != assignment.id:
        work = classroom.grading.get_or_create_work(assignment, viewer.member.id)
        if not work.has_access:
            abort(404, messages.format_text("classroom.refused.expired"))
    return assignment


def get_student_or_404(member_id: int) -> Member:
    """Return a student of the viewer's course. The caller must check that the viewer is a teacher."""
    member = classroom.courses.get_member(member_id)
    if not member or member.course != viewer.course.id or member.role not in STUDENT_ROLES:
        abort(404)
    return member


def get_submission_or_404(attempt_id: int) -> tuple[Submission, Work]:
    """Return a submission of the viewer or, for a teacher, of a student in the viewer's course."""
    submission = classroom.grading.get_submission(attempt_id) or abort(404)
    work = classroom.grading.get_work(submission.work)
    if work.member != viewer.member.id and not (viewer.role == "teacher" and get_student_or_404(work.member)):
        abort(404)
    return submission, work
