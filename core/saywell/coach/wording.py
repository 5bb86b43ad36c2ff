"""Formats the values that the coach's messages and the adapters display."""

from datetime import date

from saywell.curriculum.lessons import PROSODY_TOPICS, load_curriculum
from saywell.i18n.dates import format_long_date
from saywell.i18n.messages import Message, format_message, format_template, format_text
from saywell.store import Exercise


def format_topic(topic: str) -> str:
    curriculum = load_curriculum()
    if topic in PROSODY_TOPICS:
        return format_text(f"turns.topics.{topic}.title")
    return curriculum.sounds[topic].label if topic in curriculum.sounds else curriculum.topics[topic].title


def format_topic_guide(topic: str) -> Message:
    """Return the main instruction on how to produce `topic`."""
    curriculum = load_curriculum()
    if topic in PROSODY_TOPICS:
        return format_message(f"turns.topics.{topic}.how")
    return format_template((curriculum.sounds.get(topic) or curriculum.topics[topic]).how)


def format_note(exercise: Exercise) -> str:
    """Return the exercise's hint, from the current curriculum if its item is known."""
    item = load_curriculum().lessons.get(exercise.item or "")
    return item.note if item else exercise.note


def format_date(day: date) -> str:
    return format_long_date(day)
