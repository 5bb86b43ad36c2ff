"""Handlers for the assignments of linked courses. All grading and access rules are in `saywell.classroom`.

An `item_id` has the form `ASSIGNMENT_ID:ITEM_KEY`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from saywell.classroom import AssignmentProgress, ClassroomError, ItemProgress, Submission
from saywell.classroom.analytics import rank_phone_counts
from saywell.classroom.chat_links import LINK_CODE_PREFIX
from saywell.classroom.explanations import explain_adjustments, explain_grade, format_number
from saywell.classroom.progress import sort_by_urgency
from saywell.classroom.reminders import is_due_soon
from saywell.classroom.schedules import format_local_time, list_date_messages
from saywell.classroom.standalone import JOIN_TOKEN_PREFIX
from saywell.classroom.tasks import require_started
from saywell.coach.wording import format_topic
from saywell.i18n.messages import Message, format_message, format_text
from saywell.rendering.audio_clips import transcode_recording
from saywell.store import Attempt
from saywell.store.telegram import ReadingTarget
from saywell.text.overrides import strip_overrides
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import practice, preferences
from saywell_adapters.telegram.replies import (
    Button,
    Reply,
    RequestError,
    arrange_buttons,
    build_button,
    build_labelled_button,
    build_literal,
    build_notice,
    translate,
)

#: Telegram allows 100 buttons per message. These limits keep the lists readable.
_MAX_LISTED_ASSIGNMENTS, _MAX_LISTED_ITEMS = 20, 96


class SubmissionSummary(NamedTuple):
    assignment_id: int
    item_id: str
    #: The submission's status, the remaining attempts, and the assignment's progress and grade.
    lines: list[Message]


def get_course_title(chat: ChatContext, course_id: int) -> str:
    return chat.classroom.courses.get(course_id).title or translate("course.untitled").plain


def link_chat(chat: ChatContext, payload: str, sender_name: str = "") -> Iterator[Reply]:
    """Handle `/start PAYLOAD`, where the payload may be a link code or a standalone course's join token."""
    if payload.startswith(LINK_CODE_PREFIX):
        member = chat.classroom.chat_links.redeem_code(payload, chat.learner.id)
    elif payload.startswith(JOIN_TOKEN_PREFIX):
        member = chat.classroom.standalone.join_in_chat(payload, chat.learner.id, sender_name)
    else:
        yield from preferences.show_welcome(chat)
        return
    heading = translate(
        "course.linked", course=get_course_title(chat, member.course), name=member.display_name
    )
    yield Reply([heading, preferences.build_operator_notice(chat)])
    yield from show_assignments(chat)


def show_assignments(chat: ChatContext) -> Iterator[Reply]:
    learner = chat.find_learner()
    if not learner or not (members := chat.classroom.chat_links.list_members(learner.id)):
        raise RequestError("course.not_linked")
    listed = sort_by_urgency(chat.classroom.list_chat_progress(learner.id))[:_MAX_LISTED_ASSIGNMENTS]
    courses = {member.course: chat.classroom.courses.get(member.course) for member in members}
    lines: list[Message | None] = [translate("course.choose" if listed else "course.none")]
    if not listed and all(course.is_standalone for course in courses.values()):
        lines = [format_message("classroom.page.none_set")]
    buttons = []
    for progress in listed:
        lines += [None, _format_completion(progress)]
        if progress.grade is not None:
            lines.append(
                translate("course.mark", mark=f"{progress.grade:g}", note=progress.partial_grade_message)
            )
        lines += map(build_literal, progress.list_overview_notes(courses[progress.member.course].time_zone))
        buttons.append(build_labelled_button(progress.assignment.title, "task", progress.assignment.id))
    buttons.append(_build_reminder_button(is_enabled=all(member.wants_reminders for member in members)))
    lines += [None, format_message("classroom.page.practice_privacy")]
    chat.classroom.chat_links.share_practice(learner.id)
    yield Reply(lines, arrange_buttons([*buttons, build_button("unlink", "unlink")], 1))


def open_assignment(chat: ChatContext, assignment_id: int) -> Iterator[Reply]:
    """Present the first unread item or, if there is none, the grade and the items that can be retried."""
    progress = chat.classroom.get_chat_progress(chat.learner.id, assignment_id)
    if progress.next_item and not progress.refusal_reason:
        yield from _present_item(chat, progress, progress.next_item)
    else:
        yield from show_items(chat, assignment_id)


