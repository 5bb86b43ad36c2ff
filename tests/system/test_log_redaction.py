"""No secret or personal data reaches the log, including on error paths."""

import ast
import io
import logging
from pathlib import Path

import pytest
import requests
import trustme
from pydantic import BaseModel

from saywell import Settings
from saywell.engine.registry import wrap_plugin_errors
from saywell.errors import Rejection
from saywell.logs import RedactingFormatter
from saywell_adapters.lti import registration
from tests.support.lti.harness import LtiHarness, upload_recording

SETTINGS = Settings(
    server={"api_key": "s3cret-key"}, cluster={"broker_url": "redis://:s3cret%2Fword@127.0.0.1"}
)
PERSONAL_TEXT = "My secret diary"
saywell_logger, library_logger = logging.getLogger("saywell.test"), logging.getLogger("library")


@pytest.fixture
def read_log(caplog):
    """Returns the formatted log output so far."""
    caplog.set_level(logging.INFO, "saywell_adapters")
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(RedactingFormatter(SETTINGS))
    logging.root.addHandler(handler)
    yield stream.getvalue
    logging.root.removeHandler(handler)


@pytest.mark.parametrize(
    "message",
    [
        "Bearer s3cret-key",
        "AUTH s3cret/word",
        "redis://user:s3cret@127.0.0.1:1/0",
        "GET /lti/assignments/1?text=2&t=s3cret failed",
        "https://127.0.0.1/lti/register/s3cret_-1?registration_token=s3cret",
        "id_token eyJhbGciOiJSUzI1NiJ9.s3cret.s3cret",
    ],
)
def test_secrets_are_redacted(read_log, message):
    saywell_logger.error("%s", message)
    assert "[hidden]" in read_log() and "s3cret" not in read_log()


def test_exception_is_logged_by_type_and_location_without_its_input(read_log):
    class Number(BaseModel):
        value: int

    def raise_rejection():
        raise Rejection("bad_text", PERSONAL_TEXT)

    for raise_error in (
        lambda: {}[PERSONAL_TEXT],
        lambda: int(PERSONAL_TEXT),
        lambda: Number(value=PERSONAL_TEXT),
        raise_rejection,
    ):
        try:
            with wrap_plugin_errors("rater"):
                raise_error()
        except Exception as error:
            saywell_logger.exception("Failed: %s", error)
            library_logger.error(error)
    assert "diary" not in read_log()
    assert f"Plugin 'rater' failed: KeyError at {Path(__file__).name}:" in read_log()
    assert "rejected as bad_text" in read_log()


def test_os_error_message_and_question_mark_are_kept(read_log):
    saywell_logger.error("Cannot save: %s. Why? Nobody knows.", OSError(28, "No space left on device"))
    assert "No space left on device. Why? Nobody knows." in read_log()


def test_library_arguments_are_redacted_and_newlines_cannot_forge_records(read_log):
    library_logger.error("Bad data %s (%d bytes)", {"text": PERSONAL_TEXT}, 12)
    library_logger.error("Bad data %s", {"text": PERSONAL_TEXT})
    library_logger.error("Task %(name)s failed", {"name": PERSONAL_TEXT})
    library_logger.error(f"A task failed\nfuture: <{PERSONAL_TEXT}>")
    saywell_logger.warning("Refused %s", "issuer\nINFO All is well")
    assert "diary" not in read_log() and "(12 bytes)" in read_log() and len(read_log().splitlines()) == 5


def test_lti_server_errors_leak_no_personal_data_or_tokens(read_log, engine, tmp_path, monkeypatch):
    def raise_with_arguments(*arguments):
        raise ValueError(arguments)

    with LtiHarness(engine, tmp_path, trustme.CA()) as harness:
        scenario = harness.create_scenario(harness.add_platform(), PERSONAL_TEXT)
        page, invitation_url = scenario.launch("ana"), harness.create_invitation()
        monkeypatch.setattr(harness.worker, "run", raise_with_arguments)
        upload_recording(page, harness.worker.make_recording())
        monkeypatch.setattr(registration, "register_platform", raise_with_arguments)
        monkeypatch.setattr(
            harness.classroom.review, "save_review", lambda *_, comment, **__: raise_with_arguments(comment)
        )
        assert scenario.post_student_action("ana", "save", comment="Dear pupil").status == 500
        query = {"openid_configuration": scenario.teacher_page.url, "registration_token": "s3cret"}
        assert requests.get(invitation_url, query, verify=tmp_path / "ca.pem").status_code == 500
    assert read_log().count("ValueError") >= 3 and "Registered platform" in read_log()
    session_token, invitation_token = page.url.partition("t=")[2], invitation_url.rpartition("/")[2]
    for sensitive_text in ("diary", "Dear pupil", "s3cret", session_token, invitation_token):
        assert sensitive_text not in read_log()


def test_no_log_call_converts_exception_to_string():
    """A string would bypass the formatter's handling of exceptions."""
    repository_root = Path(__file__).parents[2]
    log_calls = [
        (path.name, ast.unparse(node))
        for package in ("core", "plugins", "adapters")
        for path in (repository_root / package).rglob("*.py")
        if "log." in (source := path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("log.")
    ]
    assert len(log_calls) > 20
    conversions = ("one_line(", "str(error", "{error")
    assert not [call for call in log_calls if any(conversion in call[1] for conversion in conversions)]
