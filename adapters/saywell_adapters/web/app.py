"""The Flask application factory and its error handlers."""

import logging

from flask import Flask, Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import HTTPException, InternalServerError

from saywell.application import Application
from saywell.audio import MAX_DURATION_SECONDS, MAX_FILE_BYTES
from saywell.coach import wording
from saywell.coach.access import AccessError, GuestLimitError
from saywell.coach.progress import get_local_date
from saywell.coach.scoring import AttemptDeletedError
from saywell.curriculum.priors import FIRST_LANGUAGES
from saywell.errors import Rejection, SaywellError
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.messages import format_message, format_template, format_text, load_catalog
from saywell.rendering import markup
from saywell.settings import Settings
from saywell.text.overrides import strip_overrides
from saywell_adapters.web.api import create_api_blueprint
from saywell_adapters.web.guards import install_guards, is_public
from saywell_adapters.web.language import install_languages
from saywell_adapters.web.metrics import install_metrics
from saywell_adapters.web.pages import create_pages_blueprint
from saywell_adapters.web.practice import is_lip_scoring_available

log = logging.getLogger(__name__)

#: The allowance for the text and the other form fields, in addition to the recording.
_MAX_FORM_BYTES = 2 << 20
MAX_REQUEST_BYTES = MAX_FILE_BYTES + _MAX_FORM_BYTES
#: The errors whose message is for the student. Any other is logged, and reported as status 503.
_STATUS_BY_ERROR_TYPE = {AccessError: 403, AttemptDeletedError: 404, Rejection: 422, GuestLimitError: 429}


def create_app(application: Application, *, phone_origin: str | None = None) -> Flask:
    """Create the app with the API and the practice pages. `phone_origin` is that of `phone.serve_phones`."""
    app = _create_pages_app(
        application, application.settings, application.settings.public_url or phone_origin
    )
    install_metrics(app, application)
    install_guards(app, application.settings)
    app.register_blueprint(create_api_blueprint(application))
    return app


def create_phone_app(application: Application, settings: Settings) -> Flask:
    """Create an app with only the practice pages, guarded according to `settings`, which has a `public_url`."""
    app = _create_pages_app(application, settings, settings.public_url)
    install_guards(app, settings)
    return app


def _create_pages_app(application: Application, settings: Settings, link_origin: str | None) -> Flask:
    coach = application.coach
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=_MAX_FORM_BYTES)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    install_languages(app)
    app.jinja_env.filters.update(display=strip_overrides, format_template=format_template)
    app.jinja_env.globals.update(
        t=format_message,
        load_catalog=load_catalog,
        markup=markup,
        wording=wording,
        get_local_date=get_local_date,
        curriculum=coach.curriculum,
        sounds=coach.curriculum.sounds,
        first_languages=FIRST_LANGUAGES,
        is_public=is_public(settings),
        has_lip_scoring=is_lip_scoring_available(coach),
        limits={"bytes": MAX_FILE_BYTES, "seconds": MAX_DURATION_SECONDS},
    )
    app.register_blueprint(create_pages_blueprint(coach, settings, link_origin))
    app.register_error_handler(HTTPException, _handle_http_error)
    app.register_error_handler(SaywellError, _handle_saywell_error)
    return app


def _handle_http_error(error: HTTPException) -> Response:
    status = error.code or 500
    default_message = load_catalog("page")["errors"].get(str(status))
    has_custom_message = error.description != type(error).description and not isinstance(
        error, InternalServerError
    )
    message = error.description if has_custom_message else default_message or error.description
    response = _make_error_response(str(message), status)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _handle_saywell_error(error: SaywellError) -> Response:
    for error_type, status in _STATUS_BY_ERROR_TYPE.items():
        if isinstance(error, error_type):
            return _make_error_response(translate_engine_message(str(error)), status)
    log.error("%s", error)
    return _make_error_response(format_text("page.errors.503"), 503)


def _make_error_response(message: str, status: int) -> Response:
    if request.path.startswith("/api/") or request.accept_mimetypes.best == "application/json":
        return make_response(jsonify(error=message), status)
    return make_response(render_template("notice.html", message=message), status)
