"""The student's pages. Staff use the same pages for a trial of an assignment."""

import re
from collections.abc import Iterator
from typing import override
from urllib.parse import parse_qsl, urlsplit

import segno
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from saywell.classroom import AssignmentItem, AssignmentProgress, ClassroomError, ItemProgress
from saywell.classroom.chat_links import LINK_CODE_LIFETIME_MINUTES
from saywell.classroom.explanations import explain_adjustments, explain_grade
from saywell.classroom.progress import sort_by_urgency
from saywell.classroom.tasks import require_started
from saywell.classroom.term_reports import build_assignment_rows
from saywell.coach import Turn
from saywell.feedback.advice import build_advice
from saywell.rendering.audio_clips import transcode_recording
from saywell.store import Attempt
from saywell.text.script import Accent
from saywell_adapters.lti.views import access
from saywell_adapters.lti.views.access import classroom, tool, viewer
from saywell_adapters.web.practice import ID_CONVERTER, PracticeHost, make_mp3_response

blueprint = Blueprint("student", __name__)

_ITEM_KEY_HEX_DIGITS = 9


def _encode_item_id(assignment_id: int, item: AssignmentItem) -> int:
    """Pack the assignment id and a prefix of the item key into the integer id of the practice routes."""
    return int(f"{assignment_id:x}{item.key[:_ITEM_KEY_HEX_DIGITS]}", 16)


