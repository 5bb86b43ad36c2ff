"""Handlers of `/progress`, `/export`, `/forget` and the daily reminder."""

import io
import time
from collections.abc import Iterator

from saywell.coach.progress import get_local_date
from saywell.coach.wording import format_topic
from saywell.i18n.messages import Message
from saywell.rendering.images import render_progress_chart
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers.assignments import get_course_title
from saywell_adapters.telegram.replies import (
    Reply,
    RequestError,
    arrange_buttons,
    build_button,
    build_notice,
    translate,
)

#: Well below Telegram's upload limit of 50 MB, because each part is held in memory.
_MAX_EXPORT_PART_BYTES = 40 << 20
_CONFIRMATION_TIMEOUT_SECONDS = 15 * 60


def show_progress(chat: ChatContext) -> Iterator[Reply]:
    progress = chat.coach.get_progress(chat.learner.id)
    if not progress.attempts:
        raise RequestError("progress.none", build_button("practise", "practice"))
    lines = [translate("progress.counts", attempts=progress.attempts, streak=progress.streak)]
    if progress.trend is not None:
        direction = "up" if progress.trend >= 2 else "down" if progress.trend <= -2 else "steady"
        lines.append(translate(f"progress.{direction}", points=abs(progress.trend)))
    weak_sounds = [chat.coach.curriculum.sounds[phone] for phone in progress.weak[:3]]
    if weak_sounds:
        lines.append(translate("progress.weak", sounds=", ".join(sound.label for sound in weak_sounds)))
    chart = render_progress_chart(
        [(day.date, day.score) for day in progress.days],
        {phone: sound.mastery for phone, sound in progress.sounds.items()},
    )
    buttons = [build_button("lesson", "sound", sound.phone, topic=sound.label) for sound in weak_sounds]
    yield Reply(lines, arrange_buttons(buttons or [build_button("practise", "practice")], 1), photo=chart)


def send_reminder(chat: ChatContext) -> Iterator[Reply]:
    """Yield nothing if reminders are now off, or if the learner has already practised today."""
    if not chat.get_reminder_time():
        return
    progress = chat.coach.get_progress(chat.learner.id)
    if not progress.days or progress.days[-1].date < get_local_date(chat.learner):
        buttons = build_button("practise", "practice"), build_button("remind_off", "set", "remind", "off")
        item = chat.coach.get_plan(chat.learner.id)[0]
        key = "reminder_review" if item.due else "reminder_streak" if progress.streak > 1 else "reminder"
        yield build_notice(key, *buttons, streak=progress.streak, topic=format_topic(item.topic))


def export_data(chat: ChatContext) -> Iterator[Reply]:
    """Export the chat's practice, and then its graded work in each linked course."""
    if not (learner := chat.find_learner()):
        raise RequestError("nothing_kept")
    yield from _export_archives(chat, learner.id, "saywell", translate("export"))
    for number, member in enumerate(chat.classroom.chat_links.list_members(learner.id), 1):
        if chat.store.attempts.list_recent(member.learner, 1):
            heading = translate("course.export", course=get_course_title(chat, member.course))
            yield from _export_archives(chat, member.learner, f"saywell-course{number}", heading)


def confirm_forget(chat: ChatContext) -> Iterator[Reply]:
    if not (learner := chat.find_learner()):
        raise RequestError("nothing_kept")
    confirm_button = build_button("forget", "forget", learner.id, int(time.time()))
    yield build_notice("forget.ask", confirm_button, build_button("keep", "keep"))


def forget_learner(chat: ChatContext, learner_id: int, requested_at: int) -> Iterator[Reply]:
    if learner := chat.find_learner():
        # An accidental press of an old button must not delete data created since.
        if learner.id != learner_id or time.time() - requested_at > _CONFIRMATION_TIMEOUT_SECONDS:
            raise RequestError("forget.expired")
        chat.coach.forget_learner(learner.id)
        # A learner who has graded work is retained, but must no longer be reachable from this chat.
        chat.store.learners.unlink_identity(chat.identity)
    yield Reply([translate("forget.done")], edit_message_id=chat.pressed_message_id)


def cancel_forget(chat: ChatContext) -> Iterator[Reply]:
    key = "forget.kept" if chat.find_learner() else "nothing_kept"
    yield Reply([translate(key)], edit_message_id=chat.pressed_message_id)


def _export_archives(chat: ChatContext, learner_id: int, file_stem: str, heading: Message) -> Iterator[Reply]:
    """Yield one zip document, or numbered parts if the data exceeds `_MAX_EXPORT_PART_BYTES`."""
    cursor, part_number = 0, 1
    while True:
        buffer = io.BytesIO()
        next_cursor = chat.coach.export_learner_data(
            learner_id, buffer, after=cursor, max_bytes=_MAX_EXPORT_PART_BYTES
        )
        if part_number == 1 and next_cursor is None:
            yield Reply([heading], document=(f"{file_stem}.zip", buffer.getvalue()))
        else:
            lines = [heading, translate("export_part", part=part_number)]
            yield Reply(lines, document=(f"{file_stem}-{part_number}.zip", buffer.getvalue()))
        if next_cursor is None:
            return
        cursor, part_number = next_cursor, part_number + 1
