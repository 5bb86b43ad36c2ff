"""The result types. `Assessment.to_json()` defines the public JSON format."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from saywell.errors import Reason, Rejection

Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
#: `read` is a reading of a known text; `free` is speech that is assessed against its own transcript.
Mode = Literal["read", "free"]
Score = Annotated[int, Field(ge=0, le=100)]
PhoneError = Literal["substituted", "omitted", "distorted"]
WordError = Literal["mispronounced", "omitted"]
Grade = Literal["correct", "close", "deviation", "error"]
#: The cause of a vowel error: tongue position too high or too low, or duration too short.
Diagnosis = Literal["too_high", "too_low", "too_short"]
#: `word` is speech that is not in the text; `vowel` is epenthetic, as in "estreet"; `consonant` is the L of "place"
#: for "pace".
InsertionKind = Literal["repetition", "filler", "word", "vowel", "consonant"]
#: The insertion kinds that belong to a word's pronunciation. The others are disfluencies.
PHONE_INSERTION_KINDS: tuple[InsertionKind, ...] = ("vowel", "consonant")
ProsodyIssueKind = Literal["pause_in_phrase", "missing_pause", "flat_pitch", "wrong_tune", "whispered"]


class Record(BaseModel):
    """An immutable model that rejects unknown fields and non-finite floats."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class PhoneResult(Record):
    phone: str
    ipa: str
    start: Seconds
    end: Seconds
    score: Score
    error: PhoneError | None = None
    heard: str | None = None
    heard_ipa: str | None = None
    #: The probability of the error, 0-1; null if the phone is not flagged.
    confidence: float | None = None
    grade: Grade = "correct"
    diagnosis: Diagnosis | None = None
    #: The lexical stress of a vowel: 1 primary, 2 secondary, 0 none.
    stress: int | None = None
    #: F1 and F2 of a flagged vowel, in hertz.
    formants: tuple[float, float] | None = None


class WordResult(Record):
    text: str
    start: Seconds
    end: Seconds
    score: Score
    stress: Score
    error: WordError | None = None
    #: The wrong syllable was stressed.
    stress_error: bool = False
    guessed: bool = False
    #: A token that need not be read, such as a speaker label. It has no phones and affects no score.
    optional: bool = False
    #: In free speech, the recogniser is unsure that this is the word that was meant. It is never flagged.
    uncertain: bool = False
    #: Other words that an `uncertain` word may have been, the most likely first.
    alternatives: tuple[str, ...] = ()
    #: The word's character offsets in `Assessment.text`, including its `{...}` override.
    span: tuple[int, int] = (0, 0)
    phones: tuple[PhoneResult, ...]


class Insertion(Record):
    start: Seconds
    end: Seconds
    kind: InsertionKind
    #: The index in `words` of the following word or, for a vowel or consonant, of the containing word.
    word: int | None = None
    #: The inserted phones, in ARPAbet with spaces between them, if they were recognised.
    heard: str | None = None


class ProsodyIssue(Record):
    kind: ProsodyIssueKind
    start: Seconds
    end: Seconds
    #: The index in `words` of the word before the pause, or of the phrase's last word. Null for the whole reading.
    word: int | None = None


class Scores(Record):
    overall: Score
    accuracy: Score
    fluency: Score
    prosody: Score
    completeness: Score


class FluencyMeasures(Record):
    #: Phones per second, including and excluding pauses.
    speech_rate: float
    articulation_rate: float
    #: Speaking time as a fraction of the reading's duration.
    phonation_ratio: float
    #: The mean number of phones between pauses.
    mean_run: float
    mean_pause: Seconds
    #: The mean ratio of each word's duration to its native duration.
    word_duration_ratio: float


class Vocabulary(Record):
    word_count: int
    distinct_word_count: int
    #: The mean fraction of distinct words in each run of 25, which does not depend on the answer's length.
    #: Null for a shorter answer.
    diversity: float | None


class SpeechMeasures(Record):
    """The measures of free speech. `Assessment.prosody_issues` and `insertions` have the times of what is counted."""

    #: From the first word to the last, including pauses. Fillers and repetitions are not words.
    words_per_minute: float
    pauses_in_phrases: int
    fillers: int
    repetitions: int
    flat_pitch: bool
    vocabulary: Vocabulary


class Intonation(Record):
    """Two pitch contours on the learner's time axis, in semitones from each median; null if unvoiced."""

    score: Score
    distance: float
    source: Literal["recording", "predicted"]
    times: tuple[float, ...]
    learner: tuple[float | None, ...]
    reference: tuple[float | None, ...]


class Assessment(Record):
    status: Literal["scored", "rejected"]
    mode: Mode = "read"
    #: In free speech, the transcript.
    text: str | None = None
    duration: Seconds | None = None
    scores: Scores | None = None
    words: tuple[WordResult, ...] = ()
    insertions: tuple[Insertion, ...] = ()
    prosody_issues: tuple[ProsodyIssue, ...] = ()
    fluency: FluencyMeasures | None = None
    intonation: Intonation | None = None
    #: Present for free speech.
    speech: SpeechMeasures | None = None
    #: Present when the recording has a video stream.
    lips: dict[str, JsonValue] | None = None
    #: Additional output of plugins, under keys of their choice.
    extras: dict[str, JsonValue] | None = None
    #: The version of each component that produced this result.
    models: dict[str, str] | None = None
    reason: Reason | None = None
    message: str | None = None

    @classmethod
    def rejected(cls, rejection: Rejection, mode: Mode = "read") -> Assessment:
        return cls(status="rejected", mode=mode, reason=rejection.reason, message=rejection.message)

    def to_json(self, *, indent: int | None = None) -> str:
        return self.model_dump_json(indent=indent, exclude=self._get_excluded_fields())

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=self._get_excluded_fields())

    def _get_excluded_fields(self) -> set[str]:
        null_fields = {name for name, value in self if value is None}
        if self.status == "scored":
            return null_fields
        # A rejected reading is documented as having only a status, a reason and a message.
        mode_field = {"mode"} if self.mode == "read" else set()
        return null_fields | mode_field | {"words", "insertions", "prosody_issues"}
