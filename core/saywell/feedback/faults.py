"""The correction record, and its weighting by effect on intelligibility."""

from dataclasses import dataclass
from typing import Literal

from saywell.i18n.messages import Message
from saywell.results import Grade, Record

CorrectionKind = Literal[
    "substituted", "omitted", "distorted", "added_vowel", "added_consonant", "added_word", "stress", "unread",
    "fluency", "pause", "intonation", "whispered",
]  # fmt: skip

#: The effect of each kind of fault on intelligibility, approximately as teachers rank them.
_KIND_WEIGHTS: dict[CorrectionKind, float] = {
    "whispered": 100.0, "unread": 1.0, "substituted": 1.0, "omitted": 0.9, "stress": 0.8, "added_vowel": 0.7,
    "added_consonant": 0.7, "distorted": 0.6, "added_word": 0.4, "pause": 0.3, "fluency": 0.25, "intonation": 0.2,
}  # fmt: skip
_GRADE_WEIGHTS: dict[Grade, float] = {"correct": 0.3, "close": 0.5, "deviation": 0.8, "error": 1.0}


class Correction(Record):
    kind: CorrectionKind
    grade: Grade = "deviation"
    #: Indexes into `Assessment.words` and into that word's phones.
    word: int | None = None
    phone: int | None = None
    #: The expected and the recognized ARPAbet phone.
    sound: str | None = None
    heard: str | None = None
    #: A suggestion that rests on weak evidence. It is not counted as an error.
    tentative: bool = False
    problem: Message
    tip: Message


@dataclass(frozen=True)
class Fault:
    correction: Correction
    #: Multiplies the weights of the correction's kind and grade.
    weight: float = 1.0

    @property
    def priority(self) -> float:
        return _KIND_WEIGHTS[self.correction.kind] * _GRADE_WEIGHTS[self.correction.grade] * self.weight

    @property
    def topic(self) -> str:
        return self.correction.sound or self.correction.kind
