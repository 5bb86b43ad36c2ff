"""The data that components exchange between a recording and its assessment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, JsonValue, field_validator

from saywell.audio import SAMPLE_RATE, Samples
from saywell.results import (
    Diagnosis,
    FluencyMeasures,
    Grade,
    Insertion,
    Intonation,
    Mode,
    PhoneError,
    ProsodyIssue,
    Record,
    Seconds,
)
from saywell.settings.detection import Strictness
from saywell.text.phones import INDEX
from saywell.text.script import Pronunciation, Script, Word


@dataclass(eq=False)
class Recording:
    """Decoded audio, with a cache of the features extracted from it."""

    #: Mono, at `SAMPLE_RATE`.
    samples: Samples
    #: Runs the named extractor on a recording.
    extract: Callable[[str, Recording], Any]
    #: The original file, if it has a video stream.
    video: bytes | None = None
    features: dict[str, Any] = field(default_factory=dict)
    #: Raises if the calling component may not use the named extractor.
    check_access: Callable[[str], None] | None = None

    @property
    def duration(self) -> Seconds:
        return len(self.samples) / SAMPLE_RATE

    def feature(self, name: str) -> Any:
        """Return the output of extractor `name`, computed on first use. A component must list it in `needs`."""
        if self.check_access:
            self.check_access(name)
        if name not in self.features:
            self.features[name] = self.extract(name, self)
        return self.features[name]


@dataclass(frozen=True, slots=True)
class AlignedPhone:
    #: ARPAbet, without the stress digit.
    phone: str
    stress: int | None
    start: Seconds
    end: Seconds


@dataclass(frozen=True, slots=True)
class AlignedWord:
    word: Word
    #: The variant that best fits the recording.
    pronunciation: Pronunciation
    #: One per phone of `pronunciation`; empty if the word was omitted.
    phones: tuple[AlignedPhone, ...]


@dataclass(frozen=True)
class Alignment:
    #: One per word of the script.
    words: tuple[AlignedWord, ...]
    insertions: tuple[Insertion, ...] = ()

    @cached_property
    def spoken(self) -> tuple[AlignedWord, ...]:
        """The words that were not omitted."""
        return tuple(word for word in self.words if word.phones)

    @cached_property
    def phones(self) -> tuple[AlignedPhone, ...]:
        """The phones of the spoken words, in order."""
        return tuple(phone for word in self.words for phone in word.phones)


def _validate_phone(phone: str) -> str:
    if phone not in INDEX:
        raise ValueError(f"{phone!r} is not an ARPAbet phone")
    return phone


def _convert_numpy_values(value: Any) -> Any:
    """Replace NumPy arrays and scalars, at any depth, with the equivalent lists and Python scalars."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _convert_numpy_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_convert_numpy_values(item) for item in value]
    return value


class _ComponentOutput(Record):
    """A record whose fields also accept NumPy arrays and scalars."""

    _accept_numpy_values = field_validator("*", mode="before")(_convert_numpy_values)


Mark = Annotated[float, Field(ge=0, le=100)]


class Verdict(_ComponentOutput):
    """A classifier's output for one phone. The fields that it sets override those of earlier classifiers."""

    error: PhoneError | None = None
    heard: Annotated[str, AfterValidator(_validate_phone)] | None = None
    #: The probability that the phone is mispronounced.
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    grade: Grade | None = None
    diagnosis: Diagnosis | None = None
    #: F1 and F2, in hertz.
    formants: tuple[float, float] | None = None
    #: Set on the vowel that should carry the word's primary stress, if another syllable carried it.
    unstressed: Literal[True] | None = None
    #: Sounds or words added next to this phone. They replace the aligner's insertions that they overlap.
    insertions: tuple[Insertion, ...] = ()


class Rating(_ComponentOutput):
    """A scorer's output, on a 0-100 scale. The fields that it sets override those of earlier scorers."""

    #: One per element of `Alignment.phones`.
    phones: Sequence[Mark] | None = None
    #: `words` and `stress` have one score per element of `Alignment.spoken`.
    words: Sequence[Mark] | None = None
    stress: Sequence[Mark] | None = None
    accuracy: Mark | None = None
    fluency: Mark | None = None
    prosody: Mark | None = None
    #: Excludes completeness, by which the engine multiplies it.
    overall: Mark | None = None
    measures: FluencyMeasures | None = None
    intonation: Intonation | None = None
    prosody_issues: tuple[ProsodyIssue, ...] = ()
    lips: dict[str, JsonValue] | None = None
    #: Merged by key with the extras of earlier scorers.
    extras: dict[str, JsonValue] | None = None


@dataclass(eq=False)
class Reading:
    """An aligned recording, with the verdicts and rating that the pipeline has accumulated so far."""

    recording: Recording
    script: Script
    alignment: Alignment
    #: A model reading of the same text, such as a teacher's.
    reference: Reading | None = None
    #: In `free` mode the script is a transcript, whose punctuation the speaker did not choose.
    mode: Mode = "read"
    strictness: Strictness = "normal"
    #: The speaker's first language, as a lower-case ISO 639 code.
    first_language: str | None = None
    #: Words that the speaker is likely to say instead of the script's, such as the other word of a minimal pair.
    contrasts: tuple[Word, ...] = ()
    #: One per element of `alignment.phones`.
    verdicts: list[Verdict] = field(init=False)
    rating: Rating = field(default_factory=Rating)
    _shared_results: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self.verdicts = [Verdict()] * len(self.alignment.phones)

    @property
    def insertions(self) -> tuple[Insertion, ...]:
        """The aligner's and the classifiers' insertions, in time order."""
        detected = [insertion for verdict in self.verdicts for insertion in verdict.insertions]
        aligned = [
            insertion
            for insertion in self.alignment.insertions
            if not any(other.start < insertion.end and insertion.start < other.end for other in detected)
        ]
        return tuple(sorted([*aligned, *detected], key=lambda insertion: insertion.start))

    def shared[T](self, compute: Callable[[Reading], T]) -> T:
        """Return `compute(self)`, memoised on this reading so that several components can share it."""
        if compute not in self._shared_results:
            self._shared_results[compute] = compute(self)
        result: T = self._shared_results[compute]
        return result
