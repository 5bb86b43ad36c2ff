"""Courses without a learning platform: teacher accounts, join links and sign-in."""

import secrets
import time
from collections.abc import Iterable

from saywell.classroom.assignments import AssignmentService
from saywell.classroom.chat_links import ChatLinkService
from saywell.classroom.courses import CourseService, PlatformUser, normalize_name
from saywell.classroom.errors import ClassroomError
from saywell.coach.progress import rebuild_progress
from saywell.store import Store
from saywell.store.classroom.accounts import AccountRepository, Credential, CredentialKind, TeacherAccount
from saywell.store.classroom.assignment_config import AssignmentConfig
from saywell.store.classroom.chat_links import ChatLinkRepository
from saywell.store.classroom.courses import CourseRepository, MemberRepository
from saywell.store.classroom.records import STANDALONE_SITE_PREFIX, Assignment, Course, Member
from saywell.store.classroom.work import WorkRepository

#: Distinguishes a join token from a chat service's other start payloads.
JOIN_TOKEN_PREFIX = "class-"
SIGN_IN_LIFETIME_DAYS, BROWSER_LIFETIME_DAYS = 7, 365
#: Bounds what a leaked join link can create.
MAX_STUDENTS = 5000
_LIFETIME_DAYS: dict[CredentialKind, int] = {
    "sign_in": SIGN_IN_LIFETIME_DAYS,
    "browser": BROWSER_LIFETIME_DAYS,
}
#: The `Work.access_expires` of every student, because there is no launch to renew it.
_UNLIMITED_ACCESS = 1e12


