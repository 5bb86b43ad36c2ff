"""`saywell doctor`. Every URL in these tests is on loopback."""

import json
import shutil
import time

import pytest

from saywell.operations import doctor
from saywell_adapters import lti
from saywell_adapters.web.app import create_app
from tests.support.processes import allocate_port
from tests.support.telegram_server import BOT_TOKEN, BOT_USERNAME, FakeTelegramServer
from tests.support.web_server import run_web_server


@pytest.fixture
def run_doctor(run_cli, engine, tmp_path, monkeypatch):
    """Returns the text of the findings that are not `ok`, by topic. The slow model check is disabled."""
    monkeypatch.setattr(doctor, "_check_models", lambda engine: iter(()))
    monkeypatch.setattr(doctor, "_DISK_WARNING_BYTES", 0)

    def collect_findings(**settings):
        defaults = {"data_dir": tmp_path / "data", "telegram_api_url": f"http://127.0.0.1:{allocate_port()}"}
        result = run_cli("doctor", "--json", **defaults | settings)
        findings = [finding for finding in json.loads(result.output) if finding["level"] != "ok"]
        assert all(finding["advice"] for finding in findings) and "secret_secret" not in result.output
        assert result.exit_code == any(finding["level"] == "problem" for finding in findings)
        return {finding["topic"]: f"{finding['message']} {finding['advice']}" for finding in findings}

    return collect_findings


def test_new_installation_passes_without_creating_data(run_cli, tmp_path):
    with FakeTelegramServer() as telegram:
        result = run_cli(
            "doctor", data_dir=tmp_path / "data", telegram_token=BOT_TOKEN, telegram_api_url=telegram.url
        )
        assert [method for method, _ in telegram.calls] == ["getMe"]
    assert result.exit_code == 0, result.output
    assert "Spoke a sentence" in result.output and f"@{BOT_USERNAME}" in result.output
    assert not (tmp_path / "data").exists()


def test_reports_missing_weights(run_cli, tmp_path, engine):
    config_path = tmp_path / "config.toml"
    config_path.write_text(
        f"[components.{engine.pipeline.scorers[0]}]\nweights = {json.dumps(str(tmp_path))}"
    )
    result = run_cli("doctor", config=config_path, data_dir=tmp_path / "data")
    assert result.exit_code == 1 and "problem  models" in result.output and "[components]" in result.output


def test_reports_invalid_settings_and_exposed_secret(run_doctor, tmp_path):
    assert "server.port" in run_doctor(server_port="eighty")["settings"]
    assert "Did you mean 'classic'" in run_doctor(preset="clasic")["settings"]
    assert "SAYWELL_DATADIR is not a setting" in run_doctor(datadir=tmp_path)["settings"]
    config_path = tmp_path / "config.toml"
    config_path.write_text(f'[telegram]\ntoken = "{BOT_TOKEN}"')
    config_path.chmod(0o644)
    assert "chmod" in run_doctor(config=config_path)["settings"]


def test_reports_unreachable_bot_api_and_invalid_token(run_doctor):
    assert "Cannot reach" in run_doctor(telegram_token=BOT_TOKEN)["bot token"]
    with FakeTelegramServer() as telegram:
        findings = run_doctor(telegram_token=BOT_TOKEN + "x", telegram_api_url=telegram.url)
        assert "BotFather" in findings["bot token"]


def test_reports_misconfigured_public_url(run_doctor, harness, tmp_path):
    application = harness.application
    assert "Cannot reach" in run_doctor(public_url=f"https://127.0.0.1:{allocate_port()}")["public URL"]
    with run_web_server(application) as url:
        assert "answers 404" in run_doctor(public_url=url)["public URL"]
    app = create_app(application)
    lti.register_routes(app, application)
    with run_web_server(application, app) as url:
        assert "is not HTTPS" in run_doctor(public_url=url)["public URL"]
        assert (
            "another data directory" in run_doctor(public_url=url, data_dir=tmp_path / "other")["public URL"]
        )


def test_reports_corrupt_database_and_disk_problems(run_doctor, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir(mode=0o700)
    (tmp_path / "data/saywell.db").write_text("not a database" * 99)
    assert "saywell restore" in run_doctor()["store"]
    assert "Cannot write" in run_doctor(data_dir=tmp_path / "data/saywell.db/inside")["disk"]
    monkeypatch.setattr(doctor, "_DISK_WARNING_BYTES", 2 * shutil.disk_usage(tmp_path).total)
    assert "retention.recording_days" in run_doctor()["disk"]


def test_reports_overdue_grades_and_attempts(run_doctor, harness):
    store, outbox, student = harness.store, harness.classroom.outbox, harness.add_member("ana")
    work_id = harness.submit_reading(student, harness.add_assignment()).work
    harness.application.close()
    assert run_doctor() == {}
    store.database.update_row("outbox", work_id, changed=time.time() - 3600)
    assert "waited up to 60 minutes" in run_doctor()["marks"]
    outbox.record_failure(outbox.claim_next_delivery("1"), "refused", "The platform answered 403.")
    assert "of 'English' did not reach platform 1: The platform answered 403." in run_doctor()["marks"]
    attempt = store.attempts.add(student.learner, b"audio", "text", accent="us")
    store.database.update_row("attempts", attempt.id, created=time.time() - 3600)
    assert "1 recording(s) have waited" in run_doctor()["store"]
