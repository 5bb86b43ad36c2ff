"""The state of the assignment editor's form."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from textwrap import shorten
from typing import NamedTuple, Self

from pydantic import ValidationError
from werkzeug.datastructures import MultiDict

from saywell.classroom import AssignmentConfig, AssignmentItem, ClassroomError
from saywell.classroom.courses import list_time_zones
from saywell.classroom.item_matching import assign_item_keys
from saywell.classroom.pronunciation_overrides import (
    Decision,
    WordChoice,
    apply_decisions,
    list_word_choices,
    split_optional_spans,
)
from saywell.classroom.schedules import format_local_time, parse_local_time, validate_schedule
from saywell.classroom.task_kinds import TASK_KINDS, TaskDraft, build_drafts, parse_task
from saywell.curriculum.lessons import load_curriculum
from saywell.engine import Engine
from saywell.errors import Rejection
from saywell.store.classroom.assignment_config import MAX_ITEMS
from saywell.store.classroom.records import Schedule
from saywell.text.script import Accent

_ACCENTS: dict[str, Accent] = {"us": "us", "uk": "uk"}
_STRING_FIELDS = (
    "title",
    "strictness",
    "opens",
    "due",
    "closes",
    "time_zone",
    "attempts",
    "keep",
    "accuracy",
    "fluency",
    "prosody",
    "lesson",
    "level",
    "pass_grade",
    "max_points",
)
_CHECKBOX_FIELDS = ("confirm_answers", "hold", "weighted", "every_word")
_TASK_STRING_FIELDS = ("kind", "text", "instructions", "topic", "preparation_seconds", "speaking_seconds")
#: The name of a preview field, with the item key and the word index as groups.
_DECISION_FIELD = re.compile(r"(?:reading|sounds)-([0-9a-f]+)-([0-9]{1,5})")
_MESSAGES_BY_FIELD = {
    "title": "The title can have at most 200 characters.",
    "attempts": "The number of attempts must be a whole number from 1 to 50.",
    "weights": "Each weight must be a whole number from 0 to 100, and at least one must be above zero.",
    "pass_grade": "The pass mark must be a whole number from 1 to 100, or empty.",
}


class ItemPreview(NamedTuple):
    item: AssignmentItem
    #: (substring, whether it need not be read) pairs that make up the displayed text.
    spans: list[tuple[str, bool]]
    choices: list[WordChoice]


def _quote_item(item: AssignmentItem) -> str:
    return f"“{shorten(item.display_text, 50, placeholder='…')}”"


def get_field_suffix(task_index: int) -> str:
    """Return the suffix of the field names of the task at `task_index`."""
    return f"-{task_index}" if task_index else ""


def _read_task(fields: MultiDict[str, str], task_index: int) -> TaskDraft:
    suffix = get_field_suffix(task_index)
    draft = TaskDraft(passage=bool(fields.get(f"passage{suffix}")))
    vars(draft).update(
        {name: fields[name + suffix] for name in _TASK_STRING_FIELDS if name + suffix in fields}
    )
    draft.kind = draft.kind if draft.kind in TASK_KINDS else TaskDraft.kind
    return draft


def _is_blank(draft: TaskDraft) -> bool:
    return "text" in TASK_KINDS[draft.kind].draft_fields and not draft.text.strip()


def parse_accent(value: str) -> Accent:
    return _ACCENTS.get(value, "any")


@dataclass
class AssignmentForm:
    """Unvalidated field values, so that the form can be rendered again unchanged after a validation error."""

    title: str = ""
    tasks: list[TaskDraft] = field(default_factory=lambda: [TaskDraft()])
    #: Empty for the server's setting.
    strictness: str = ""
    confirm_answers: bool = True
    #: Local times in `time_zone`.
    opens: str = ""
    due: str = ""
    closes: str = ""
    time_zone: str = ""
    accent: Accent = "any"
    sounds: list[str] = field(default_factory=list)
    attempts: str = "3"
    keep: str = "best"
    hold: bool = False
    weighted: bool = False
    accuracy: str = "60"
    fluency: str = "20"
    prosody: str = "20"
    #: Maps an item key to the digest of the teacher's recording.
    model_digests: dict[str, str] = field(default_factory=dict)
    #: The items of the previous preview, by whose keys the form's fields are named.
    previous_items: list[AssignmentItem] = field(default_factory=list)
    pass_grade: str = ""
    #: The maximum grade of the platform's line item; empty if it is unknown.
    max_points: str = "100"
    lesson: str = "TH"
    level: str = "1"
    every_word: bool = False

    @classmethod
    def from_config(cls, config: AssignmentConfig) -> Self:
        weights = {name: str(weight) for name, weight in config.weights or ()}
        return cls(
            title=config.title,
            tasks=build_drafts(config.items),
            strictness=config.strictness or "",
            confirm_answers=config.confirm_answers,
            accent=config.accent,
            sounds=list(config.sounds),
            attempts=str(config.attempts),
            keep=config.keep,
            hold=config.hold,
            pass_grade=str(config.pass_grade or ""),
            previous_items=list(config.items),
            weighted=bool(weights),
            model_digests={item.key: item.model for item in config.items if item.model},
            **weights,  # type: ignore[arg-type]
        )

    @classmethod
    def from_fields(cls, fields: MultiDict[str, str]) -> Self:
        form = cls(accent=parse_accent(fields.get("accent", "")), sounds=fields.getlist("sound"))
        task_indexes = [index for index in range(1, MAX_ITEMS) if f"kind-{index}" in fields]
        form.tasks = [_read_task(fields, index) for index in (0, *task_indexes)]
        form.model_digests = {
            name.removeprefix("model-"): fields[name] for name in fields if name.startswith("model-")
        }
        form.previous_items = [
            AssignmentItem(text=text, key=name.removeprefix("item-"))
            for name, text in fields.items()
            if re.fullmatch("item-[0-9a-f]{12}", name)
        ][:MAX_ITEMS]
        vars(form).update({name: fields[name] for name in _STRING_FIELDS if name in fields})
        vars(form).update({name: bool(fields.get(name)) for name in _CHECKBOX_FIELDS})
        return form

    @property
    def is_blank(self) -> bool:
        return all(map(_is_blank, self.tasks))

    def set_schedule(self, schedule: Schedule, time_zone: str) -> None:
        self.time_zone = time_zone
        vars(self).update(
            {
                name: format_local_time(value, time_zone, "%Y-%m-%dT%H:%M") if value else ""
                for name, value in schedule
            }
        )

    def build_schedule(self) -> Schedule:
        if self.time_zone not in list_time_zones():
            raise ClassroomError("Choose a time zone from the list.")
        times = {
            name: parse_local_time(getattr(self, name), self.time_zone) for name in Schedule.model_fields
        }
        return validate_schedule(Schedule(**times))

    def append_config(self, config: AssignmentConfig) -> None:
        """Add the tasks and target sounds of `config`. A blank form also takes its title and attempt limit."""
        if self.is_blank:
            self.title, self.attempts = self.title or config.title, str(config.attempts)
        self.tasks = [draft for draft in self.tasks if not _is_blank(draft)] + build_drafts(config.items)
        self.sounds = list(dict.fromkeys([*self.sounds, *config.sounds]))

    def remove_task(self, task_index: int) -> None:
        self.tasks = [draft for index, draft in enumerate(self.tasks) if index != task_index] or [TaskDraft()]

    def append_texts(self, texts: list[str]) -> None:
        """Add lines to the last task if it is blank or takes plain sentences, and otherwise to a new task."""
        if not _is_blank(self.tasks[-1]) and self.tasks[-1].kind not in ("read", "repeat"):
            self.tasks.append(TaskDraft())
        self.tasks[-1].text = "\n".join([self.tasks[-1].text, *texts]).strip()

    def append_lesson(self) -> None:
        """Append the selected lesson's sentences, and add its phone to the target sounds."""
        curriculum = load_curriculum()
        level = int(self.level) if self.level in ("1", "2", "3") else None
        if sound := curriculum.sounds.get(self.lesson):
            self.append_texts([lesson.text for lesson in curriculum.list_sentences(sound.phone, level)])
            self.sounds = list(dict.fromkeys([*self.sounds, sound.phone]))
            self.title = self.title or f"The sound {sound.label}"

    def parse_items(self) -> list[AssignmentItem]:
        # A blank task is ignored. If all are blank, parsing the first one reports that.
        drafts = [(index, draft) for index, draft in enumerate(self.tasks) if not _is_blank(draft)]
        items = [item for index, draft in drafts or [(0, self.tasks[0])] for item in parse_task(draft, index)]
        if len(items) > MAX_ITEMS:
            raise ClassroomError(f"An assignment can have at most {MAX_ITEMS} texts. Split it in two.")
        return [
            item.model_copy(update={"model": self.model_digests.get(item.key)})
            for item in assign_item_keys(items, self.previous_items)
        ]

    def list_recording_warnings(self) -> list[str]:
        """Describe each model recording whose text was reworded or removed since the previous preview."""
        items_by_key, warnings = {item.key: item for item in self.parse_items()}, []
        for previous in self.previous_items:
            item = items_by_key.get(previous.key)
            if previous.key not in self.model_digests or (item and item.has_same_words(previous.text)):
                continue
            warnings.append(
                f"You recorded {_quote_item(previous)}, and its words have changed. Record it again, or untick it."
                if item
                else f"{_quote_item(previous)} is no longer a text, so your recording of it will not be kept."
            )
        return warnings

    def parse_max_points(self) -> float:
        with suppress(ValueError):
            if 0 < (max_points := float(self.max_points)) < math.inf:
                return int(max_points) if max_points.is_integer() else max_points
        raise ClassroomError("Enter the maximum grade that this activity has in your gradebook.")

    def apply_pronunciation_fields(self, engine: Engine, fields: MultiDict[str, str]) -> None:
        """Write the changed preview `fields` into `text` as pronunciation overrides."""
        decisions_by_item: dict[str, dict[int, Decision]] = defaultdict(dict)
        # Sorted, so that a word's `sounds-*` field replaces its `reading-*` field.
        for name, value in sorted(fields.items()):
            if (match := _DECISION_FIELD.fullmatch(name)) and value.strip():
                reading_index = int(value) if re.fullmatch("[0-9]{1,3}", value) else None
                decisions_by_item[match[1]][int(match[2])] = (
                    value if name.startswith("sounds") else reading_index
                )
        previous_accent = parse_accent(fields.get("was", ""))
        items_by_task = defaultdict(list)
        for item in self._list_reading_items():
            decisions = decisions_by_item[item.key]
            with _wrap_item_errors(item):
                text = apply_decisions(
                    engine, item.text, decisions, accent=self.accent, previous_accent=previous_accent
                )
            items_by_task[item.task_index].append(item.model_copy(update={"text": text}))
        for task_index, items in items_by_task.items():
            self.tasks[task_index].text = TASK_KINDS[items[0].kind].format_text(items)

    def _list_reading_items(self) -> list[AssignmentItem]:
        return [item for item in self.parse_items() if TASK_KINDS[item.kind].response == "reading"]

    def build_preview(self, engine: Engine) -> list[ItemPreview]:
        """Return each reading with its words that need review or, with `every_word`, all its words.

        Raises `ClassroomError` if a text or a cue cannot be pronounced.
        """
        for item in self.parse_items():
            with _wrap_item_errors(item):
                for cue_text in TASK_KINDS[item.kind].list_cue_texts(item):
                    engine.parse_text(cue_text, accent=self.accent)
        preview = []
        for item in self._list_reading_items():
            with _wrap_item_errors(item):
                choices = list_word_choices(engine, item.text, accent=self.accent)
            listed_choices = [choice for choice in choices if choice.needs_review or self.every_word]
            preview.append(ItemPreview(item, split_optional_spans(engine, item.text), listed_choices))
        return preview

    def build_config(self) -> AssignmentConfig:
        """Validate the form. Raises `ClassroomError` with the name of the invalid field."""
        weights = {"accuracy": self.accuracy, "fluency": self.fluency, "prosody": self.prosody}
        values = {
            name: getattr(self, name)
            for name in ("accent", "sounds", "attempts", "keep", "hold", "confirm_answers")
        }
        values |= {"items": self.parse_items(), "weights": weights if self.weighted else None}
        values["strictness"] = self.strictness or None
        values["pass_grade"] = self.pass_grade.strip() or None
        if title := self.title.strip():
            values["title"] = title
        try:
            return AssignmentConfig.model_validate(values)
        except ValidationError as error:
            field_name = str(error.errors()[0]["loc"][0])
            raise ClassroomError(_MESSAGES_BY_FIELD.get(field_name, "Check the marking options.")) from error


@contextmanager
def _wrap_item_errors(item: AssignmentItem) -> Iterator[None]:
    """Convert a `Rejection` to a `ClassroomError` that quotes `item`."""
    try:
        yield
    except Rejection as rejection:
        raise ClassroomError(f"In {_quote_item(item)}: {rejection}") from rejection