def _resolve_item_id(item_id: int) -> tuple[AssignmentProgress, ItemProgress]:
    progress = _get_viewer_progress(item_id // 16**_ITEM_KEY_HEX_DIGITS)
    if progress.refusal_reason == "not_open":
        raise ClassroomError.from_reason("not_open")
    for item_progress in progress.items:
        if _encode_item_id(progress.assignment.id, item_progress.item) == item_id:
            return progress, item_progress
    raise ClassroomError.from_reason("changed")


def _get_viewer_progress(assignment_id: int) -> AssignmentProgress:
    return classroom.get_progress(access.get_assignment_or_404(assignment_id), viewer.member)


class AssignmentPracticeHost(PracticeHost):
    """Applies the classroom's rules to the practice routes. An `item` is a value of `_encode_item_id`."""

    @override
    def get_learner_id(self) -> int:
        return viewer.member.learner

    @override
    def get_item_text(self, item: int) -> tuple[str, Accent]:
        progress, item_progress = _resolve_item_id(item)
        require_started(item_progress)
        return item_progress.item.text, progress.config.accent

    @override
    def get_model_audio(self, item: int, *, slow: bool) -> bytes | Iterator[bytes]:
        if not slow:
            _, item_progress = _resolve_item_id(item)
            if recording := classroom.assignments.read_model_recording(viewer.course.id, item_progress.item):
                return transcode_recording(recording, format="mp3")
        return super().get_model_audio(item, slow=slow)

    @override
    def submit_attempt(self, item: int, audio: bytes, key: str | None) -> Attempt:
        progress, item_progress = _resolve_item_id(item)
        return classroom.submissions.submit_recording(
            viewer.member, progress.assignment.id, item_progress.item.key, audio, key=key
        )

    @override
    def can_view_attempt(self, attempt: Attempt) -> bool:
        return super().can_view_attempt(attempt) or bool(access.get_submission_or_404(attempt.id))

    @override
    def get_turn(self, attempt: Attempt) -> Turn | None:
        turn, submission = super().get_turn(attempt), classroom.grading.get_submission(attempt.id)
        if not (turn and submission and submission.overturned):
            return turn
        assessment = classroom.grading.get_assessment(submission) or turn.assessment
        return turn.model_copy(update={"assessment": assessment, "advice": build_advice(assessment)})

    @override
    def render_footer(self, turn: Turn) -> str:
        submission = classroom.grading.get_submission(turn.attempt.id)
        if not submission or turn.attempt.learner != self.get_learner_id():
            return ""
        progress = _get_viewer_progress(classroom.grading.get_work(submission.work).assignment)
        return render_template(
            "lti/_result_footer.html",
            progress=progress,
            item_progress=progress.find_item(submission.item),
            submission=submission,
            adjustments=explain_adjustments(progress, submission),
        )


def _get_chat_status() -> dict[str, bool]:
    is_linked = classroom.chat_links.find_chat_learner(viewer.member) is not None
    is_available = not viewer.is_staff and (is_linked or bool(tool.telegram_bots.get_latest_username()))
    return {"is_linked": is_linked, "is_available": is_available}


@blueprint.get("/course", endpoint="home")
def show_home() -> ResponseReturnValue:
    classroom.tasks.grade_finished_lessons()
    if viewer.is_staff:
        assignments = classroom.assignments.list_for_course(viewer.course.id)
        rows = (
            build_assignment_rows(classroom, assignments, viewer.member) if viewer.role == "teacher" else {}
        )
        return render_template("lti/staff_home.html", assignments=assignments, rows=rows)
    all_progress = sort_by_urgency(classroom.list_progress(viewer.member))
    return render_template("lti/student_home.html", all_progress=all_progress, chat_status=_get_chat_status())


@blueprint.get(f"/assignments/<{ID_CONVERTER}:assignment_id>/read", endpoint="read")
def show_assignment(assignment_id: int) -> ResponseReturnValue:
    classroom.tasks.grade_finished_lessons()
    progress = _get_viewer_progress(assignment_id)
    if progress.refusal_reason == "not_open":
        return render_template("lti/not_open.html", progress=progress)
    if not (item_progress := progress.find_item(request.args.get("text", ""))):
        # The URL must name the item. Otherwise it would show the next item as soon as this one is submitted.
        item_key = (progress.next_item or progress.items[0]).item.key
        return redirect(url_for(".read", assignment_id=assignment_id, text=item_key))
    attempt_ids = [submission.attempt for submission, _ in item_progress.submissions]
    requested_id = request.args.get("attempt", type=int)
    return render_template(
        "lti/assignment.html",
        progress=progress,
        item_progress=item_progress,
        item_id=_encode_item_id(assignment_id, item_progress.item),
        attempt_id=requested_id if requested_id in attempt_ids else max(attempt_ids, default=None),
        chat_status=_get_chat_status(),
        explanation=explain_grade(
            classroom.grading, progress, is_visible=viewer.is_staff or progress.delivery_state != "held"
        ),
        format_choice_result=classroom.tasks.format_choice_result,
    )


@blueprint.get(f"/items/<{ID_CONVERTER}:item_id>/cue.mp3", endpoint="cue")
def get_cue_audio(item_id: int) -> ResponseReturnValue:
    progress, item_progress = _resolve_item_id(item_id)
    if not item_progress.cue_texts:
        abort(404)
    return make_mp3_response(classroom.tasks.get_cue_audio(progress, item_progress, format="mp3"))


@blueprint.post(f"/items/<{ID_CONVERTER}:item_id>/choice", endpoint="choose")
def answer_choice(item_id: int) -> ResponseReturnValue:
    progress, item_progress = _resolve_item_id(item_id)
    classroom.tasks.answer_choice(progress, item_progress, request.form.get("choice", -1, int))
    return redirect(url_for(".read", assignment_id=progress.assignment.id, text=item_progress.item.key), 303)


@blueprint.post(f"/items/<{ID_CONVERTER}:item_id>/start", endpoint="start")
def start_preparation(item_id: int) -> ResponseReturnValue:
    progress, item_progress = _resolve_item_id(item_id)
    classroom.tasks.start_preparation(progress, item_progress)
    return redirect(url_for(".read", assignment_id=progress.assignment.id, text=item_progress.item.key), 303)


@blueprint.post(f"/items/<{ID_CONVERTER}:item_id>/lesson", endpoint="lesson")
def issue_lesson_url(item_id: int) -> ResponseReturnValue:
    """Like `issue_practice_url`, for the lesson of an item."""
    progress, item_progress = _resolve_item_id(item_id)
    classroom.tasks.start_lesson(progress, item_progress)
    return issue_practice_url(item_progress.item.topic)


@blueprint.post(f"/attempts/<{ID_CONVERTER}:attempt_id>/ask", endpoint="ask")
def request_review(attempt_id: int) -> ResponseReturnValue:
    submission, work = access.get_submission_or_404(attempt_id)
    classroom.submissions.request_review(viewer.member, attempt_id)
    url = url_for(".read", assignment_id=work.assignment, text=submission.item, attempt=attempt_id)
    return redirect(url, 303)


@blueprint.post(f"/assignments/<{ID_CONVERTER}:assignment_id>/restart", endpoint="restart")
def restart_trial(assignment_id: int) -> ResponseReturnValue:
    access.require_staff()
    classroom.review.delete_trial(_get_viewer_progress(assignment_id).work)
    return redirect(url_for(".read", assignment_id=assignment_id), 303)


@blueprint.post("/tab", endpoint="new_tab")
def issue_tab_ticket() -> ResponseReturnValue:
    """Return a single-use URL that opens the posted `page` outside the frame."""
    page_url = urlsplit(request.form["page"])
    if not re.fullmatch(r"/lti/[\w/]+", page_url.path):
        abort(400)
    query = {name: value for name, value in parse_qsl(page_url.query) if name != "t"}
    ticket = tool.tickets.issue_ticket(
        "tab", session=viewer.session.model_dump(), path=page_url.path, query=query
    )
    return {"url": url_for("lti_entry.new_tab", ticket=ticket)}


@blueprint.post("/practice", endpoint="practise")
def issue_practice_url(topic: str | None = None) -> ResponseReturnValue:
    """Return a single-use URL that signs the viewer in to the practice pages, which cannot be framed.

    It is not a redirect, because a new tab does not send the frame's partitioned cookie.
    """
    token = tool.coach.access.issue_launch_token(viewer.member.learner)
    return {"url": url_for("pages.launch", token=token, topic=topic)}


@blueprint.post("/chat")
def link_chat() -> ResponseReturnValue:
    if viewer.is_staff or not (bot_username := tool.telegram_bots.get_latest_username()):
        abort(404)
    link_url = f"https://t.me/{bot_username}?start={classroom.chat_links.issue_code(viewer.member)}"
    return render_template(
        "lti/chat_link.html",
        link_url=link_url,
        qr_code_uri=segno.make(link_url).svg_data_uri(scale=6, light="#fff"),
        lifetime_minutes=LINK_CODE_LIFETIME_MINUTES,
        return_url=_build_return_url(),
    )


@blueprint.post("/chat/unlink")
def unlink_chat() -> ResponseReturnValue:
    classroom.chat_links.unlink_member(viewer.member)
    return redirect(_build_return_url(), 303)


def _build_return_url() -> str:
    assignment_id = request.args.get("assignment", type=int)
    return url_for(".read", assignment_id=assignment_id) if assignment_id else url_for(".home")
