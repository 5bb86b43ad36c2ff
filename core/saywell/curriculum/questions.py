"""Questions for free speech, by level and topic."""

import functools

from saywell.curriculum.lessons import LEVELS, read_data_file, translate_text
from saywell.results import Record


class Question(Record):
    #: Stored data refers to this id, so it is never reassigned to another text.
    id: str
    level: int
    topic: str
    text: str


@functools.cache
def load_questions() -> dict[str, Question]:
    """Return the questions by id, lowest level first. Callers must not mutate the result."""
    topics = read_data_file("questions")
    questions = (
        Question(id=f"{topic}.{level}.{number}", level=level, topic=topic, text=text)
        for level in LEVELS
        for topic, fields in topics.items()
        for number, text in enumerate(fields[str(level)], 1)
    )
    return {question.id: question for question in questions}


def load_question_topics() -> dict[str, str]:
    """Return each topic's title, in the current language, by its name."""
    return {topic: translate_text(title) for topic, title in _load_source_titles().items()}


@functools.cache
def _load_source_titles() -> dict[str, str]:
    return {topic: fields["title"] for topic, fields in read_data_file("questions").items()}


def list_questions(level: int | None = None, topic: str | None = None) -> tuple[Question, ...]:
    """Return the matching questions. None matches any value."""
    return tuple(
        question
        for question in load_questions().values()
        if level in (None, question.level) and topic in (None, question.topic)
    )
