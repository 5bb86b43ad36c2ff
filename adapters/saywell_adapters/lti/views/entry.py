"""The public routes that a platform calls: key set, registration, login and launch."""

import hmac
import logging
import secrets
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from flask import Blueprint, Response, abort, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom import ClassroomError, Member
from saywell.errors import SaywellError
from saywell.store import StoreError
from saywell.store.classroom.records import STUDENT_ROLES
from saywell.store.lti.sessions import Session
from saywell.store.tokens import hash_token
from saywell_adapters.lti import launch, registration
from saywell_adapters.lti.constants import CLAIM_PREFIX
from saywell_adapters.lti.launch import LaunchError, PendingLogin
from saywell_adapters.lti.provisioning import LaunchContext, provision_launch
from saywell_adapters.lti.urls import get_origin
from saywell_adapters.lti.views import cookies
from saywell_adapters.lti.views.access import tool
from saywell_adapters.web.language import apply_platform_locale

log = logging.getLogger(__name__)

_PROOF_COOKIE_SECONDS = 300

blueprint = Blueprint(
    "lti_entry",
    __name__,
    template_folder="../templates",
    static_folder="../static",
    static_url_path="/static",
)


@blueprint.errorhandler(SaywellError)
def render_error(error: SaywellError) -> ResponseReturnValue:
    log.warning("Refused at %s: %s", request.endpoint, error)
    is_launch_error = isinstance(error, LaunchError | ClassroomError)
    status = 503 if isinstance(error, StoreError) else 403 if is_launch_error else 400
    return render_template("lti/error.html", message=str(error), is_launch_error=is_launch_error), status


@blueprint.get("/jwks", endpoint="jwks")
def get_jwks() -> ResponseReturnValue:
    return tool.signing_keys.build_jwks()


@blueprint.get("/canvas.json", endpoint="canvas_json")
def get_canvas_config() -> ResponseReturnValue:
    return registration.build_canvas_config(tool.urls)


@blueprint.get("/register/<invitation>", endpoint="register")
def handle_registration(invitation: str) -> ResponseReturnValue:
    if not (configuration_url := request.args.get("openid_configuration")):
        abort(400, "Paste this address into your platform's dynamic registration; do not open it yourself.")
    registration_token = request.args.get("registration_token")
    platform = registration.register_platform(tool, invitation, configuration_url, registration_token)
    log.info("Registered platform %d, %r.", platform.id, platform.issuer)
    return render_template("lti/registered.html")


@blueprint.route("/login", methods=["GET", "POST"], endpoint="login")
def handle_login() -> ResponseReturnValue:
    login, authorization_url = launch.initiate_login(tool, request.values)
    # A frame's cookie may be blocked, so there a script also saves the proof in session and platform storage.
    is_framed = login.storage or request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")
    page = (
        _render_handshake(login, authorization_url=authorization_url)
        if is_framed
        else redirect(authorization_url)
    )
    return cookies.set_cookie(
        make_response(page), login.proof_key, login.proof, max_age_seconds=_PROOF_COOKIE_SECONDS
    )


