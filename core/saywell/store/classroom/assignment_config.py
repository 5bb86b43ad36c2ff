"""An assignment's texts and grading options. Stored as JSON, so renaming a field requires a migration."""

import hashlib
import re
import unicodedata
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from saywell.results import Record
from saywell.settings.detection import Strictness
from saywell.text.overrides import strip_overrides
from saywell.text.phones import INDEX
from saywell.text.script import Accent

MAX_ITEMS = 100
Weight = Annotated[int, Field(ge=0, le=100)]


def normalize_words(text: str) -> tuple[str, ...]:
    """Return the words and spoken symbols of `text`, without case, punctuation or overrides."""
    normalized = unicodedata.normalize("NFKC", strip_overrides(text)).casefold().replace("’", "'")
    return tuple(re.findall(r"[$£€]?\w+(?:['.,:/-]\w+)*%?|[&+=×÷]", normalized))


def compute_item_key(text: str) -> str:
    """Return the initial key of an item: a hash of the normalized words of `text`."""
    return hashlib.sha256(" ".join(normalize_words(text)).encode()).hexdigest()[:12]


class AssignmentItem(Record):
    """One separately graded part of an assignment. `saywell.classroom.task_kinds` interprets its fields."""

    #: The text to read, which may contain pronunciation overrides; or the question, word pair or lesson title.
    text: str
    #: Digest of the teacher's model recording.
    model: str | None = None
    #: Identifies the item within its assignment, and stays the same when `text` is edited.
    key: str = Field(default_factory=lambda fields: compute_item_key(fields["text"]))
    #: A key of `TASK_KINDS`.
    kind: str = "read"
    #: Items with the same index were written as one task, and have the same `kind` and `instructions`.
    task_index: int = 0
    instructions: str = Field(default="", max_length=1000)
    #: In a dialogue, the preceding lines of the other part.
    cue: str = ""
    #: The topic of a built-in lesson.
    topic: str | None = None
    #: For an open question, the time to prepare and the minimum length of the answer.
    preparation_seconds: int = Field(default=0, ge=0, le=600)
    speaking_seconds: int = Field(default=0, ge=0, le=300)

    @cached_property
    def display_text(self) -> str:
        return strip_overrides(self.text)

    def has_same_words(self, text: str) -> bool:
        return normalize_words(text) == normalize_words(self.text)


class ScoreWeights(Record):
    """Relative weights of the sentence scores in a grade."""

    accuracy: Weight
    fluency: Weight
    prosody: Weight

    @model_validator(mode="after")
    def _validate_total(self) -> Self:
        if not self.accuracy + self.fluency + self.prosody:
            raise ValueError("at least one must be above zero")
        return self


class AssignmentConfig(Record):
    """An assignment's texts and options. One config applies to all its students."""

    title: str = Field(default="Read aloud", min_length=1, max_length=200)
    items: tuple[AssignmentItem, ...] = Field(min_length=1, max_length=MAX_ITEMS)
    accent: Accent = "any"
    #: Target phones, in ARPAbet. They are reported and do not affect the grade.
    sounds: tuple[str, ...] = ()
    #: If None, an attempt's grade is its overall score.
    weights: ScoreWeights | None = None
    #: Maximum number of attempts per item.
    attempts: int = Field(default=3, ge=1, le=50)
    #: Which attempt at an item is counted.
    keep: Literal["best", "latest"] = "best"
    #: If True, a grade is not delivered until the teacher releases it.
    hold: bool = False
    #: If set, the gradebook gets 100 for a grade of at least this value, and otherwise 0.
    pass_grade: int | None = Field(default=None, ge=1, le=100)
    #: Adjusts all grades, and the flags of later recordings. None means no adjustment, and the server's flags.
    strictness: Strictness | None = None
    #: If True, an assignment with an open question is held as with `hold`.
    confirm_answers: bool = True

    @field_validator("items")
    @classmethod
    def _validate_unique_items(cls, items: tuple[AssignmentItem, ...]) -> tuple[AssignmentItem, ...]:
        if len({item.key for item in items}) < len(items):
            raise ValueError("item keys must be unique")
        return items

    @field_validator("sounds")
    @classmethod
    def _validate_phones(cls, phones: tuple[str, ...]) -> tuple[str, ...]:
        if not set(phones) <= set(INDEX):
            raise ValueError("not all are ARPAbet phones")
        return phones

    def compute_gradebook_score(self, grade: float | None) -> float | None:
        """Return the score, 0-100, that represents `grade` in the platform's gradebook."""
        if grade is None or self.pass_grade is None:
            return grade
        return 100 if grade >= self.pass_grade else 0

    def find_item(self, item_key: str) -> AssignmentItem | None:
        return next((item for item in self.items if item.key == item_key), None)
