"""Routes compatible with Azure Speech's REST API for pronunciation assessment of short audio."""

import logging
import secrets
from collections.abc import Callable

from flask import Blueprint, Response, abort, jsonify, request
from itsdangerous import TimestampSigner
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, Unauthorized

from saywell.application import Application
from saywell.errors import Reason, SaywellError
from saywell.results import Assessment
from saywell.settings import Settings
from saywell_adapters.web.azure_request import parse_assessment_header, parse_query_accent
from saywell_adapters.web.azure_response import JsonObject, build_recognition_result
from saywell_adapters.web.guards import require_api_key

log = logging.getLogger(__name__)

RECOGNITION_PATH = "/speech/recognition/conversation/cognitiveservices/v1"
TOKEN_PATH = "/sts/v1.0/issueToken"
TOKEN_LIFETIME_SECONDS = 600
#: The body is held in memory while it is queued. This is over six minutes of 16 kHz, 16-bit mono PCM.
MAX_BODY_BYTES = 12 << 20

_KEY_HEADER = "Ocp-Apim-Subscription-Key"
#: Azure reports these rejections with status 200. Any other reason is an invalid request.
_RECOGNITION_STATUS_BY_REASON: dict[Reason | None, str] = {
    "no_speech": "InitialSilenceTimeout",
    "poor_audio": "BabbleTimeout",
    "wrong_text": "NoMatch",
    "other_language": "NoMatch",
}


def create_azure_blueprint(application: Application, run_assessment: Callable[..., Assessment]) -> Blueprint:
    """`run_assessment` takes the arguments of `ScoringQueue.submit`, and blocks until the job completes."""
    blueprint, settings = Blueprint("azure", __name__), application.settings
    # The secret is random, so that a token cannot be used for an offline brute-force search for the API key.
    signer = TimestampSigner(secrets.token_bytes())

    @blueprint.post(TOKEN_PATH, endpoint="token")
    @blueprint.post(TOKEN_PATH.lower(), endpoint="token")
    def issue_token() -> Response:
        _require_subscription_key(settings)
        return Response(signer.sign("saywell"), mimetype="text/plain")

    @blueprint.post(RECOGNITION_PATH, endpoint="assess")
    @blueprint.post(f"/stt{RECOGNITION_PATH}", endpoint="assess")
    def assess_recording() -> JsonObject:
        token = request.authorization and request.authorization.token
        if not (token and signer.validate(token, max_age=TOKEN_LIFETIME_SECONDS)):
            _require_subscription_key(settings)
        accent = parse_query_accent(request.args)
        parameters = parse_assessment_header(request.headers.get("Pronunciation-Assessment"))
        if request.mimetype.startswith("multipart/"):
            abort(400, "Send the audio file as the request body, not as a multipart form.")
        request.max_content_length = MAX_BODY_BYTES
        assessment = run_assessment(request.get_data(), parameters.reference_text, accent=accent)
        if assessment.status == "scored":
            return build_recognition_result(assessment, parameters)
        if assessment.reason not in _RECOGNITION_STATUS_BY_REASON:
            abort(400, assessment.message)
        return _build_failure_result(_RECOGNITION_STATUS_BY_REASON[assessment.reason], assessment.message)

    @blueprint.errorhandler(RequestEntityTooLarge)
    def handle_request_too_large(_: RequestEntityTooLarge) -> Response:
        return _make_error_response(400, f"The request body is larger than {MAX_BODY_BYTES >> 20} MB.")

    @blueprint.errorhandler(HTTPException)
    def handle_http_error(error: HTTPException) -> Response:
        response = _make_error_response(error.code or 500, error.description)
        response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
        return response

    @blueprint.errorhandler(SaywellError)
    def handle_scoring_error(error: SaywellError) -> JsonObject:
        log.error("%s", error)
        return _build_failure_result("Error", "Scoring failed. The server log has the cause.")

    return blueprint


def _require_subscription_key(settings: Settings) -> None:
    """Check the API key. Like Azure, abort with 403 if no credential is sent, and with 401 if it is invalid."""
    key = request.headers.get(_KEY_HEADER)
    try:
        require_api_key(settings, key)
    except Unauthorized as error:
        if settings.server.api_key is None:
            raise
        if key is None and "Authorization" not in request.headers:
            abort(403, f"Send the API key in the header '{_KEY_HEADER}'.")
        error.description = "The API key or the token is invalid, or the token has expired."
        raise


def _build_failure_result(recognition_status: str, message: str | None) -> JsonObject:
    return {"RecognitionStatus": recognition_status, "Offset": 0, "Duration": 0, "Message": message}


def _make_error_response(status: int, message: str | None) -> Response:
    response = jsonify(error={"code": str(status), "message": message})
    response.status_code = status
    return response
