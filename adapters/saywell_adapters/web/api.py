"""`POST /api/assess` and `GET /healthz`. The API is stateless: it stores no recordings or results."""

import threading
from concurrent.futures import wait
from typing import Any, get_args

from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import RequestEntityTooLarge, ServiceUnavailable

from saywell.application import Application
from saywell.audio import MAX_FILE_BYTES
from saywell.jobs import ScoringFuture, ScoringQueue
from saywell.jobs.queue import JobAudio
from saywell.results import Assessment
from saywell.settings.detection import Strictness, normalise_language
from saywell.text.script import Accent
from saywell_adapters.web.azure import create_azure_blueprint
from saywell_adapters.web.guards import require_api_key


def create_api_blueprint(application: Application) -> Blueprint:
    blueprint, settings, queue = Blueprint("api", __name__), application.settings, application.queue
    # Each request blocks a server thread until it is scored. Long recordings may use at most half of them.
    long_request_slots = threading.Semaphore(settings.server.threads // 2)

    def run_assessment(audio: JobAudio, text: str | None, **options: Any) -> Assessment:
        future = queue.submit(audio, text, **options)
        holds_slot = future.is_long and long_request_slots.acquire(blocking=False)
        if future.is_long and not holds_slot and future.cancel():
            raise ServiceUnavailable("Too many long recordings are waiting. Try again.", retry_after=30)
        try:
            return _wait_for_assessment(queue, future)
        finally:
            if holds_slot:
                long_request_slots.release()

    blueprint.register_blueprint(create_azure_blueprint(application, run_assessment))

    @blueprint.get("/healthz", endpoint="health")
    def get_health() -> dict[str, object]:
        return {"status": "ok", "ready": queue.ready.is_set(), "waiting": queue.waiting_count}

    @blueprint.post("/api/assess", endpoint="assess")
    def assess_recording() -> Response:
        require_api_key(settings)
        audio, text = request.files.get("audio"), request.form.get("text")
        if audio is None:
            abort(
                400,
                "Send a multipart form with a file called 'audio' and, for a reading, a field called 'text'.",
            )
        # Werkzeug spools a large upload to an unlinked file, so a kill leaves nothing on disk.
        return _make_json_response(run_assessment(audio.stream, text, **_parse_options()))

    @blueprint.errorhandler(RequestEntityTooLarge)
    def handle_request_too_large(_: RequestEntityTooLarge) -> tuple[Response, int]:
        message = f"The request is too large. A recording may be up to {MAX_FILE_BYTES >> 20} MB."
        return _make_json_response(Assessment(status="rejected", reason="too_long", message=message)), 413

    return blueprint


def _parse_options() -> dict[str, Any]:
    """Return the request's optional form fields as keyword arguments for the queue, or abort with 400."""
    options = {}
    for name, choices in (("accent", get_args(Accent)), ("strictness", get_args(Strictness))):
        if value := request.form.get(name):
            if value not in choices:
                abort(400, f"'{name}' is one of: {', '.join(choices)}.")
            options[name] = value
    if language := request.form.get("first_language"):
        try:
            options["first_language"] = normalise_language(language)
        except ValueError as error:
            abort(400, f"'first_language': {error}.")
    for name in ("question", "transcript"):
        if name in request.form:
            if "text" in request.form:
                abort(400, f"'{name}' is for free speech: send it without 'text'.")
            options[name] = request.form[name]
    return options


def _wait_for_assessment(queue: ScoringQueue, future: ScoringFuture) -> Assessment:
    """Block until `future` completes. Cancel it if the client disconnects, or if no worker can start."""
    is_client_disconnected = request.environ.get("waitress.client_disconnected", lambda: False)
    while not wait([future], timeout=1).done:
        if is_client_disconnected() and future.cancel():
            abort(408)
        if queue.startup_error and future.cancel():
            raise ServiceUnavailable("The models could not be loaded yet. The log says why.", retry_after=60)
    return future.result()


def _make_json_response(assessment: Assessment) -> Response:
    return Response(assessment.to_json(), mimetype="application/json")