def show_items(chat: ChatContext, assignment_id: int) -> Iterator[Reply]:
    progress = chat.classroom.get_chat_progress(chat.learner.id, assignment_id)
    lines: list[Message | None] = [
        _format_completion(progress),
        _format_grade(progress),
        *_format_dates(chat, progress),
    ]
    if progress.work.comment:
        lines.append(translate("course.comment", comment=progress.work.comment))
    open_items = [entry for entry in progress.items if entry.attempts_left and not progress.refusal_reason][
        :_MAX_LISTED_ITEMS
    ]
    buttons = [
        build_labelled_button(
            _format_item_label(entry),
            "item",
            assignment_id,
            entry.item.key,
        )
        for entry in open_items
    ]
    if progress.refusal_reason:
        lines += [None, format_message(f"classroom.refused.{progress.refusal_reason}")]
    else:
        lines += [None, translate("course.pick" if buttons else "course.spent")]
    if progress.work.grade is not None:
        buttons.append(build_labelled_button(format_text("classroom.why.title"), "task_why", assignment_id))
    ranked_counts = rank_phone_counts(progress.work.grade_summary.sounds)
    if phone := next((phone for phone, (_, error_count) in ranked_counts.items() if error_count), None):
        label = format_text("classroom.bot.lesson", sound=format_topic(phone))
        buttons.append(build_labelled_button(label, "sound", phone))
    yield Reply(lines, arrange_buttons([*buttons, build_button("assignments", "tasks")], 1))


def open_item(chat: ChatContext, assignment_id: int, item_key: str) -> Iterator[Reply]:
    yield from _present_item(chat, *_resolve_item(chat, _build_item_id(assignment_id, item_key)))


def explain_assignment_grade(chat: ChatContext, assignment_id: int) -> Iterator[Reply]:
    progress = chat.classroom.get_chat_progress(chat.learner.id, assignment_id)
    explanation = explain_grade(
        chat.classroom.grading, progress, is_visible=progress.delivery_state != "held"
    )
    lines: list[Message | None] = [_format_completion(progress), *explanation.lines]
    for entry, item_lines in explanation.items:
        heading = format_text("classroom.why.part", number=entry.number, mark=format_number(entry.grade or 0))
        lines += [None, build_literal(heading, emphasis=True), *item_lines]
    yield Reply(lines, [[build_button("texts", "texts", assignment_id)]])


def answer_choice(chat: ChatContext, assignment_id: int, item_key: str, choice_index: int) -> Iterator[Reply]:
    item_id = _build_item_id(assignment_id, item_key)
    chat.classroom.tasks.answer_choice(*_resolve_item(chat, item_id), choice_index)
    yield Reply([chat.classroom.tasks.format_choice_result(*_resolve_item(chat, item_id))])
    yield from open_assignment(chat, assignment_id)


def start_preparation(chat: ChatContext, assignment_id: int, item_key: str) -> Iterator[Reply]:
    chat.classroom.tasks.start_preparation(*_resolve_item(chat, _build_item_id(assignment_id, item_key)))
    yield from open_item(chat, assignment_id, item_key)


def start_lesson(chat: ChatContext, assignment_id: int, item_key: str) -> Iterator[Reply]:
    progress, item_progress = _resolve_item(chat, _build_item_id(assignment_id, item_key))
    chat.classroom.tasks.start_lesson(progress, item_progress)
    yield from practice.present_exercise(
        chat, chat.coach.start_practice(chat.learner.id, item_progress.item.topic)
    )


def set_due_reminders(chat: ChatContext, is_enabled: int) -> Iterator[Reply]:
    if not (members := chat.classroom.chat_links.list_members(chat.learner.id)):
        raise RequestError("course.not_linked")
    for member in members:
        chat.classroom.reminders.set_reminders(member, bool(is_enabled))
    notice = format_message(f"classroom.bot.reminders_{'on' if is_enabled else 'off'}")
    yield Reply([notice], [[_build_reminder_button(is_enabled=bool(is_enabled))]])


