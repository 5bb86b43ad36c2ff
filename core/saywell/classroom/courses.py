"""Courses, enrollment, roster synchronization and data deletion."""

import functools
import secrets
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple
from zoneinfo import available_timezones

from anyascii import anyascii

from saywell.classroom.errors import ClassroomError
from saywell.coach.progress import rebuild_progress
from saywell.store import Store
from saywell.store.classroom.assignments import ModelRecordingRepository
from saywell.store.classroom.chat_links import ChatLinkRepository
from saywell.store.classroom.courses import CourseRepository, MemberRepository
from saywell.store.classroom.records import (
    OWN_GROUPS,
    STANDALONE_SITE_PREFIX,
    STUDENT_ROLES,
    Course,
    Member,
    Role,
)


class PlatformUser(NamedTuple):
    """A user as described by a launch or a roster. The platform may withhold `name` and `groups`."""

    subject: str
    role: Role
    name: str = ""
    #: None if they are unknown, as in most rosters.
    groups: tuple[str, ...] | None = None


def normalize_name(name: str) -> str:
    """Return a typed name of a person, group or course, with single spaces and a limited length."""
    return " ".join(name.split())[:100]


@functools.cache
def list_time_zones() -> list[str]:
    return sorted(available_timezones())


def compute_sort_key(name: str) -> tuple[str, str]:
    """Return a key that sorts names alphabetically, regardless of case and diacritics."""
    return anyascii(name).casefold(), name


class CourseService:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._courses = CourseRepository(store.database)
        self._members = MemberRepository(store.database)
        self._chat_links = ChatLinkRepository(store.database)
        self._model_recordings = ModelRecordingRepository(store.database)

    def get(self, course_id: int) -> Course:
        return self._courses.get(course_id)

    def upsert_course(
        self, site: str, deployment: str, context: str, *, title: str, roster_url: str | None
    ) -> Course:
        """Create or update a course. An empty `title` or a `roster_url` of None keeps the stored value."""
        return self._courses.upsert(site, deployment, context, title, roster_url)

    def get_member(self, member_id: int) -> Member | None:
        return self._members.get(member_id)

    def find_member(self, course_id: int, subject: str) -> Member | None:
        return self._members.find_by_subject(course_id, subject)

    def get_user_key(self, member: Member) -> str:
        """Return a key that is the same for one user in all their courses."""
        course = self.get(member.course)
        return f"{STANDALONE_SITE_PREFIX if course.is_standalone else course.site} {member.subject}"

    def set_time_zone(self, course_id: int, time_zone: str) -> None:
        if time_zone not in list_time_zones():
            raise ClassroomError("Choose a time zone from the list.")
        self._courses.update(course_id, time_zone=time_zone)

    def list_groups(self, course_id: int) -> list[str]:
        return sorted(self._members.list_group_names(course_id), key=compute_sort_key)

    def count_ungrouped_students(self, course_id: int) -> int:
        return self._members.count_ungrouped_students(course_id)

    def set_group_filter(self, member: Member, group_filter: str) -> None:
        self._members.update(member.id, group_filter=normalize_name(group_filter))

    def rename_group(self, course_id: int, old_name: str, new_name: str) -> None:
        """Rename a group for its members, and for later launches. Moodle sends only the ids of groups."""
        if (new_name := normalize_name(new_name)) in ("", OWN_GROUPS):
            raise ClassroomError("Give the group a name.")

        def rename(name: str) -> str:
            return new_name if name == old_name else name

        with self._store.transaction():
            renames = {old_name: old_name} | dict(self.get(course_id).group_renames)
            self._courses.update(
                course_id, group_renames=tuple((key, rename(name)) for key, name in renames.items())
            )
            for member in self._members.list_for_course(course_id):
                if old_name in (*member.groups, member.group_filter):
                    self._members.update(
                        member.id,
                        platform_groups=tuple(map(rename, member.platform_groups)),
                        team=rename(member.team),
                        group_filter=rename(member.group_filter),
                    )

    def list_students(self, course_id: int, groups: Collection[str] = ()) -> list[Member]:
        """Return the students in any of `groups`, or all, sorted by display name and including inactive ones."""
        students = (
            member
            for member in self._members.list_for_course(course_id)
            if member.role == "student" and (not groups or any(group in groups for group in member.groups))
        )
        return sorted(students, key=lambda member: compute_sort_key(member.display_name))

    def enroll_user(self, course_id: int, user: PlatformUser) -> Member:
        """Create the user's membership, or update and reactivate it."""
        with self._store.transaction():
            member = self.find_member(course_id, user.subject)
            if member is None:
                learner = self._store.learners.get_or_create(f"member:{secrets.token_hex(16)}")
                member = self._members.add(
                    course=course_id, learner=learner.id, subject=user.subject, role=user.role
                )
            fields: dict[str, object] = {"role": user.role, "name": user.name or member.name, "active": True}
            if user.groups is not None:
                fields["platform_groups"] = self._apply_group_renames(course_id, user.groups)
            self._members.update(member.id, **fields)
            return member.model_copy(update=fields)

    def update_groups(self, course_id: int, users: Iterable[PlatformUser]) -> None:
        """Store the known groups of those `users` who are members."""
        with self._store.transaction():
            for user in users:
                if user.groups is not None and (member := self.find_member(course_id, user.subject)):
                    self._members.update(
                        member.id, platform_groups=self._apply_group_renames(course_id, user.groups)
                    )

    def _apply_group_renames(self, course_id: int, groups: Iterable[str]) -> tuple[str, ...]:
        renames = dict(self.get(course_id).group_renames)
        return tuple(renames.get(group, group) for group in groups)

    def sync_roster(self, course_id: int, roster: Iterable[PlatformUser]) -> None:
        """Enroll the complete `roster`. Students missing from it are deactivated and keep their work."""
        with self._store.transaction():
            # Only a launch demotes staff, because Moodle's roster lists a non-editing teacher as a learner.
            members = self._members.list_for_course(course_id)
            staff_roles = {
                member.subject: member.role for member in members if member.role not in STUDENT_ROLES
            }
            listed_ids = set()
            for user in roster:
                role = staff_roles.get(user.subject, user.role) if user.role in STUDENT_ROLES else user.role
                listed_ids.add(self.enroll_user(course_id, user._replace(role=role)).id)
            for member in self.list_students(course_id):
                if member.id not in listed_ids:
                    self._members.update(member.id, active=False)
            self.record_roster_sync(course_id, error=None)

    def record_roster_sync(self, course_id: int, *, error: str | None) -> None:
        self._courses.update(course_id, roster_synced=time.time(), roster_error=error)

    def delete_member(self, member: Member) -> None:
        """Delete the member's recordings, results and grades. The platform's gradebook is not changed."""
        with self._store.transaction():
            dependent_ids = self._store.evidence.list_dependent_ids(member.learner)
            self._store.learners.delete(member.learner)
            rebuild_progress(self._store, *dependent_ids)
            self._chat_links.delete_orphaned_links(member.subject)

    def delete_course_data(self, course_id: int) -> None:
        """Delete all members and model recordings. Assignments stay, as links and copies refer to them."""
        with self._store.transaction():
            for member in self._members.list_for_course(course_id):
                self.delete_member(member)
            self._courses.update(course_id, roster_synced=None, roster_error=None)
            digests = self._model_recordings.revoke_course_access(course_id)
        for digest in digests:
            if not self._model_recordings.is_referenced(digest):
                self._store.recordings.delete_reference(digest)
        self._store.database.truncate_wal()
