"""Admits browsers to the practice pages: by invitation, personal link, course launch or guest registration."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.curriculum.lessons import TOPICS
from saywell.i18n.messages import format_text
from saywell.store.access import TokenKind
from saywell_adapters.web.cookie_host import CookieHost
from saywell_adapters.web.pages.redirects import redirect_to_exercise

#: The endpoints that a visitor who is not a learner can reach on a public server.
_ADMISSION_ENDPOINTS = ("pages.join", "pages.register", "pages.personal_link", "pages.launch")
#: A guest who is over the exercise limit can still reach these.
_UNLIMITED_ENDPOINTS = ("pages.settings", "pages.export", "pages.forget")


def add_routes(blueprint: Blueprint, host: CookieHost, *, is_open: bool) -> None:
    """Tokens are redeemed by POST, so that a link preview does not use them up. `is_open` admits guests."""
    coach = host.coach

    @blueprint.before_request
    def require_admission() -> ResponseReturnValue | None:
        if not host.is_public or request.endpoint in _ADMISSION_ENDPOINTS:
            return None
        if learner := host.find_learner():
            if request.endpoint not in _UNLIMITED_ENDPOINTS:
                coach.access.enforce_exercise_limit(learner)
            return None
        if is_open and request.endpoint == "pages.home":
            return render_template("welcome.html", action=url_for(".register"), is_guest=True)
        return abort(403, format_text("page.signed_out" if is_open else "page.closed"))

    @blueprint.post("/register", endpoint="register")
    def register_guest() -> ResponseReturnValue:
        if not is_open:
            abort(403, format_text("page.closed"))
        if not host.find_learner():
            coach.access.register_guest(host.issue_identity())
        return redirect_to_exercise()

    @blueprint.route("/join/<token>", methods=["GET", "POST"], endpoint="join")
    def handle_invitation(token: str) -> ResponseReturnValue:
        learner = host.find_learner()
        if learner and not learner.is_guest:
            return redirect_to_exercise()
        if request.method != "POST":
            coach.access.validate_token(token, "invitation")
            return render_template("welcome.html", action=request.path)
        coach.access.redeem_invitation(token, (learner and host.get_identity()) or host.issue_identity())
        return redirect_to_exercise()

    @blueprint.route("/me/<token>", methods=["GET", "POST"], endpoint="personal_link")
    def handle_personal_link(token: str) -> ResponseReturnValue:
        return _sign_in(host, token, "personal") or redirect_to_exercise()

    @blueprint.route("/launch/<token>", methods=["GET", "POST"], endpoint="launch")
    def handle_launch(token: str) -> ResponseReturnValue:
        topic = request.args.get("topic")
        is_known_topic = topic in (*coach.curriculum.sounds, *TOPICS)
        target_url = url_for(".lesson", topic=topic) if is_known_topic else url_for(".home")
        return _sign_in(host, token, "launch") or redirect(target_url, 303)


def _sign_in(host: CookieHost, token: str, kind: TokenKind) -> str | None:
    """Make the browser the token's learner and return None, or return the confirmation page if one is needed."""
    coach, current = host.coach, host.find_learner()
    learner_id = coach.access.validate_token(token, kind)
    if current and current.id == learner_id:
        return None
    is_mergeable = bool(current and coach.list_history(current.id, limit=1)) and not (
        current and coach.store.learners.is_course_member(current.id)
    )
    if request.method != "POST" and (kind == "personal" or is_mergeable):
        return render_template("sign_in.html", is_mergeable=is_mergeable)
    with coach.store.transaction():
        learner = coach.access.link_identity(
            token, host.issue_identity(is_persistent=kind == "personal"), kind=kind
        )
        if current and is_mergeable and "merge" in request.form:
            coach.access.merge_learners(current, learner)
    return None
