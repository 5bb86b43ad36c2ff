import json
from pathlib import Path
from statistics import fmean

import pytest
from click.testing import CliRunner
from PIL import Image

from saywell.simulation.populations import TUNING_POPULATIONS
from saywell_adapters.cli import main

PLUGIN_SOURCE = """
from saywell import hookimpl
from saywell.coach.policy import Policy

class LastActionPolicy(Policy):
    def choose(self, state, allowed, values, rng):
        return allowed[-1]

class AlwaysEncouragePolicy(Policy):
    def choose(self, state, allowed, values, rng):
        return "encourage"

@hookimpl
def saywell_policies():
    return {
        "last-action": LastActionPolicy,
        "last-action-copy": LastActionPolicy,
        "always-encourage": AlwaysEncouragePolicy,
    }
"""


@pytest.fixture
def run_simulate(tmp_path, monkeypatch):
    """A function that runs the command in an empty directory, with a third-party policy package installed."""
    site_packages = tmp_path / "site"
    (dist_info := site_packages / "thirdparty-1.dist-info").mkdir(parents=True)
    (dist_info / "METADATA").write_text("Name: thirdparty\nVersion: 1\n")
    (dist_info / "entry_points.txt").write_text("[saywell]\nthirdparty = thirdparty_policies\n")
    (site_packages / "thirdparty_policies.py").write_text(PLUGIN_SOURCE)
    monkeypatch.syspath_prepend(site_packages)
    monkeypatch.chdir(tmp_path)
    return lambda *options: CliRunner().invoke(main, ["simulate", "--learners", "3", *options])


def test_json_output_reports_gains_tests_and_charts(run_simulate):
    study = json.loads(run_simulate("--json", "--learners", "18").stdout)
    assert list(study["gain"]) == ["qlearning", "rules", "random"]
    assert min(study["gain"]["qlearning"], study["gain"]["rules"]) > 1.15 * study["gain"]["random"] > 0
    assert set(study["populations"]).isdisjoint(population.name for population in TUNING_POPULATIONS)
    for name, gain in study["gain"].items():
        assert study["before"][name] == study["before"]["random"]
        assert gain == pytest.approx(fmean(study["after"][name]) - fmean(study["before"][name]), abs=0.01)
        assert study["within"][name]["p"] < 0.05
        assert len(study["rewards"][name]) == 40
    for path in study["pictures"]:
        with Image.open(path) as image:
            assert image.width > 600


def test_output_is_determined_by_seed(run_simulate):
    output, same_seed_output, other_seed_output = (
        run_simulate("--seed", seed).stdout for seed in ("7", "7", "8")
    )
    assert output == same_seed_output
    assert output.splitlines()[1:] != other_seed_output.splitlines()[1:]
    assert "not evidence about people" in output
    assert str(Path("saywell-simulation").absolute()) in output


def test_third_party_policies_are_included(run_simulate):
    study = json.loads(
        run_simulate("--json", "--policy", "last-action", "--policy", "last-action-copy").stdout
    )
    assert study["gain"]["last-action"] < study["gain"]["rules"]
    assert study["between"][-1]["paired"] == {"difference": 0, "t": None, "p": None}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("rule", "Did you mean 'rules'?"),
        ("always-encourage", "Plugin 'always-encourage' failed: choose() returned 'encourage'"),
    ],
)
def test_invalid_policy_error_names_the_policy(run_simulate, name, message):
    result = run_simulate("--policy", name)
    assert result.exit_code == 1
    assert message in result.stderr
