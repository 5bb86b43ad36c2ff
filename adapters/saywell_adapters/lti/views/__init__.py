"""The tool's routes. Those of `entry` and `classes` are public; all others require `access.authenticate_request`.

Endpoint names are set explicitly and kept stable, because they are labels of the HTTP metrics.
"""

from flask import Blueprint, Flask, current_app
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Conflict

from saywell.classroom import ClassroomError
from saywell.classroom.courses import list_time_zones
from saywell.classroom.errors import EditConflictError
from saywell.classroom.explanations import format_number
from saywell.classroom.grading_rules import round_to_int
from saywell.classroom.schedules import (
    format_local_time,
    list_current_dates,
    list_date_messages,
    resolve_schedule,
)
from saywell.store.tokens import hash_token
from saywell_adapters.lti.tool import LtiTool
from saywell_adapters.lti.views import (
    access,
    classes,
    editor,
    entry,
    insight,
    library,
    marking,
    student,
    term,
)
from saywell_adapters.web.practice import create_practice_blueprint


def register_blueprints(app: Flask, tool: LtiTool) -> None:
    app.extensions["saywell.lti"] = tool
    app.add_template_filter(_format_number, "number")
    app.add_template_filter(round_to_int)
    app.add_template_filter(hash_token, "digest")
    app.add_template_filter(format_local_time, "local_time")
    for function in (list_current_dates, list_date_messages, list_time_zones, resolve_schedule):
        app.add_template_global(function)
    app.add_template_global(tool.classroom.courses.list_groups)
    app.add_template_global(tool.classroom.courses.count_ungrouped_students)
    app.add_template_global(classes.find_classes_url)
    authenticated = Blueprint("lti", __name__)
    authenticated.before_request(access.authenticate_request)
    authenticated.url_defaults(access.add_session_token)
    authenticated.register_error_handler(ClassroomError, _handle_classroom_error)
    authenticated.register_error_handler(EditConflictError, _handle_edit_conflict)
    practice = create_practice_blueprint("practice", student.AssignmentPracticeHost(tool.coach))
    for blueprint in (
        editor.blueprint,
        insight.blueprint,
        library.blueprint,
        marking.blueprint,
        student.blueprint,
        term.blueprint,
        practice,
    ):
        authenticated.register_blueprint(blueprint)
    app.register_blueprint(entry.blueprint, url_prefix="/lti")
    app.register_blueprint(classes.blueprint, url_prefix="/classes")
    app.register_blueprint(authenticated, url_prefix="/lti")


def _format_number(value: float | None) -> str:
    """Format `value` with at most one decimal, or as a dash if it is None."""
    return "–" if value is None else format_number(value)


def _handle_classroom_error(error: ClassroomError) -> ResponseReturnValue:
    return current_app.handle_http_exception(Conflict(str(error)))


def _handle_edit_conflict(error: EditConflictError) -> ResponseReturnValue:
    """`lti.js` writes `fields` into the form, so that saving again replaces the reported values."""
    return {
        "error": str(error),
        "fields": {f"base_{name}": value for name, value in error.current_values.items()},
    }, 409
