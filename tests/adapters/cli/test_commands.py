"""CLI commands, each run as a subprocess."""

import json
import os
import socket
import subprocess
import sys
import zipfile

import pytest

from saywell.evaluation.metrics import METRICS
from saywell.settings import get_cache_directory

TEXT = "I think this ship is cheap."


@pytest.fixture
def run_cli(tmp_path, voice_note):
    (tmp_path / "note.oga").write_bytes(voice_note("I think{S IH1 NG K} this ship is cheap."))

    def run_command(*arguments, expect_failure=False, **environment):
        process = subprocess.run(
            [sys.executable, "-m", "saywell_adapters.cli", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert "Traceback" not in process.stderr
        assert bool(process.returncode) == expect_failure, process.stderr
        return process.stderr if expect_failure else process.stdout

    return run_command


def test_assess_prints_expected_and_heard_ipa(run_cli):
    row = next(line for line in run_cli("assess", "note.oga", TEXT).splitlines() if line.startswith("think"))
    assert row.split()[2:] == ["/θɪŋk/", "/sɪŋk/", "/θ/", "sounded", "like", "/s/"]


def test_assess_json_equals_the_engine_result(run_cli, engine, tmp_path):
    result = json.loads(run_cli("assess", "note.oga", TEXT, "--json"))
    assert result == engine.assess(tmp_path / "note.oga", TEXT).to_dict()
    assert list(result["scores"]) == ["overall", "accuracy", "fluency", "prosody", "completeness"]
    assert result["words"][0]["error"] is result["words"][0]["phones"][0]["heard"] is None


def test_demo_flags_only_the_planted_substitution(run_cli):
    words = json.loads(run_cli("demo", "--json"))["words"]
    assert [
        (phone["phone"], phone["heard"]) for word in words for phone in word["phones"] if phone["error"]
    ] == [("TH", "S")]


def test_batch_continues_after_invalid_lines(run_cli, tmp_path):
    valid_line = json.dumps({"audio": "note.oga", "text": TEXT})
    lines = [
        valid_line,
        "{oops",
        "",
        '{"audio": "missing.oga", "text": "hi"}',
        '{"audio": "note.oga", "text": ""}',
        "[1]",
        valid_line,
    ]
    (tmp_path / "list.jsonl").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    results = [json.loads(line) for line in run_cli("batch", "list.jsonl").splitlines()]
    assert [result.get("reason") for result in results] == [
        None,
        "unreadable",
        "unreadable",
        "bad_text",
        "unreadable",
        None,
    ]
    assert "Line 2" in results[1]["message"]
    assert results[0] == results[-1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("accent = ", "line 1"),
        ('accent = "irish"', "accent"),
        ('acent = "us"', "acent: unknown name"),
        ("[components.whisper]\nfolder = 'nowhere'", "components.whisper.folder"),
        ("[components.rater]\nweights = '.'", "'rater'"),
    ],
)
def test_invalid_setting_gives_a_one_line_error(run_cli, tmp_path, settings, cause):
    (tmp_path / "my.toml").write_text(settings + "\n")
    (line,) = run_cli("--config", "my.toml", "assess", "note.oga", TEXT, expect_failure=True).splitlines()
    assert cause in line


def test_download_error_names_the_model(run_cli, tmp_path):
    with socket.socket() as closed_socket:  # Bound but not listening, so connections are refused.
        closed_socket.bind(("127.0.0.1", 0))
        hub_environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed_socket.getsockname()[1]}",
            "HF_HOME": tmp_path,
            "HF_HUB_CACHE": tmp_path,
        }
        message = run_cli(
            "assess", "note.oga", TEXT, expect_failure=True, SAYWELL_CACHE_DIR=tmp_path, **hub_environment
        )
    assert "could not download openai/whisper-base.en" in message.splitlines()[-1]


def test_assess_writes_no_telemetry_files(run_cli, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.delenv("CI", raising=False)
    home = tmp_path / "home"
    home.mkdir()
    run_cli(
        "assess", "note.oga", TEXT, HOME=home, XDG_CACHE_HOME=home, SAYWELL_CACHE_DIR=get_cache_directory()
    )
    assert not list(home.rglob("*"))


def test_corrupt_cached_model_is_regenerated(run_cli, tmp_path):
    expected_output = run_cli("assess", "note.oga", TEXT, SAYWELL_CACHE_DIR=tmp_path)
    (model,) = tmp_path.glob("*.onnx")
    model.write_bytes(model.read_bytes()[:1000])
    assert run_cli("assess", "note.oga", TEXT, SAYWELL_CACHE_DIR=tmp_path) == expected_output


def test_example_plugin_wheel_is_discovered_and_runs(run_cli, tmp_path, pytestconfig):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(
        build, cwd=pytestconfig.rootpath / "examples" / "saywell-rushed", check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "my.toml").write_text('preset = "unhurried"\n[components.rushed]\nfastest = 1\n')
    environment = {"PYTHONPATH": tmp_path / "site", "SAYWELL_CONFIG": "my.toml"}
    components = {row.pop("name"): row for row in json.loads(run_cli("plugins", "--json", **environment))}
    assert components["rushed"] == {"hook": "saywell_scorers", "package": "saywell-rushed", "active": True}
    assert (components["whisper"]["active"], components["gop"]["active"]) == (True, False)
    result = json.loads(run_cli("assess", "note.oga", TEXT, "--json", **environment))
    assert result["extras"]["rushed"] == TEXT[:-1].split()
    assert result["scores"]["fluency"] <= 70


def test_evaluate_reports_every_metric(run_cli, data):
    metrics = json.loads(run_cli("evaluate", "--data", data, "--limit", "4", "--json"))
    # These need a flag or a low expert score, which four readings may lack.
    conditional_names = ("recall", "precision", "marked_down", "weak_reading_flagged")
    assert METRICS.keys() - metrics.keys() <= {
        *(f"{prefix}_{name}" for prefix in ("given", "text") for name in conditional_names),
        *(name for name in METRICS if name.startswith("reliability_")),
    }
    assert metrics["native_overall"]["met"]
    assert metrics["non_speech_rejected"]["value"] == 1


def test_default_preset_correlates_with_expert_scores(run_cli, data):
    """A regression guard with loose thresholds. The measured values are in docs/figures.md."""
    sections = ["--only", "agreement", "--only", "planted"]
    metrics = json.loads(run_cli("evaluate", "--data", data, "--limit", "60", *sections, "--json"))
    assert metrics["given_phone"]["value"] > 0.65
    assert metrics["text_total"]["value"] > 0.7
    assert metrics["planted_flagged"]["value"] > 0.8


def test_compare_runs_a_preset_and_a_config_file_in_noise(run_cli, data, tmp_path):
    (tmp_path / "mixed.toml").write_text('[pipeline]\naligner = "gmm-hmm"\n')
    table = run_cli(
        "compare",
        "default",
        "mixed.toml",
        "--corpus",
        data / "speechocean762",
        "--limit",
        "6",
        "--noise",
        "20",
    )
    rows = [line.split() for line in table.splitlines()]
    assert rows[0] == ["noise", "default", "mixed.toml"]
    assert sum("CPU" in row for row in rows) == 2
    assert (tmp_path / "saywell-comparison" / "comparison.png").read_bytes().startswith(b"\x89PNG")