def send_due_reminder(chat: ChatContext, work_id: int) -> Iterator[Reply]:
    """Yield nothing if the work has since been finished, or the chat has been unlinked."""
    learner = chat.find_learner()
    for member in chat.classroom.chat_links.list_members(learner.id) if learner else ():
        for progress in chat.classroom.list_progress(member) if member.wants_reminders else ():
            assignment, time_zone = progress.assignment, chat.classroom.courses.get(member.course).time_zone
            if progress.work.id == work_id and is_due_soon(assignment, progress.work):
                due = format_local_time(progress.schedule.due or 0, time_zone)
                buttons = [
                    build_labelled_button(assignment.title, "task", assignment.id),
                    _build_reminder_button(is_enabled=True),
                ]
                notice = format_message("classroom.bot.reminder", title=assignment.title, time=due)
                yield Reply([notice], arrange_buttons(buttons, 1))


def _build_reminder_button(*, is_enabled: bool) -> Button:
    label = format_text("classroom.bot.stop_reminding" if is_enabled else "classroom.bot.remind")
    return build_labelled_button(label, "task_reminders", int(not is_enabled))


def play_item_slowly(chat: ChatContext, assignment_id: int, item_key: str) -> Iterator[Reply]:
    item_id = _build_item_id(assignment_id, item_key)
    progress, item_progress = _resolve_item(chat, item_id)
    require_started(item_progress)
    yield practice.build_model_reply(
        chat, item_progress.item.text, progress.config.accent, ReadingTarget(item_id=item_id), slow=True
    )


def is_item_text(chat: ChatContext, item_id: str | None, text: str) -> bool:
    """Return whether `item_id` is an existing item with the words of `text`."""
    try:
        return item_id is not None and _resolve_item(chat, item_id, allow_expired=True)[
            1
        ].item.has_same_words(text)
    except ClassroomError, RequestError:
        return False


def submit_item_recording(
    chat: ChatContext, item_id: str, audio: bytes, idempotency_key: str, *, forwarded: bool
) -> tuple[Attempt, Message | None]:
    """Return the attempt and None or, if the classroom rejects it, a practice attempt and the reason."""
    progress, item_progress = _resolve_item(chat, item_id, allow_expired=True)
    item = item_progress.item
    if not item_progress.kind.is_recorded:
        raise ClassroomError(format_text("classroom.bot.not_recorded"))
    try:
        attempt = chat.classroom.submissions.submit_recording(
            progress.member, progress.assignment.id, item.key, audio, key=idempotency_key, forwarded=forwarded
        )
    except ClassroomError as error:
        attempt = chat.coach.submit_attempt(
            chat.learner.id,
            audio,
            text=item.text,
            mode="free" if item_progress.kind.response == "speech" else "read",
            key=idempotency_key,
            accent=progress.config.accent,
        )
        return attempt, translate("course.only_practice", reason=str(error))
    return attempt, None


def summarize_submission(chat: ChatContext, attempt: Attempt) -> SubmissionSummary | None:
    """Return None for a practice attempt, and for a submission that this chat may not access."""
    if not (match := _find_submission(chat, attempt)):
        return None
    progress, submission = match
    lines = [build_literal(submission.status_message)] if submission.status_message else []
    lines += explain_adjustments(progress, submission)
    if item_progress := progress.find_item(submission.item):
        lines.append(translate("course.attempts_left", count=item_progress.attempts_left))
    lines += [_format_completion(progress), _format_grade(progress)]
    assignment_id = progress.assignment.id
    return SubmissionSummary(assignment_id, _build_item_id(assignment_id, submission.item), lines)


