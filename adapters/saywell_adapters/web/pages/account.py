"""Settings, personal links, and the export and deletion of a learner's data."""

import tempfile
from typing import get_args

import segno
from flask import Blueprint, Response, abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from saywell.curriculum.lessons import LEVELS
from saywell.curriculum.priors import FIRST_LANGUAGES
from saywell.i18n.messages import format_message
from saywell.store.telegram import TelegramBotRepository
from saywell.text.script import Accent
from saywell_adapters.web.cookie_host import COOKIE_NAME, CookieHost
from saywell_adapters.web.pages.redirects import redirect_to_exercise

#: The accepted values of each settings field. An empty value clears the setting.
_CHOICES_BY_FIELD = {
    "accent": get_args(Accent),
    "level": ("", *map(str, LEVELS)),
    "first_language": ("", *FIRST_LANGUAGES),
}


def add_routes(blueprint: Blueprint, host: CookieHost, link_origin: str | None) -> None:
    coach = host.coach

    @blueprint.route("/settings", methods=["GET", "POST"], endpoint="settings")
    def handle_settings() -> ResponseReturnValue:
        learner = host.get_or_create_learner()
        if request.method != "POST":
            accent = learner.accent or coach.settings.accent
            return render_template("settings.html", learner=learner, accent=accent, levels=LEVELS)
        values = {name: request.form[name] for name in _CHOICES_BY_FIELD if name in request.form}
        if not values or any(value not in _CHOICES_BY_FIELD[name] for name, value in values.items()):
            abort(400)
        coach.store.learners.update(learner.id, **{name: value or None for name, value in values.items()})
        return redirect_to_exercise()

    @blueprint.post("/links", endpoint="create_link")
    def create_personal_link() -> str:
        token = coach.access.issue_personal_token(host.get_or_create_learner().id)
        url = (link_origin or request.host_url.rstrip("/")) + url_for(".personal_link", token=token)
        bot_username = TelegramBotRepository(coach.store.database).get_latest_username()
        return render_template(
            "personal_link.html",
            url=url,
            qr_code=link_origin and segno.make(url).svg_data_uri(light="white"),
            telegram_url=bot_username and f"https://t.me/{bot_username}?start={token}",
        )

    @blueprint.post("/links/revoke", endpoint="revoke_links")
    def revoke_other_access() -> str:
        coach.access.revoke_other_access(host.get_or_create_learner().id, host.get_identity() or abort(404))
        return render_template("notice.html", message=format_message("page.devices.revoked"))

    @blueprint.post("/sign-out", endpoint="sign_out")
    def sign_out() -> Response:
        if identity := host.get_identity():
            coach.store.learners.unlink_identity(identity)
        return _make_signed_out_response("page.devices.signed_out")

    @blueprint.get("/export.zip", endpoint="export")
    def export_learner_data() -> Response:
        learner_id = host.get_learner_id() or abort(404)
        file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
        coach.export_learner_data(learner_id, file)
        file.seek(0)
        return send_file(file, "application/zip", as_attachment=True, download_name="saywell.zip")

    @blueprint.post("/forget", endpoint="forget")
    def forget_learner() -> Response:
        if learner_id := host.get_learner_id():
            coach.forget_learner(learner_id)
        return _make_signed_out_response("page.data.deleted")


def _make_signed_out_response(message_key: str) -> Response:
    response = Response(render_template("notice.html", message=format_message(message_key)))
    response.delete_cookie(COOKIE_NAME)
    return response
