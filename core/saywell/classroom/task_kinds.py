"""The kinds of task that an assignment can mix.

To add one, subclass `TaskKind`, list it in `TASK_KINDS`, and add `task.<name>` to `classroom.toml`. The page and
the bot present an item from its kind's attributes, so they need no change unless it has a new `Response`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, override

from saywell.classroom.errors import ClassroomError
from saywell.classroom.text_lists import split_texts
from saywell.coach.wording import format_topic
from saywell.curriculum.lessons import TOPICS, load_curriculum
from saywell.i18n.messages import Message, format_message
from saywell.store.classroom.assignment_config import AssignmentConfig, AssignmentItem
from saywell.text.overrides import strip_overrides

#: What the student hands in: a recording of the item's text, free speech, one of its choices, or a finished lesson.
Response = Literal["reading", "speech", "choice", "lesson"]

_SPEAKER_LABEL = re.compile(r"^[^\W\d][\w .'’-]{0,24}[:：]\s*", re.MULTILINE)
_STUDENT_LABEL = re.compile(r"you\s*[:：]\s*", re.IGNORECASE)
_PAIR_SEPARATOR = re.compile(r"\s*[,，;]\s*|\s*/\s*(?![^{]*})|\s+(?:[-–—]|vs\.?)\s+")


@dataclass
class TaskDraft:
    """One task as a teacher has typed it."""

    kind: str = "read"
    text: str = ""
    instructions: str = ""
    passage: bool = False
    topic: str = "TH"
    preparation_seconds: str = "30"
    speaking_seconds: str = "30"


class TaskKind:
    name: ClassVar[str]
    #: The editor's name for the kind, and its description of the input.
    label: ClassVar[str]
    input_help: ClassVar[str]
    #: The `TaskDraft` fields that the editor shows, other than `instructions`.
    draft_fields: ClassVar[tuple[str, ...]] = ("text",)
    response: ClassVar[Response] = "reading"
    #: The text is shown only after a scored recording.
    hides_text: ClassVar[bool] = False

    @property
    def is_recorded(self) -> bool:
        return self.response in ("reading", "speech")

    def parse_items(self, draft: TaskDraft) -> list[AssignmentItem]:
        """Raises `ClassroomError` if `draft` is invalid."""
        return [AssignmentItem(text=text) for text in split_texts(draft.text)]

    def format_text(self, items: Sequence[AssignmentItem]) -> str:
        """Return a `TaskDraft.text` that parses to `items`."""
        return "\n".join(item.text for item in items)

    def list_prompts(self, item: AssignmentItem) -> list[Message]:
        """Return what the student is asked to do."""
        return [format_message(f"classroom.task.{self.name}")]

    def list_cue_texts(self, item: AssignmentItem) -> Sequence[str]:
        """Return the texts of which the model voice says one before the student answers."""
        return ()


class ReadAloud(TaskKind):
    name, label = "read", "Read aloud"
    input_help = "Words, sentences or a passage. Each line is one recording."
    draft_fields = ("text", "passage")

    @override
    def parse_items(self, draft: TaskDraft) -> list[AssignmentItem]:
        return [AssignmentItem(text=text) for text in split_texts(draft.text, is_passage=draft.passage)]


class ListenAndRepeat(TaskKind):
    name, label = "repeat", "Listen and repeat"
    input_help = "One sentence on each line. Students see it only after they have said it."
    hides_text = True


class SpokenPair(TaskKind):
    name, label = "spoken_pair", "Say minimal pairs"
    input_help = "Two words on each line, such as: think, sink. Students say both."

    @override
    def parse_items(self, draft: TaskDraft) -> list[AssignmentItem]:
        items = []
        for line in split_texts(draft.text):
            words = _PAIR_SEPARATOR.split(line)
            words = words if len(words) > 1 else line.split()
            if len(words) != 2 or len({strip_overrides(word).casefold() for word in words} - {""}) != 2:
                raise ClassroomError(f"“{line[:50]}” is not a pair. Write two different words: think, sink")
            items.append(AssignmentItem(text=", ".join(words)))
        return items


class HeardPair(SpokenPair):
    name, label = "heard_pair", "Hear minimal pairs"
    input_help = "Two words on each line, such as: think, sink. Students hear one, and choose it."
    response = "choice"

    @override
    def list_cue_texts(self, item: AssignmentItem) -> Sequence[str]:
        return item.text.split(", ")


class Dialogue(TaskKind):
    name, label = "dialogue", "Dialogue"
    input_help = (
        "One turn on each line. Begin the student’s lines with “You:”. The model voice says the others."
    )

    @override
    def parse_items(self, draft: TaskDraft) -> list[AssignmentItem]:
        items = []
        cue_lines: list[str] = []
        for line in split_texts(draft.text):
            if label := _STUDENT_LABEL.match(line):
                items.append(AssignmentItem(text=line[label.end() :], cue="\n".join(cue_lines)))
                cue_lines = []
            else:
                cue_lines.append(line)
        if cue_lines:
            raise ClassroomError("A dialogue must end with a line for the student. Begin those with “You:”.")
        return items

    @override
    def format_text(self, items: Sequence[AssignmentItem]) -> str:
        return "\n".join(f"{item.cue}\nYou: {item.text}".strip() for item in items)

    @override
    def list_cue_texts(self, item: AssignmentItem) -> Sequence[str]:
        return [_SPEAKER_LABEL.sub("", item.cue)] if item.cue else []


class OpenQuestion(TaskKind):
    name, label = "question", "Open question"
    input_help = "One question on each line. You get a transcript of each answer."
    draft_fields = ("text", "preparation_seconds", "speaking_seconds")
    response = "speech"

    @override
    def parse_items(self, draft: TaskDraft) -> list[AssignmentItem]:
        times = {"preparation_seconds": draft.preparation_seconds, "speaking_seconds": draft.speaking_seconds}
        return [AssignmentItem.model_validate({"text": text} | times) for text in split_texts(draft.text)]

    @override
    def list_prompts(self, item: AssignmentItem) -> list[Message]:
        times = {"preparation": item.preparation_seconds, "length": item.speaking_seconds}
        return super().list_prompts(item) + [
            format_message(f"classroom.task.{name}", seconds=seconds)
            for name, seconds in times.items()
            if seconds
        ]

    @override
    def list_cue_texts(self, item: AssignmentItem) -> Sequence[str]:
        return [item.text]


class BuiltInLesson(TaskKind):
    name, label = "lesson", "Built-in lesson"
    input_help = "Finishing the lesson earns 100. Its recordings stay private."
    draft_fields = ("topic",)
    response = "lesson"

    @override
    def parse_items(self, draft: TaskDraft) -> list[AssignmentItem]:
        if draft.topic not in list_lesson_topics():
            raise ClassroomError("Choose one of the built-in lessons.")
        return [AssignmentItem(text=format_topic(draft.topic), topic=draft.topic)]

    @override
    def format_text(self, items: Sequence[AssignmentItem]) -> str:
        return ""


TASK_KINDS: dict[str, TaskKind] = {
    kind.name: kind()
    for kind in (ReadAloud, ListenAndRepeat, HeardPair, SpokenPair, Dialogue, OpenQuestion, BuiltInLesson)
}


def list_lesson_topics() -> tuple[str, ...]:
    return (*load_curriculum().sounds, *TOPICS)


def parse_task(draft: TaskDraft, task_index: int) -> list[AssignmentItem]:
    """Return the items of `draft`. Raises `ClassroomError` if it is invalid."""
    if draft.kind not in TASK_KINDS:
        raise ClassroomError("Choose a kind for each task.")
    shared = {"kind": draft.kind, "task_index": task_index, "instructions": draft.instructions.strip()}
    try:
        items = TASK_KINDS[draft.kind].parse_items(draft)
        return [AssignmentItem.model_validate(item.model_dump() | shared) for item in items]
    except ValueError as error:
        raise ClassroomError(
            "A task can have 1000 characters of instructions, 0 to 600 seconds to prepare and 0 to 300 to speak."
        ) from error


def build_drafts(items: Sequence[AssignmentItem]) -> list[TaskDraft]:
    """Return the drafts that parse to `items`."""
    drafts = []
    for task_index in dict.fromkeys(item.task_index for item in items):
        task_items = [item for item in items if item.task_index == task_index]
        first = task_items[0]
        text = TASK_KINDS[first.kind].format_text(task_items)
        draft = TaskDraft(
            first.kind, text, first.instructions, "\n" in first.text, first.topic or TaskDraft.topic
        )
        if "speaking_seconds" in TASK_KINDS[first.kind].draft_fields:
            draft.preparation_seconds = str(first.preparation_seconds)
            draft.speaking_seconds = str(first.speaking_seconds)
        drafts.append(draft)
    return drafts


def is_grade_held(config: AssignmentConfig) -> bool:
    """Return whether a grade must be released by the teacher."""
    has_question = any(TASK_KINDS[item.kind].response == "speech" for item in config.items)
    return config.hold or (config.confirm_answers and has_question)
