"""Creates or updates the course, member and assignment that a verified launch refers to."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
)

from saywell.classroom import Assignment, Classroom, ClassroomError, Course, Member, PlatformUser
from saywell.classroom.courses import normalize_name
from saywell.store.classroom.records import STUDENT_ROLES, Schedule
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti.constants import (
    AGS_CLAIM,
    CLAIM_PREFIX,
    DEEP_LINKING_CLAIM_PREFIX,
    GRADEBOOK_SCOPES,
    NRPS_CLAIM,
    SCORE_SCOPE,
)
from saywell_adapters.lti.launch import LaunchError
from saywell_adapters.lti.roles import map_lti_roles

#: Substitution variables requested at registration. A platform returns an unsupported one unexpanded.
CUSTOM_PARAMETERS = {
    "context_history": "$Context.id.history",
    "link_history": "$ResourceLink.id.history",
    "opens": "$ResourceLink.available.startDateTime",
    "due": "$ResourceLink.submission.endDateTime",
    "closes": "$ResourceLink.available.endDateTime",
    "section": "$com.instructure.User.sectionNames",
    "group_ids": "$Moodle.Person.userGroupIds",
}
_SECTION_NAMES = TypeAdapter(list[str])
LtiId = Annotated[str, StringConstraints(min_length=1, max_length=255)]


class _ClaimModel(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class NameClaims(_ClaimModel):
    """The name fields of a user in a launch or a roster."""

    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None

    @property
    def full_name(self) -> str:
        return " ".join((self.name or f"{self.given_name or ''} {self.family_name or ''}").split())[:200]


class _EntityClaim(_ClaimModel):
    id: LtiId
    title: str | None = None


class _AgsClaim(_ClaimModel):
    scope: tuple[str, ...] = ()
    lineitem: str | None = None


class _NrpsClaim(_ClaimModel):
    context_memberships_url: str | None = None


class _ForUserClaim(_ClaimModel):
    user_id: LtiId


class _LaunchClaims(NameClaims):
    sub: LtiId
    message_type: str
    deployment_id: LtiId
    roles: list[str]
    context: _EntityClaim
    resource_link: _EntityClaim | None = None
    target_link_uri: str = ""
    custom: dict[str, Any] | list[Any] | None = None
    for_user: _ForUserClaim | None = None
    ags: _AgsClaim | None = Field(None, alias=AGS_CLAIM)
    nrps: _NrpsClaim | None = Field(None, alias=NRPS_CLAIM)
    deep_link: dict[str, Any] | None = Field(None, alias=f"{DEEP_LINKING_CLAIM_PREFIX}deep_linking_settings")

    def get_parameter(self, name: str) -> str | None:
        """Read a custom parameter or else the link's query string: a course copy may preserve only one."""
        value = self.custom.get(name) if isinstance(self.custom, dict) else None
        if isinstance(value, str) and value and not value.startswith("$"):
            return value
        return dict(parse_qsl(urlsplit(self.target_link_uri).query)).get(name)


@dataclass(frozen=True)
class LaunchContext:
    #: The user who launched the tool.
    member: Member
    assignment: Assignment | None = None
    #: The student whose work the platform asked to show.
    student: Member | None = None
    #: The platform's deep linking settings, for a deep linking request.
    deep_link: dict[str, Any] | None = None


def provision_launch(classroom: Classroom, platform: Platform, claims: dict[str, Any]) -> LaunchContext:
    """Store what the verified `claims` describe. Raises `LaunchError` if the user may not launch."""
    try:
        launch = _LaunchClaims.model_validate(
            {name.removeprefix(CLAIM_PREFIX): value for name, value in claims.items()}
        )
    except ValidationError as error:
        claim_name = error.errors()[0]["loc"][0]
        raise LaunchError(
            f'Saywell must be opened from inside a course. The platform sent no usable "{claim_name}".'
        ) from error
    role = map_lti_roles(launch.roles)
    if role is None:
        raise LaunchError("Only the students and teachers of this course can open it.")
    is_deep_linking = launch.message_type == "LtiDeepLinkingRequest"
    if is_deep_linking and role in STUDENT_ROLES:
        raise LaunchError("Only a teacher can add an assignment.")

    with classroom.store.transaction():
        course = classroom.courses.upsert_course(
            platform.site,
            launch.deployment_id,
            launch.context.id,
            title=(launch.context.title or "")[:200],
            roster_url=launch.nrps.context_memberships_url if launch.nrps else None,
        )
        member = classroom.courses.enroll_user(
            course.id, PlatformUser(launch.sub, role, launch.full_name, _parse_groups(launch))
        )
        if is_deep_linking:
            return LaunchContext(member, deep_link=launch.deep_link)
        if attempt_parameter := launch.get_parameter("attempt"):
            return _resolve_submission(classroom, member, attempt_parameter)
        return _resolve_resource_link(classroom, course, member, launch)