class StandaloneService:
    """A student's identity belongs to one course, so nothing that its teacher can issue opens another."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._accounts = AccountRepository(store.database)
        self._course_rows = CourseRepository(store.database)
        self._members = MemberRepository(store.database)
        self._links = ChatLinkRepository(store.database)
        self._work = WorkRepository(store.database)
        self._chat_links = ChatLinkService(store)
        self._courses = CourseService(store)
        self._assignments = AssignmentService(store)

    # Teachers.

    def invite_teacher(self, name: str) -> tuple[int, str]:
        """Create an account, and return its id and a single-use sign-in token."""
        with self._store.transaction():
            teacher_id = self._accounts.add_teacher(secrets.token_hex(12), _require_name(name))
            return teacher_id, self._issue_token("sign_in", Credential(teacher=teacher_id))

    def list_teachers(self) -> list[tuple[TeacherAccount, bool]]:
        """Return each account, and whether it has access."""
        return self._accounts.list_teachers()

    def revoke_teacher(self, teacher_id: int) -> None:
        """End all the teacher's links, cookies and sessions. Their courses and students continue."""
        if not (teacher := self._accounts.get_teacher(teacher_id)):
            raise ClassroomError(f"There is no teacher {teacher_id}. `saywell teachers list` shows them.")
        with self._store.transaction():
            self._accounts.revoke_owner("teacher", teacher.id)
            for member in self.list_memberships(teacher):
                self._accounts.delete_sessions(member.id)

    def recover_teacher(self, teacher_id: int) -> str:
        """Like `revoke_teacher`, but return a new sign-in token."""
        with self._store.transaction():
            self.revoke_teacher(teacher_id)
            return self._issue_token("sign_in", Credential(teacher=teacher_id))

    def issue_teacher_sign_in(self, teacher: TeacherAccount) -> str:
        """Return a sign-in token for another of the teacher's devices."""
        return self._issue_token("sign_in", Credential(teacher=teacher.id))

    def list_memberships(self, teacher: TeacherAccount) -> list[Member]:
        members = self._members.list_by_subject(teacher.subject)
        return [member for member in members if self._courses.get(member.course).is_standalone]

    # Sign-in.

    def validate_sign_in(self, token: str) -> Credential:
        if not (credential := self._accounts.find_credential(token, "sign_in")):
            raise ClassroomError.from_reason("old_sign_in")
        return credential

    def redeem_sign_in(self, token: str) -> str:
        """Consume a sign-in token, and return a browser token. Raises `ClassroomError`."""
        with self._store.transaction():
            credential = self.validate_sign_in(token)
            self._accounts.revoke_token(token)
            if member := self._members.get(credential.member or 0):
                self._detach_practice(member)
            return self._issue_token("browser", credential)

    def resolve_browser(self, token: str) -> TeacherAccount | Member | None:
        """Return the teacher or the active student that a browser token identifies."""
        credential = self._accounts.find_credential(token, "browser") or Credential()
        if credential.teacher:
            return self._accounts.get_teacher(credential.teacher)
        member = self._members.get(credential.member or 0)
        return member if member and member.active else None

    def sign_out(self, tokens: Iterable[str]) -> None:
        for token in tokens:
            self._accounts.revoke_token(token)

    # Courses.

    def create_course(self, teacher: TeacherAccount, title: str, time_zone: str) -> Member:
        """Create a course with a join link, and return the teacher's membership."""
        with self._store.transaction():
            site = STANDALONE_SITE_PREFIX + secrets.token_hex(8)
            course = self._courses.upsert_course(site, "", "", title=_require_name(title), roster_url=None)
            self._courses.set_time_zone(course.id, time_zone)
            self.replace_join_token(course)
            return self._courses.enroll_user(
                course.id, PlatformUser(teacher.subject, "teacher", teacher.name)
            )

    def get_or_create_join_token(self, course: Course) -> str:
        """A restore can leave `course.join_token` revoked, and lose its replacement."""
        if course.join_token and self._accounts.find_credential(course.join_token, "join"):
            return course.join_token
        return self.replace_join_token(course)

    def replace_join_token(self, course: Course) -> str:
        with self._store.transaction():
            self._accounts.revoke_owner("course", course.id)
            token = self._issue_token("join", Credential(course=course.id), JOIN_TOKEN_PREFIX)
            self._course_rows.update(course.id, join_token=token)
        return token

    def get_course_to_join(self, token: str) -> Course:
        """Raises `ClassroomError` if `token` is unknown or has been replaced."""
        credential = self._accounts.find_credential(token, "join")
        if not credential or not credential.course:
            raise ClassroomError.from_reason("old_join_link")
        return self._courses.get(credential.course)

    def create_assignment(self, course: Course, config: AssignmentConfig) -> Assignment:
        with self._store.transaction():
            token = self._assignments.create_template(course.id, config)
            assignment = self._assignments.resolve_link(course, token, token)
            assert assignment
            self._grant_access([assignment], self._courses.list_students(course.id))
            return assignment

    def delete_course(self, course: Course) -> None:
        """Delete all members and assignments, and invalidate the join link."""
        self._accounts.revoke_owner("course", course.id)
        for assignment in self._assignments.list_for_course(course.id):
            self._assignments.delete_assignment(assignment.id)
        self._courses.delete_course_data(course.id)

    # Students.

    def join_in_browser(self, token: str, name: str) -> tuple[Member, str]:
        """Enroll a new student, and return them with a browser token. Raises `ClassroomError`."""
        with self._store.transaction():
            member = self._enroll_student(self.get_course_to_join(token), _require_name(name))
            return member, self._issue_token("browser", Credential(member=member.id))

    def join_in_chat(self, token: str, chat_learner_id: int, name: str) -> Member:
        """Enroll the chat's user, unless the chat is already linked to the course. Raises `ClassroomError`."""
        with self._store.transaction():
            course = self.get_course_to_join(token)
            subject = self._links.find_subject(course.site, chat_learner_id)
            member = self._courses.find_member(course.id, subject or "")
            if member and not member.active:
                raise ClassroomError.from_reason("removed")
            member = member or self._enroll_student(course, normalize_name(name))
            self._chat_links.link_member(member, chat_learner_id)
            return member

    def recover_student(self, member: Member) -> str:
        """Sign the student out of all browsers, and return a single-use sign-in token."""
        with self._store.transaction():
            self._sign_out_student(member)
            self._members.update(member.id, active=True)
            rebuild_progress(self._store, member.learner)
            return self._issue_token("sign_in", Credential(member=member.id))

    def remove_student(self, member: Member) -> None:
        """End the student's access. Their work is kept, and `recover_student` readmits them."""
        with self._store.transaction():
            self._sign_out_student(member)
            self._members.update(member.id, active=False)

    def rename_student(self, member: Member, name: str) -> None:
        self._members.update(member.id, name=_require_name(name))

    def _detach_practice(self, member: Member) -> None:
        """Leave the student's practice with the devices that made it: the teacher may open a sign-in link too.

        Its results still count towards the plan, the mastery and the practice time.
        """
        learners = self._store.learners
        previous = learners.get(member.learner)
        assert previous
        if (
            self._store.attempts.list_readings(previous.id, 1)
            or len(learners.list_identities(previous.id)) > 1
        ):
            learner = learners.get_or_create(f"member:{secrets.token_hex(16)}")
            self._members.replace_learner(member, learner.id)
            # `created` seeds the word that the student hears in a minimal pair.
            learners.update(
                learner.id, **previous.model_dump(exclude={"id", "identity", "exercise", "successor"})
            )
            learners.set_successor(previous.id, learner.id)
            rebuild_progress(self._store, previous.id, learner.id)

    def _sign_out_student(self, member: Member) -> None:
        self._accounts.revoke_owner("member", member.id)
        self._accounts.delete_sessions(member.id)

    def _enroll_student(self, course: Course, name: str) -> Member:
        if self._members.count_for_course(course.id) > MAX_STUDENTS:
            raise ClassroomError.from_reason("class_full")
        member = self._courses.enroll_user(course.id, PlatformUser(secrets.token_hex(12), "student", name))
        self._grant_access(self._assignments.list_for_course(course.id), [member])
        return member

    def _grant_access(self, assignments: list[Assignment], members: list[Member]) -> None:
        for assignment in assignments:
            for member in members:
                work = self._work.get_or_create(assignment.id, member.id)
                self._work.update(work.id, access_expires=_UNLIMITED_ACCESS)

    def _issue_token(self, kind: CredentialKind, owner: Credential, prefix: str = "") -> str:
        token, lifetime_days = prefix + secrets.token_urlsafe(18), _LIFETIME_DAYS.get(kind)
        self._accounts.add_credential(
            token, kind, owner, lifetime_days and time.time() + 86_400 * lifetime_days
        )
        return token


def _require_name(name: str) -> str:
    if not (name := normalize_name(name)):
        raise ClassroomError.from_reason("no_name")
    return name
