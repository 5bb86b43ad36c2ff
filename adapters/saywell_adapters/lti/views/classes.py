"""The entry pages of standalone courses: sign-in, joining, and the list of classes.

They are outside `/lti`, so the app's rules against cross-site requests and framing apply to them.
"""

from flask import Blueprint, Response, abort, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom import ClassroomError, Member
from saywell.classroom.standalone import BROWSER_LIFETIME_DAYS
from saywell.store.classroom.accounts import TeacherAccount
from saywell_adapters.lti.views import cookies, entry
from saywell_adapters.lti.views.access import classroom, tool
from saywell_adapters.web.practice import ID_CONVERTER

blueprint = Blueprint("classes", __name__)

_MAX_COOKIE_TOKENS = 50


@blueprint.errorhandler(ClassroomError)
def render_error(error: ClassroomError) -> ResponseReturnValue:
    return render_template("lti/error.html", message=str(error)), 403


def find_classes_url() -> str | None:
    """Return the target of the practice pages' link back to a standalone course, if this browser is in one."""
    return url_for("classes.home") if cookies.get_cookie(cookies.CLASSES_COOKIE) else None


def _get_identities() -> dict[str, TeacherAccount | Member]:
    """Return the identity of each valid token in the browser's cookie, oldest first."""
    tokens = cookies.get_cookie(cookies.CLASSES_COOKIE).split(".")[-_MAX_COOKIE_TOKENS:]
    return {token: identity for token in tokens if (identity := classroom.standalone.resolve_browser(token))}


def _find_teacher() -> TeacherAccount | None:
    identities = reversed(_get_identities().values())
    return next((identity for identity in identities if isinstance(identity, TeacherAccount)), None)


def _get_members_by_course() -> dict[int, Member]:
    """Where the browser has two identities in one course, the later one is returned."""
    members: list[Member] = []
    for identity in _get_identities().values():
        members += (
            [identity] if isinstance(identity, Member) else classroom.standalone.list_memberships(identity)
        )
    return {member.course: member for member in members}


def _add_token(response: Response, token: str) -> Response:
    value = ".".join([*_get_identities(), token])
    return cookies.set_first_party_cookie(
        response, cookies.CLASSES_COOKIE, value, max_age_seconds=86_400 * BROWSER_LIFETIME_DAYS
    )


@blueprint.get("/", endpoint="home")
def show_classes(sign_in_url: str | None = None) -> ResponseReturnValue:
    courses = [classroom.courses.get(course_id) for course_id in _get_members_by_course()]
    return render_template(
        "lti/classes.html", courses=courses, teacher=_find_teacher(), sign_in_url=sign_in_url
    )


@blueprint.post("/", endpoint="create")
def create_class() -> ResponseReturnValue:
    teacher = _find_teacher() or abort(403)
    return entry.open_course(
        classroom.standalone.create_course(teacher, request.form["title"], request.form["time_zone"])
    )


@blueprint.get(f"/<{ID_CONVERTER}:course_id>", endpoint="open")
def open_class(course_id: int) -> ResponseReturnValue:
    member = _get_members_by_course().get(course_id)
    return entry.open_course(member) if member else redirect(url_for(".home"))


@blueprint.route("/sign-in/<token>", methods=["GET", "POST"], endpoint="sign_in")
def handle_sign_in(token: str) -> ResponseReturnValue:
    """Only a POST consumes `token`, because messengers fetch a link to preview it."""
    if request.method == "GET":
        classroom.standalone.validate_sign_in(token)
        return render_template("lti/sign_in.html")
    browser_token = classroom.standalone.redeem_sign_in(token)
    return _add_token(make_response(redirect(url_for(".home"), 303)), browser_token)


@blueprint.post("/devices", endpoint="add_device")
def issue_device_link() -> ResponseReturnValue:
    token = classroom.standalone.issue_teacher_sign_in(_find_teacher() or abort(403))
    return show_classes(tool.urls.build_class_url(f"sign-in/{token}"))


@blueprint.post("/sign-out", endpoint="sign_out")
def handle_sign_out() -> ResponseReturnValue:
    classroom.standalone.sign_out(_get_identities())
    response = make_response(redirect(url_for(".home"), 303))
    cookies.set_cookie(response, cookies.BROWSER_COOKIE, "", max_age_seconds=0)
    return cookies.set_first_party_cookie(response, cookies.CLASSES_COOKIE, "", max_age_seconds=0)


@blueprint.route("/join/<token>", methods=["GET", "POST"], endpoint="join")
def handle_join(token: str) -> ResponseReturnValue:
    course = classroom.standalone.get_course_to_join(token)
    if member := _get_members_by_course().get(course.id):
        return entry.open_course(member)
    if request.method == "GET":
        bot_username = tool.telegram_bots.get_latest_username()
        return render_template("lti/join.html", course=course, token=token, bot_username=bot_username)
    member, browser_token = classroom.standalone.join_in_browser(token, request.form["name"])
    return _add_token(entry.open_course(member), browser_token)
