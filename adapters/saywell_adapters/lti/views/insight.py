"""Course analytics, the grade export and course data deletion."""

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom import Assignment
from saywell.classroom.analytics import CourseAnalytics
from saywell.classroom.reports import export_grades_csv
from saywell.classroom.suggestions import build_remedial_config
from saywell_adapters.lti.views import access
from saywell_adapters.lti.views.access import classroom, viewer

blueprint = Blueprint("insight", __name__)
blueprint.before_request(access.require_teacher)


def _get_query_assignment(parameter: str) -> Assignment | None:
    assignment_id = access.parse_id(request.args, parameter)
    return access.get_assignment_or_404(assignment_id) if assignment_id else None


def _build_analytics(assignments: list[Assignment]) -> CourseAnalytics:
    """Cover the query's assignment or, if it has none, all of `assignments`."""
    assignment = _get_query_assignment("assignment")
    return CourseAnalytics(
        classroom,
        viewer.course.id,
        [assignment] if assignment else assignments,
        viewer.member.selected_groups,
    )


@blueprint.get("/insight", endpoint="report")
def show_analytics() -> ResponseReturnValue:
    assignments = classroom.assignments.list_for_course(viewer.course.id)
    assignment, analytics = _get_query_assignment("assignment"), _build_analytics(assignments)
    compared_assignments, compared_teams = None, None
    if len(assignments) > 1:
        latest_graded = next(filter(analytics.has_grades, reversed(assignments[1:])), assignments[-1])
        compared_assignments = (
            _get_query_assignment("before") or assignments[0],
            _get_query_assignment("after") or latest_graded,
        )
    if len(teams := analytics.teams) > 1:
        compared_teams = request.args.get("one", teams[0]), request.args.get("other", teams[1])
    return render_template(
        "lti/insight.html",
        analytics=analytics,
        assignments=assignments,
        assignment=assignment,
        compared_assignments=compared_assignments,
        compared_teams=compared_teams,
    )


@blueprint.post("/insight/assignment", endpoint="remedy")
def create_remedial_assignment() -> ResponseReturnValue:
    """Only a platform can add an activity to its course, so there the assignment goes to the library."""
    analytics = _build_analytics(classroom.assignments.list_for_course(viewer.course.id))
    config = build_remedial_config(analytics.find_substitutions())
    if viewer.course.is_standalone:
        assignment = classroom.standalone.create_assignment(viewer.course, config)
        return redirect(url_for("lti.editor.edit", assignment_id=assignment.id, created=1), 303)
    classroom.library.save_entry(viewer.member, config)
    return redirect(url_for("lti.library.entries", created=1), 303)


@blueprint.get("/marks.csv", endpoint="export")
def export_grades() -> ResponseReturnValue:
    assignment = _get_query_assignment("assignment")
    assignments = [assignment] if assignment else classroom.assignments.list_for_course(viewer.course.id)
    headers = {"Content-Disposition": "attachment; filename=marks.csv"}
    return Response(
        export_grades_csv(classroom, assignments, viewer.member.selected_groups),
        mimetype="text/csv",
        headers=headers,
    )


@blueprint.post("/course/delete", endpoint="delete")
def delete_course_data() -> ResponseReturnValue:
    if not request.form.get("sure"):
        abort(400)
    if viewer.course.is_standalone:
        classroom.standalone.delete_course(viewer.course)
        return redirect(url_for("classes.home"), 303)
    classroom.courses.delete_course_data(viewer.course.id)
    message = "This course's recordings, results and names have been deleted from Saywell."
    return render_template("notice.html", message=message)
