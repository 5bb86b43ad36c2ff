"""Maps LTI role URIs to classroom roles."""

from collections.abc import Iterable

from saywell.classroom import Role

_LIS_PREFIX = "http://purl.imsglobal.org/vocab/lis/v2/"
_MEMBERSHIP_PREFIX = f"{_LIS_PREFIX}membership"
_TEST_USER_ROLE = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"
_ADMINISTRATOR_ROLES = {f"{_LIS_PREFIX}{scope}/person#Administrator" for scope in ("institution", "system")}


def map_lti_roles(lti_roles: Iterable[str]) -> Role | None:
    """Return the classroom role, or None for a guest or an observer.

    Context roles take precedence, because Canvas sends the institution role Instructor even in a course that
    the user takes as a student. pylti1p3's role checks would treat any authenticated user as a student.
    """
    lti_roles = set(lti_roles)
    # `membership#Instructor` and `Instructor` are principal roles. `membership/Instructor#Grader` is a sub-role.
    role_paths = {
        role.removeprefix(_MEMBERSHIP_PREFIX).lstrip("#/")
        for role in lti_roles
        if role.startswith(_MEMBERSHIP_PREFIX) or role.isalpha()
    }
    context_roles = {path.partition("#")[0] for path in role_paths}
    if role_paths & {"Instructor", "Administrator"}:
        return "teacher"
    # Open edX sends a TeachingAssistant sub-role together with Learner, for users who are not course staff.
    if "Learner" in context_roles:
        return "tester" if _TEST_USER_ROLE in lti_roles else "student"
    if context_roles & {"Instructor", "Administrator", "TeachingAssistant"}:
        return "teacher"
    if "ContentDeveloper" in context_roles or (not context_roles and lti_roles & _ADMINISTRATOR_ROLES):
        return "designer"
    return None