def _resolve_resource_link(
    classroom: Classroom, course: Course, member: Member, launch: _LaunchClaims
) -> LaunchContext:
    if launch.resource_link is None:
        return LaunchContext(member)
    link_title = (launch.resource_link.title or "")[:200]
    assignment = classroom.assignments.resolve_link(
        course,
        launch.resource_link.id,
        launch.get_parameter("reading"),
        title=link_title,
        ancestor_contexts=(launch.get_parameter("context_history") or "").split(","),
        ancestor_links=(launch.get_parameter("link_history") or "").split(","),
    )
    if assignment is None:
        return LaunchContext(member)
    if assignment.source_candidates and member.role in STUDENT_ROLES:
        raise ClassroomError.from_reason("unprepared")
    # A launch without a line item does not clear the stored one.
    if launch.ags and launch.ags.lineitem and SCORE_SCOPE in launch.ags.scope:
        scopes = [scope for scope in GRADEBOOK_SCOPES if scope in launch.ags.scope]
        classroom.assignments.set_line_item(assignment, launch.ags.lineitem, scopes)
    classroom.assignments.update(assignment.id, title=link_title or assignment.title)
    # A submission review is launched from the gradebook, which may list a hidden assignment.
    if launch.message_type == "LtiResourceLinkRequest":
        schedule = Schedule(
            **{name: _parse_time(launch.get_parameter(name)) for name in Schedule.model_fields}
        )
        classroom.assignments.record_platform_schedule(assignment, member, schedule)
        if member.role in STUDENT_ROLES:
            classroom.access.grant_access(assignment, member, closes=schedule.closes)
    student = classroom.courses.find_member(course.id, launch.for_user.user_id) if launch.for_user else None
    return LaunchContext(member, assignment, student)


def _resolve_submission(classroom: Classroom, member: Member, attempt_parameter: str) -> LaunchContext:
    """Resolve the URL sent with a grade, which Canvas's SpeedGrader launches. The view checks access."""
    is_id = re.fullmatch("[0-9]{1,15}", attempt_parameter)
    submission = classroom.grading.get_submission(int(attempt_parameter)) if is_id else None
    work = submission and classroom.grading.get_work(submission.work)
    student = work and classroom.grading.get_member(work)
    if not work or not student or student.course != member.course:
        raise LaunchError("That work is not in this course, or has been deleted.")
    return LaunchContext(member, classroom.assignments.get(work.assignment), student)


def _parse_time(text: str | None) -> float | None:
    """Convert an ISO 8601 time with an offset to Unix seconds; None for any other value."""
    with suppress(ValidationError):
        return TypeAdapter(AwareDatetime).validate_python(text).timestamp()
    return None


def parse_section_names(parameter: object) -> tuple[str, ...] | None:
    """Return the names in Canvas's JSON list of sections; None for any other value."""
    with suppress(ValidationError):
        return tuple(filter(None, map(normalize_name, _SECTION_NAMES.validate_json(str(parameter)))))
    return None


def _parse_groups(launch: _LaunchClaims) -> tuple[str, ...]:
    """Return Canvas's sections, or names for Moodle's comma-separated group ids."""
    group_ids = re.findall("[0-9]+", launch.get_parameter("group_ids") or "")
    return parse_section_names(launch.get_parameter("section")) or tuple(
        f"Group {group_id}" for group_id in group_ids
    )
