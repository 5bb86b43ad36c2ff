import pytest

from tests.support.classroom import ClassroomHarness


@pytest.fixture
def harness(engine, tmp_path):
    with ClassroomHarness(engine, tmp_path) as harness:
        yield harness


@pytest.fixture
def classroom(harness):
    return harness.classroom


@pytest.fixture
def ana(harness):
    """A student of the harness's course."""
    return harness.add_member("ana")
