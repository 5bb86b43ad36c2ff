"""The teacher's course-wide pages: the students, one student's report, the term report and the group filter."""

import re
import time

import segno
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom import Assignment, ClassroomError
from saywell.classroom.grading_rules import sum_phone_counts
from saywell.classroom.standalone import SIGN_IN_LIFETIME_DAYS
from saywell.classroom.term_reports import (
    TermRow,
    build_student_report,
    build_term_rows,
    compute_mean_grades,
    list_weak_phones,
)
from saywell_adapters.lti.views import access
from saywell_adapters.lti.views.access import classroom, tool, viewer
from saywell_adapters.web.practice import ID_CONVERTER

blueprint = Blueprint("term", __name__)
blueprint.before_request(access.require_teacher)

_STUDENT_RULE = f"/students/<{ID_CONVERTER}:member_id>"


def _build_rows() -> tuple[list[Assignment], list[TermRow]]:
    classroom.tasks.grade_finished_lessons()
    assignments = classroom.assignments.list_for_course(viewer.course.id)
    students = classroom.courses.list_students(viewer.course.id, viewer.member.selected_groups)
    return assignments, build_term_rows(classroom, assignments, students)


def _build_invitation() -> dict[str, str] | None:
    if not viewer.course.is_standalone:
        return None
    token = classroom.standalone.get_or_create_join_token(viewer.course)
    url = tool.urls.build_class_url(f"join/{token}")
    invitation = {"url": url, "qr_code_uri": segno.make(url).svg_data_uri(scale=5, light="#fff")}
    if bot_username := tool.telegram_bots.get_latest_username():
        invitation["telegram_url"] = f"https://t.me/{bot_username}?start={token}"
    return invitation


@blueprint.get("/students", endpoint="students")
def show_students() -> ResponseReturnValue:
    assignments, rows = _build_rows()
    return render_template(
        "lti/students.html", assignments=assignments, rows=rows, invitation=_build_invitation()
    )


@blueprint.get("/report", endpoint="report")
def show_term_report() -> ResponseReturnValue:
    assignments, rows = _build_rows()
    return render_template(
        "lti/term_report.html",
        assignments=assignments,
        rows=rows,
        mean_grades=compute_mean_grades(rows),
        weak_phones=list_weak_phones(sum_phone_counts(row.phone_counts for row in rows)),
        now=time.time(),
    )


@blueprint.post("/students", endpoint="act_on_course")
def handle_course_action() -> ResponseReturnValue:
    match request.form["action"]:
        case "rename_group":
            classroom.courses.rename_group(viewer.course.id, request.form["group"], request.form["name"])
        case "set_group":
            if not (member_ids := request.form.getlist("student", int)):
                raise ClassroomError("Tick the students first.")
            with classroom.store.transaction():
                for member_id in member_ids:
                    classroom.review.set_team(
                        access.get_student_or_404(member_id % 2**63), request.form["name"]
                    )
        case "replace_link" if viewer.course.is_standalone:
            classroom.standalone.replace_join_token(viewer.course)
        case _:
            abort(400)
    return redirect(url_for(".students"), 303)


@blueprint.post("/groups", endpoint="filter")
def set_group_filter() -> ResponseReturnValue:
    """Store the filter for all the teacher's pages, and return to the posted `page`."""
    if not re.fullmatch(r"/lti/[\w/]+\?[\w=&%.-]*", request.form["page"]):
        abort(400)
    classroom.courses.set_group_filter(viewer.member, request.form["group"])
    return redirect(request.form["page"], 303)


@blueprint.get(_STUDENT_RULE, endpoint="student")
def show_student(member_id: int, sign_in_url: str | None = None) -> ResponseReturnValue:
    assignments = classroom.assignments.list_for_course(viewer.course.id)
    return render_template(
        "lti/student_report.html",
        assignments=assignments,
        report=build_student_report(classroom, assignments, access.get_student_or_404(member_id)),
        sign_in_url=sign_in_url,
        sign_in_days=SIGN_IN_LIFETIME_DAYS,
    )


@blueprint.post(_STUDENT_RULE, endpoint="act_on_student")
def handle_student_action(member_id: int) -> ResponseReturnValue:
    member, is_standalone = access.get_student_or_404(member_id), viewer.course.is_standalone
    match request.form["action"]:
        case "save":
            if is_standalone:
                classroom.standalone.rename_student(member, request.form["name"])
            classroom.review.set_team(member, request.form["team"])
        case "remove" if is_standalone:
            classroom.standalone.remove_student(member)
            return redirect(url_for(".students"), 303)
        case "recover" if is_standalone:
            token = classroom.standalone.recover_student(member)
            return show_student(member_id, tool.urls.build_class_url(f"sign-in/{token}"))
        case _:
            abort(400)
    return redirect(url_for(".student", member_id=member_id), 303)
