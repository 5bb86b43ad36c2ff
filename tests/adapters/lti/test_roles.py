import pytest

from saywell_adapters.lti.roles import map_lti_roles
from tests.support.lti.platform_library import LIS_PREFIX, STUDENT

INSTITUTION_PREFIX = f"{LIS_PREFIX}institution/person#"


@pytest.mark.parametrize(
    ("lti_roles", "expected_role"),
    [
        (["Instructor"], "teacher"),
        ([f"{LIS_PREFIX}membership/Instructor#TeachingAssistant"], "teacher"),
        ([*STUDENT, f"{INSTITUTION_PREFIX}Instructor", f"{INSTITUTION_PREFIX}Administrator"], "student"),
        ([*STUDENT, "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"], "tester"),
        ([f"{LIS_PREFIX}membership/Learner#Instructor"], "student"),
        ([*STUDENT, f"{LIS_PREFIX}membership/Instructor#TeachingAssistant"], "student"),
        ([*STUDENT, "Instructor", f"{LIS_PREFIX}membership/Instructor#TeachingAssistant"], "teacher"),
        ([f"{LIS_PREFIX}membership#ContentDeveloper"], "designer"),
        ([f"{INSTITUTION_PREFIX}Administrator"], "designer"),
        ([f"{LIS_PREFIX}membership#Mentor", f"{INSTITUTION_PREFIX}Administrator"], None),
        ([f"{INSTITUTION_PREFIX}Instructor", f"{INSTITUTION_PREFIX}Student"], None),
        ([], None),
    ],
)
def test_lti_roles_map_to_classroom_role(lti_roles, expected_role):
    assert map_lti_roles(lti_roles) == expected_role
