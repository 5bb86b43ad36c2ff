import pytest
import trustme

from tests.support.lti.harness import LtiHarness


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def harness(engine, authority, tmp_path_factory):
    """The tool with scripted scoring and no grade sender."""
    with LtiHarness(engine, tmp_path_factory.mktemp("lti"), authority) as harness:
        yield harness


@pytest.fixture
def moodle(harness):
    return harness.add_platform("moodle")


@pytest.fixture
def canvas(harness):
    return harness.add_platform("canvas")


@pytest.fixture(params=["moodle", "canvas"])
def lms(request):
    return request.getfixturevalue(request.param)
