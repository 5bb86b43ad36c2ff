"""Fixtures for the tests of server administration."""

import pytest
from click.testing import CliRunner

from saywell_adapters.cli import main
from tests.support.classroom import ClassroomHarness
from tests.support.processes import build_environment


@pytest.fixture
def run_cli():
    """`run_cli("backup", path, data_dir=directory)` invokes a command, with the settings in the environment."""

    def invoke_command(*arguments, **settings):
        environment = build_environment(**settings)
        return CliRunner().invoke(main, map(str, arguments), env=environment, catch_exceptions=False)

    return invoke_command


@pytest.fixture
def harness(engine, tmp_path):
    """A running `ClassroomHarness` whose data directory is `tmp_path / "data"`."""
    with ClassroomHarness(engine, tmp_path / "data") as harness:
        yield harness
