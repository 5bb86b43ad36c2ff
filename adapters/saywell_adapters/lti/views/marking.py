"""The class page, and the teacher's actions on an assignment, a student and a submission."""

import time
from collections import Counter, defaultdict

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom import Assignment, Work
from saywell.classroom.explanations import explain_adjustments, explain_grade, explain_preparation
from saywell.classroom.grading_rules import is_low_confidence
from saywell.classroom.pronunciation_overrides import get_heard_phones
from saywell.classroom.reports import ClassListRow, build_class_list, find_next_to_review
from saywell.classroom.review import Review, parse_grade
from saywell.classroom.schedules import parse_local_time
from saywell.feedback.corrections import find_faults
from saywell.i18n.messages import Message
from saywell.results import Assessment
from saywell_adapters.lti import sync
from saywell_adapters.lti.services import ServiceError
from saywell_adapters.lti.views import access
from saywell_adapters.lti.views.access import classroom, tool, viewer
from saywell_adapters.web.practice import ID_CONVERTER

blueprint = Blueprint("marking", __name__)
blueprint.before_request(access.require_teacher)

_ASSIGNMENT_RULE = f"/assignments/<{ID_CONVERTER}:assignment_id>"
_ROSTER_MAX_AGE_SECONDS = 300


@blueprint.get(f"{_ASSIGNMENT_RULE}/class", endpoint="screen")
def show_class(assignment_id: int) -> ResponseReturnValue:
    assignment = access.get_assignment_or_404(assignment_id)
    if assignment.source_candidates:
        return redirect(url_for("lti.editor.source", assignment_id=assignment.id))
    classroom.tasks.grade_finished_lessons()
    rows = _build_rows(assignment)
    grades = [row.grade for row in rows if row.grade is not None]
    student_id = access.parse_id(request.args, "student")
    progress = (
        classroom.get_progress(assignment, access.get_student_or_404(student_id)) if student_id else None
    )
    return render_template(
        "lti/class.html",
        assignment=assignment,
        rows=rows,
        next_student=find_next_to_review(rows),
        mean_grade=sum(grades) / len(grades) if grades else None,
        state_counts=Counter(row.delivery_state for row in rows),
        can_read_scores=sync.can_read_scores(assignment),
        has_gradebook_error="gradebook_error" in request.args,
        progress=progress,
        explanation=progress and explain_grade(classroom.grading, progress, is_visible=True),
        explain_adjustments=explain_adjustments,
        explain_preparation=explain_preparation,
        format_choice_result=classroom.tasks.format_choice_result,
        expanded_attempt_id=request.args.get("attempt", type=int),
        get_attempt=classroom.store.attempts.get,
        get_assessment=classroom.grading.get_assessment,
        describe_word_errors=_describe_word_errors,
        is_low_confidence=is_low_confidence,
        get_heard_phones=get_heard_phones,
    )


def _build_rows(assignment: Assignment) -> list[ClassListRow]:
    return build_class_list(classroom, assignment, viewer.member.selected_groups)


def _list_selected_work(assignment: Assignment) -> list[Work]:
    """Return the work that a class action applies to: that of the groups on the teacher's page."""
    if not viewer.member.selected_groups:
        return classroom.grading.list_work(assignment.id)
    return [row.work for row in _build_rows(assignment) if row.work]


def _describe_word_errors(assessment: Assessment) -> dict[int | None, list[Message]]:
    """Map each word index to the distinct error messages that the student is shown for it."""
    messages_by_word: dict[int | None, list[Message]] = defaultdict(list)
    for fault in find_faults(assessment, min_confidence=0):
        word_messages = messages_by_word[fault.correction.word]
        if fault.correction.problem not in word_messages:
            word_messages.append(fault.correction.problem)
    return messages_by_word