def request_review(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    attempt = chat.store.attempts.get(attempt_id)
    if not attempt or not (match := _find_submission(chat, attempt)):
        raise RequestError("gone")
    progress, _ = match
    chat.classroom.submissions.request_review(progress.member, attempt_id)
    yield build_notice("course.asked")


def confirm_unlink(chat: ChatContext) -> Iterator[Reply]:
    buttons = build_button("unlink_yes", "unlinked"), build_button("assignments", "tasks")
    yield build_notice("course.unlink_ask", *buttons)


def unlink_chat(chat: ChatContext) -> Iterator[Reply]:
    if learner := chat.find_learner():
        with chat.store.transaction():
            chat.classroom.chat_links.unlink_chat(learner.id)
            chat.set_current_target(ReadingTarget())
    yield Reply([translate("course.unlinked")], edit_message_id=chat.pressed_message_id)


def _build_item_id(assignment_id: int, item_key: str) -> str:
    return f"{assignment_id}:{item_key}"


def _resolve_item(
    chat: ChatContext, item_id: str, *, allow_expired: bool = False
) -> tuple[AssignmentProgress, ItemProgress]:
    assignment_id, _, item_key = item_id.partition(":")
    progress = chat.classroom.get_chat_progress(
        chat.learner.id, int(assignment_id), allow_expired=allow_expired
    )
    if not (item_progress := progress.find_item(item_key)):
        raise RequestError("course.changed", build_button("assignments", "tasks"))
    return progress, item_progress


def _find_submission(chat: ChatContext, attempt: Attempt) -> tuple[AssignmentProgress, Submission] | None:
    learner = chat.find_learner()
    return chat.classroom.find_chat_submission(learner.id, attempt.id) if learner and attempt.course else None


def _present_item(
    chat: ChatContext, progress: AssignmentProgress, item_progress: ItemProgress
) -> Iterator[Reply]:
    assignment, item, kind = progress.assignment, item_progress.item, item_progress.kind
    heading = format_message(
        "classroom.bot.item", title=assignment.title, step=item_progress.number, steps=len(progress.items)
    )
    lines: list[Message | None] = [
        heading,
        *[build_literal(item.instructions)] * bool(item.instructions),
        *kind.list_prompts(item),
        None,
    ]
    target = ReadingTarget(item_id=_build_item_id(assignment.id, item.key))
    all_items_button = build_button("texts", "texts", assignment.id)
    render_cue = partial(chat.classroom.tasks.get_cue_audio, progress, item_progress)
    if item_progress.is_awaiting_start:
        show_button = build_labelled_button(
            format_text("classroom.item.show_question"), "task_start", assignment.id, item.key
        )
        yield Reply(lines, [[show_button, all_items_button]], target=target)
        return
    if kind.response == "choice":
        choices = [
            build_labelled_button(strip_overrides(word), "task_choice", assignment.id, item.key, index)
            for index, word in enumerate(item_progress.cue_texts)
        ]
        yield Reply(lines, [choices, [all_items_button]], voice=render_cue, target=target)
        return
    if item.cue:
        lines += [build_literal(strip_overrides(item.cue)), None]
    if item_progress.visible_text:
        lines += [build_literal(item_progress.visible_text, emphasis=True), None]
    if kind.response == "lesson":
        start_button = build_labelled_button(
            format_text("classroom.item.start_lesson"), "task_lesson", assignment.id, item.key
        )
        yield Reply(
            [*lines, format_message("classroom.bot.lesson_note")],
            [[start_button, all_items_button]],
            target=target,
        )
        return
    lines.append(translate("course.attempts_left", count=item_progress.attempts_left))
    model_reply = practice.build_model_reply(chat, item.text, progress.config.accent, target)
    if item_progress.cue_texts:
        model_reply = replace(model_reply, voice=render_cue)
    elif teacher_recording := chat.classroom.assignments.read_model_recording(progress.member.course, item):
        model_reply = replace(model_reply, voice=partial(transcode_recording, teacher_recording))
    buttons = [build_button("slower", "slow_item", assignment.id, item.key), all_items_button]
    yield from practice.present_text(lines, [buttons], model_reply)


def _format_item_label(entry: ItemProgress) -> str:
    text = entry.visible_text or format_text(f"classroom.item.hidden.{entry.kind.name}")
    return f"{'✓ ' * entry.is_done}{entry.number}. {text}"


def _format_completion(progress: AssignmentProgress) -> Message:
    done_count = progress.work.grade_summary.done_count
    return format_message(
        "classroom.bot.progress", title=progress.assignment.title, done=done_count, steps=len(progress.items)
    )


def _format_dates(chat: ChatContext, progress: AssignmentProgress) -> list[Message]:
    time_zone = chat.classroom.courses.get(progress.member.course).time_zone
    return list_date_messages(progress.assignment, progress.work, time_zone)


def _format_grade(progress: AssignmentProgress) -> Message:
    if progress.grade is None:
        return build_literal(progress.status_message)
    note = f"{progress.status_message} {progress.partial_grade_message}".strip()
    return translate("course.mark", mark=f"{progress.grade:g}", note=note)


#: Part of `routing.BUTTON_HANDLERS`.
BUTTON_HANDLERS: dict[str, Callable[..., Iterator[Reply]]] = {
    "task_choice": answer_choice,
    "task_start": start_preparation,
    "task_lesson": start_lesson,
    "task_why": explain_assignment_grade,
    "task_reminders": set_due_reminders,
}
