"""Handlers of `/sounds`: the learner's weakest topics, and all topics in groups."""

from collections.abc import Iterator

from saywell.coach.wording import format_topic
from saywell.curriculum.lessons import TOPICS
from saywell.text.phones import VOWELS
from saywell_adapters.telegram.context import ChatContext
from saywell_adapters.telegram.handlers import practice
from saywell_adapters.telegram.replies import (
    Button,
    Reply,
    RequestError,
    arrange_buttons,
    build_button,
    build_labelled_button,
    translate,
)

_GROUPS = ("consonants", "vowels", "patterns")
_SUGGESTED_TOPIC_COUNT = 4


def show_sounds(chat: ChatContext) -> Iterator[Reply]:
    topics = chat.coach.rank_topics(chat.learner.id)[:_SUGGESTED_TOPIC_COUNT]
    has_results = chat.store.evidence.list_recent_scores(chat.learner.id, 1)
    group_buttons = [build_button(group, "sounds", group) for group in _GROUPS]
    yield Reply(
        [translate("sounds.weakest" if has_results else "sounds.common")],
        [
            *arrange_buttons([_build_topic_button(topic) for topic in topics], 2),
            *arrange_buttons(group_buttons, 2),
        ],
        edit_message_id=chat.pressed_message_id,
    )


def show_group(chat: ChatContext, group: str) -> Iterator[Reply]:
    """List the topics of `group`, weakest first. Any other name returns to the first menu."""
    if group not in _GROUPS:
        yield from show_sounds(chat)
        return
    topics = [topic for topic in chat.coach.rank_topics(chat.learner.id) if _get_group(topic) == group]
    rows = arrange_buttons([_build_topic_button(topic) for topic in topics], 1 if group == "patterns" else 2)
    back_row = [build_button("back", "sounds", "top")]
    yield Reply([translate("sounds.group")], [*rows, back_row], edit_message_id=chat.pressed_message_id)


def start_lesson(chat: ChatContext, topic: str) -> Iterator[Reply]:
    if topic not in (*chat.coach.curriculum.sounds, *TOPICS):
        raise RequestError("old_button")
    yield from practice.present_exercise(chat, chat.coach.start_practice(chat.learner.id, topic))


def _get_group(topic: str) -> str:
    return "patterns" if topic in TOPICS else "vowels" if topic in VOWELS else "consonants"


def _build_topic_button(topic: str) -> Button:
    return build_labelled_button(format_topic(topic), "sound", topic)
