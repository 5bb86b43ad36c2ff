"""Handlers of `/history`."""

from collections.abc import Iterator

from saywell.coach.progress import get_local_date
from saywell.coach.wording import format_date
from saywell.i18n.messages import Message
from saywell.text.overrides import strip_overrides
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import results
from saywell_adapters.telegram.replies import (
    Reply,
    RequestError,
    arrange_buttons,
    build_button,
    build_labelled_button,
    build_literal,
    shorten_text,
    translate,
)

_PAGE_SIZE = 8
_MAX_TEXT_CHARACTERS = 60


def show_history(chat: ChatContext) -> Iterator[Reply]:
    yield from show_page(chat, 0)


def show_page(chat: ChatContext, before_id: int) -> Iterator[Reply]:
    """List the attempts before `before_id`, or the newest if it is 0."""
    learner = chat.find_learner()
    attempts = chat.coach.list_history(learner.id, before_id or None, _PAGE_SIZE + 1) if learner else []
    if not learner or not attempts:
        raise RequestError("history.none", build_button("practise", "practice"))
    lines: list[Message | None] = [translate("history.heading")]
    buttons, previous_date = [], None
    for number, attempt in enumerate(attempts[:_PAGE_SIZE], 1):
        if (date := get_local_date(learner, attempt.created)) != previous_date:
            lines += [None, build_literal(format_date(date), emphasis=True)]
        previous_date = date
        text = shorten_text(strip_overrides(attempt.text), _MAX_TEXT_CHARACTERS)
        key = "history.unscored" if attempt.overall is None else "history.scored"
        lines.append(translate(key, number=number, text=text, score=attempt.overall))
        buttons.append(build_labelled_button(str(number), "reopen", attempt.id))
    rows = arrange_buttons(buttons, 4)
    if len(attempts) > _PAGE_SIZE:
        rows.append([build_button("older", "history", attempts[_PAGE_SIZE - 1].id)])
    yield Reply(lines, rows)


def reopen_attempt(chat: ChatContext, attempt_id: int) -> Iterator[Reply]:
    """Send the recording and its result. The current exercise does not change."""
    turn = chat.get_own_turn(attempt_id)
    if recording_reply := results.build_recording_reply(chat, attempt_id):
        yield recording_reply
    yield results.build_past_result(turn)