@blueprint.post("/launch", endpoint="launched")
def handle_launch() -> ResponseReturnValue:
    state, id_token = request.form.get("state"), request.form.get("id_token")
    if "error" in request.form:
        raise LaunchError("The platform would not confirm who you are. Sign in to it again.")
    if not state or not id_token:
        raise LaunchError("This is not an LTI 1.3 launch.")
    login = launch.load_pending_login(tool, state)
    claims = launch.verify_id_token(tool, login, id_token)
    presentation = claims.get(f"{CLAIM_PREFIX}launch_presentation")
    apply_platform_locale(presentation.get("locale") if isinstance(presentation, dict) else None)

    # The launch must complete in the browser that initiated the login, which prevents login CSRF.
    proof = proof_cookie = cookies.get_cookie(login.proof_key)
    if not proof and "proof" not in request.form:
        return _render_handshake(login, launch_fields={"state": state, "id_token": id_token, "proof": ""})
    if not proof and request.headers.get("Origin") == get_origin(tool.urls.build_url("launch")):
        proof = request.form["proof"]
    if not hmac.compare_digest(proof.encode(), login.proof.encode()):
        raise LaunchError("This launch was begun in another browser.")
    if not tool.tickets.consume_ticket("login", state):
        raise LaunchError(launch.REPLAY_MESSAGE)

    context = provision_launch(tool.classroom, login.platform, claims)
    member = context.member
    if context.student and member.role != "teacher" and context.student.id != member.id:
        raise LaunchError("Only a teacher can see another student's work.")
    assignment_id = context.assignment.id if context.assignment else None
    session = Session(
        member=member.id, role=member.role, deep_link=context.deep_link, assignment=assignment_id
    )
    if not proof_cookie and not context.deep_link:
        # Without a cookie, a page's URL would be a complete credential.
        landing_url = urlsplit(_build_landing_url(context, token=""))
        ticket = tool.tickets.issue_ticket(
            "tab",
            session=session.model_dump(),
            path=landing_url.path,
            query=dict(parse_qsl(landing_url.query)),
        )
        return render_template("lti/new_tab.html", ticket=ticket)
    browser_secret = _get_or_create_browser_secret(member) if proof_cookie else ""
    token = tool.sessions.issue_token(session, browser_secret=browser_secret)
    response = _redirect_with_secret(_build_landing_url(context, token), browser_secret)
    return cookies.set_cookie(response, login.proof_key, "", max_age_seconds=0)


@blueprint.route("/tab/open", methods=["GET", "POST"], endpoint="new_tab")
def redeem_tab_ticket() -> ResponseReturnValue:
    """Continue a frame's session in a new tab, which has no access to the frame's partitioned cookies."""
    ticket = request.values.get("ticket", "")
    content = tool.tickets.read_content("tab", ticket)
    member = content and tool.classroom.courses.get_member(content["session"]["member"])
    if not content or not member or not tool.tickets.consume_ticket("tab", ticket):
        raise LaunchError("This link has been used already, or is too old.")
    browser_secret = _get_or_create_browser_secret(member)
    token = tool.sessions.issue_token(Session(**content["session"]), browser_secret=browser_secret)
    query = urlencode(content["query"] | {"t": token})
    return _redirect_with_secret(f"{content['path']}?{query}", browser_secret)


def open_course(member: Member) -> Response:
    """Start a session for an authenticated member of a standalone course, and redirect to its home page."""
    browser_secret = _get_or_create_browser_secret(member)
    session = Session(member=member.id, role=member.role, deep_link=None)
    token = tool.sessions.issue_token(session, browser_secret=browser_secret)
    return _redirect_with_secret(url_for("lti.student.home", t=token), browser_secret)


def _get_or_create_browser_secret(member: Member) -> str:
    """Reuse the cookie's secret for the same user. A new secret ends the previous user's sessions."""
    user_prefix = hash_token(tool.classroom.courses.get_user_key(member))[:16]
    current_secret = cookies.get_cookie(cookies.BROWSER_COOKIE)
    return (
        current_secret if current_secret.startswith(user_prefix) else user_prefix + secrets.token_urlsafe(24)
    )


def _redirect_with_secret(url: str, browser_secret: str) -> Response:
    response = make_response(redirect(url, 303))
    return (
        cookies.set_cookie(response, cookies.BROWSER_COOKIE, browser_secret) if browser_secret else response
    )


def _build_landing_url(context: LaunchContext, token: str) -> str:
    if context.deep_link:
        return url_for("lti.editor.compose", t=token)
    if not context.assignment:
        return url_for("lti.student.home", t=token)
    values: dict[str, Any] = {"assignment_id": context.assignment.id, "t": token}
    if context.assignment.source_candidates:
        return url_for("lti.editor.source", **values)
    if context.member.role != "teacher":
        return url_for("lti.student.read", **values)
    student = context.student
    student_id = student.id if student and student.role in STUDENT_ROLES else None
    return url_for("lti.marking.screen", student=student_id, **values)


def _render_handshake(
    login: PendingLogin, *, authorization_url: str | None = None, launch_fields: dict[str, str] | None = None
) -> str:
    """Render a page that saves the proof and opens `authorization_url`, or posts it with `launch_fields`."""
    return render_template(
        "lti/handshake.html",
        login=login,
        platform_origin=get_origin(login.platform.auth_url),
        restart_url=url_for(".login") + "?" + urlencode(login.request),
        authorization_url=authorization_url,
        launch_fields=launch_fields,
    )