@blueprint.post(_ASSIGNMENT_RULE, endpoint="act_on_class")
def handle_class_action(assignment_id: int) -> ResponseReturnValue:
    assignment = access.get_assignment_or_404(assignment_id)
    match request.form["action"]:
        case "roster" | "sync" as action if viewer.platform:
            # The page posts "sync" after it has loaded, so that a slow platform does not delay it.
            roster_age_seconds = abs(time.time() - (viewer.course.roster_synced or 0))
            if action == "roster" or roster_age_seconds > _ROSTER_MAX_AGE_SECONDS:
                sync.sync_roster(tool, viewer.platform, viewer.course)
                sync.sync_groups(tool, viewer.platform, viewer.course, assignment)
            try:
                sync.sync_scores(tool, viewer.platform, assignment)
            except ServiceError:
                student_id = request.args.get("student", type=int)
                return redirect(
                    url_for(".screen", assignment_id=assignment.id, student=student_id, gradebook_error=1),
                    303,
                )
        case "release":
            classroom.review.release_grades(_list_selected_work(assignment))
        case "remove_minimums":
            classroom.review.remove_minimum_grades(_list_selected_work(assignment))
        case "resend":
            classroom.outbox.retry_failed_grades(assignment.id)
        case "close" | "reopen" as action:
            classroom.assignments.update(assignment.id, closed=action == "close")
        case "delete" if viewer.course.is_standalone and request.form.get("sure"):
            classroom.assignments.delete_assignment(assignment.id)
            return redirect(url_for("lti.student.home"), 303)
        case _:
            abort(400)
    return _redirect_to_class(assignment.id, request.args.get("student", type=int))


@blueprint.post(f"{_ASSIGNMENT_RULE}/students/<{ID_CONVERTER}:member_id>", endpoint="act_on_student")
def handle_student_action(assignment_id: int, member_id: int) -> ResponseReturnValue:
    assignment = access.get_assignment_or_404(assignment_id)
    member = access.get_student_or_404(member_id)
    work = classroom.grading.get_or_create_work(assignment, member.id)
    form = request.form
    match form["action"]:
        case "save" | "next" as action:
            base = Review(parse_grade(form.get("base_mark", "")), form.get("base_comment", ""))
            classroom.review.save_review(
                work,
                override=parse_grade(form.get("mark", "")),
                comment=form.get("comment", ""),
                last_seen_attempt_id=access.parse_id(form, "seen"),
                base=base,
            )
            if action == "next":
                rows = _build_rows(assignment)
                next_student = find_next_to_review(rows, exclude_member_id=member.id)
                return _redirect_to_class(assignment.id, next_student.id if next_student else None)
        case "attempt":
            classroom.review.grant_attempts(
                work, min(access.parse_id(form, "total"), work.extra_attempts + 1)
            )
        case "extension":
            classroom.review.grant_extension(work, parse_local_time(form["due"], viewer.course.time_zone))
        case "remove_minimum":
            classroom.review.remove_minimum_grades([work])
        case "adopt":
            classroom.gradebook.adopt_score(work.id)
        case "overwrite":
            classroom.outbox.overwrite_gradebook(work.id)
        case "exempt" | "unexempt" as action:
            classroom.review.set_fluency_exemption(member, action == "exempt")
        case "team":
            classroom.review.set_team(member, form["team"])
        case "resend":
            classroom.outbox.resend_grade(work.id)
        case "delete" if form.get("sure"):
            classroom.courses.delete_member(member)
            return _redirect_to_class(assignment.id)
        case _:
            abort(400)
    return _redirect_to_class(assignment.id, member.id)


@blueprint.post(f"/attempts/<{ID_CONVERTER}:attempt_id>/ruling", endpoint="act_on_recording")
def handle_submission_action(attempt_id: int) -> ResponseReturnValue:
    submission, work = access.get_submission_or_404(attempt_id)
    match request.form["action"].split():
        case ["overturn", word_index] if _is_word_index(word_index):
            classroom.grading.overturn_word(attempt_id, int(word_index))
        case ["restore", word_index] if _is_word_index(word_index):
            classroom.acceptance.undo_overturn(submission, int(word_index))
        case ["accept", word_index] if _is_word_index(word_index):
            classroom.acceptance.accept_pronunciation(submission, int(word_index))
        case ["count"]:
            classroom.review.restore_submission(submission)
        case ["discard"]:
            classroom.review.discard_submission(submission)
        case ["give"]:
            grade, base_grade = (parse_grade(request.form.get(name, "")) for name in ("mark", "base_mark"))
            classroom.review.edit_manual_grade(attempt_id, grade, base_grade=base_grade)
        case _:
            abort(400)
    return _redirect_to_class(work.assignment, work.member, attempt_id)


def _is_word_index(text: str) -> bool:
    return text.isdecimal() and len(text) < 6


def _redirect_to_class(
    assignment_id: int, student_id: int | None = None, attempt_id: int | None = None
) -> ResponseReturnValue:
    return redirect(
        url_for(".screen", assignment_id=assignment_id, student=student_id, attempt=attempt_id), 303
    )
