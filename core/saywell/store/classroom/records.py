"""Records of the classroom tables. A `validation_alias` names the column of a field. Times are Unix seconds.

`ResultSummary` and `GradeSummary` are stored as JSON, so renaming one of their fields requires a migration.
"""

import time
from typing import Annotated, Literal

from pydantic import Field

from saywell.i18n import messages
from saywell.results import Record, Scores
from saywell.store.attempts import AttemptStatus
from saywell.store.classroom.assignment_config import AssignmentConfig
from saywell.store.columns import JsonColumn
from saywell.store.tokens import hash_token

#: A `designer` edits assignments but cannot view student work. A `tester` is a platform's test student:
#: its grades are delivered, but reports exclude it.
Role = Literal["student", "tester", "teacher", "designer"]
STUDENT_ROLES: tuple[Role, ...] = ("student", "tester")
#: Why a submission is held for review: it matches the model audio, or an earlier submission.
HoldReason = Literal["model", "copy"]
#: Why work needs the teacher's attention: a `HoldReason`, a review request (`asked`), an attempt made after
#: the grade was overridden (`newer`), low-confidence errors (`unsure`), or low completeness (`unread`).
ReviewFlag = Literal["model", "copy", "asked", "newer", "unsure", "unread"]
#: In descending priority.
REVIEW_FLAGS: tuple[ReviewFlag, ...] = ("model", "copy", "asked", "newer", "unsure", "unread")
#: Maps a phone to (occurrence count, error count).
type PhoneCounts = dict[str, tuple[int, int]]
#: A standalone course has no platform. Each has a `Course.site` of its own, which starts with this prefix.
STANDALONE_SITE_PREFIX = "class:"
#: The `Member.group_filter` that selects the teacher's own groups.
OWN_GROUPS = "*"


class Schedule(Record):
    """An assignment's dates. None means no limit."""

    opens: float | None = None
    due: float | None = None
    closes: float | None = None


class Course(Record):
    id: int
    #: Identifies the platform registration.
    site: str
    #: The LTI deployment id and context id.
    deployment: str
    context: str
    title: str
    #: The NRPS membership endpoint.
    roster_url: str | None = Field(validation_alias="roster")
    #: Time of the last roster request, whether it succeeded or failed.
    roster_synced: float | None = Field(validation_alias="roster_read")
    roster_error: str | None
    #: An IANA time zone name, in which dates are entered and shown.
    time_zone: str
    #: (the platform's group name, the teacher's name for it) pairs.
    group_renames: Annotated[tuple[tuple[str, str], ...], JsonColumn]
    #: The token of a standalone course's join link. It is valid only while it has a stored credential.
    join_token: str | None

    @property
    def is_standalone(self) -> bool:
        return self.site.startswith(STANDALONE_SITE_PREFIX)


class Member(Record):
    """One platform user in one course."""

    id: int
    course: int
    #: The platform's user id.
    subject: str
    learner: int
    role: Role
    name: str
    #: The group that a teacher has set in Saywell.
    team: str
    #: False once the roster no longer lists the member.
    active: bool
    fluency_exempt: bool
    #: The groups that the platform last reported.
    platform_groups: Annotated[tuple[str, ...], JsonColumn]
    #: The students that a teacher's pages list: a group name, `OWN_GROUPS`, or "" for all.
    group_filter: str
    #: The student has asked for a chat message before each due date.
    wants_reminders: bool

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.platform_groups, self.team))))

    @property
    def selected_groups(self) -> tuple[str, ...]:
        """The groups that `group_filter` selects; empty for all students."""
        return self.groups if self.group_filter == OWN_GROUPS else tuple(filter(None, [self.group_filter]))

    @property
    def display_name(self) -> str:
        """The name or, if the platform withholds it, a pseudonym that is also shown to the student."""
        return self.name or f"Student {hash_token(self.subject)[:6].upper()}"


class AssignmentTemplate(Record):
    """An assignment as it was first created. Its token stays in the resource link through course copies."""

    course: int
    #: The context id of `course`.
    context: str
    config: Annotated[AssignmentConfig, JsonColumn] = Field(validation_alias="plan")
    #: The initial dates in `course`. A copy gets none.
    schedule: Annotated[Schedule, JsonColumn]


class Assignment(Record):
    id: int
    course: int
    #: The LTI resource link id.
    link: str
    #: The token of its `AssignmentTemplate`.
    token: str
    title: str
    #: The AGS line item that receives its grades.
    line_item_url: str | None = Field(validation_alias="gradebook")
    #: The AGS scopes of the latest launch.
    gradebook_scopes: Annotated[tuple[str, ...], JsonColumn]
    #: True once the grades that the line item already had, as in a restored course, have been read.
    grades_imported: bool
    #: Time of the last periodic check of its access list and grades on the platform.
    synced: float
    #: For a copy with an ambiguous source, the ids of the assignments that the teacher must choose from.
    source_candidates: Annotated[tuple[int, ...], JsonColumn]
    closed: bool
    #: The dates that a teacher has set in Saywell, and those of the latest staff launch, which take precedence.
    schedule: Annotated[Schedule, JsonColumn]
    platform_schedule: Annotated[Schedule, JsonColumn]
    config: Annotated[AssignmentConfig, JsonColumn] = Field(validation_alias="plan")


class ResultSummary(Record):
    """The part of an assessment that grading and reports use, after the teacher's corrections."""

    scores: Scores
    words_correct: int
    #: Duration from the start of the first word to the end of the last.
    seconds: float
    #: Indexes of the words with errors.
    flagged: tuple[int, ...]
    #: True if many words have only low-confidence errors.
    unsure: bool
    sounds: PhoneCounts


class Submission(Record):
    """An attempt at one assignment item."""

    attempt: int
    work: int
    #: The `AssignmentItem.key`.
    item: str
    status: AttemptStatus
    created: float
    hold_reason: HoldReason | None = Field(default=None, validation_alias="held")
    #: Discarded by the teacher: it is not graded and does not consume an attempt.
    discarded: bool = False
    review_requested: bool = Field(default=False, validation_alias="asked")
    #: The teacher's grade for this submission, 0-100.
    manual_grade: float | None = Field(default=None, validation_alias="given")
    #: Indexes of the words whose errors the teacher overturned.
    overturned: Annotated[tuple[int, ...], JsonColumn] = ()
    #: The subset of `overturned` that results from accepting a pronunciation for the whole class.
    accepted: Annotated[tuple[int, ...], JsonColumn] = ()
    #: True once it has a result, so that any later result comes from rescoring.
    assessed: bool = False
    #: The maximum of each score over all its results, without overturned words.
    baseline_scores: Annotated[Scores | None, JsonColumn] = None
    #: Queued for rescoring, because the item's text accepts an additional pronunciation.
    stale: bool = False
    #: None until the attempt is scored.
    result_summary: Annotated[ResultSummary | None, JsonColumn] = Field(
        default=None, validation_alias="tally"
    )

    @property
    def scores(self) -> Scores | None:
        return self.result_summary.scores if self.result_summary else None

    @property
    def consumes_attempt(self) -> bool:
        """Whether it counts towards the item's attempt limit."""
        return not self.discarded and (self.status == "pending" or self.result_summary is not None)

    @property
    def is_gradable(self) -> bool:
        has_grade = self.manual_grade is not None or self.result_summary is not None
        return has_grade and not (self.discarded or self.hold_reason)

    @property
    def status_message(self) -> str:
        """Its status for the student; empty if it was scored normally."""
        conditions = {
            "discarded": self.discarded,
            "given": self.manual_grade is not None,
            "asked": self.review_requested,
            "pending": self.status == "pending",
            "rejected": self.result_summary is None,
            "held": self.hold_reason,
        }
        message_keys = (f"classroom.recording.{name}" for name, applies in conditions.items() if applies)
        return next(map(messages.format_text, message_keys), "")


class ItemResult(Record):
    """The result of an item that takes no recording."""

    work: int
    #: The `AssignmentItem.key`.
    item: str
    topic: str | None
    #: None while a lesson is in progress.
    grade: float | None
    #: When `grade` was earned or, while it is None, when the lesson was started.
    created: float


class GradeSummary(Record):
    """The computed grade and statistics of one student's submissions, before any override."""

    #: The greater of `earned_grade` and `Work.minimum_grade`.
    mark: float | None = None
    #: The grade, 0-100, from the submissions alone; None if none is gradable.
    earned_grade: float | None = None
    #: Maps an item key to the id of its counted attempt.
    counted: dict[str, int] = Field(default_factory=dict)
    #: Words correct per minute, over the counted attempts.
    wcpm: int | None = None
    sounds: PhoneCounts = Field(default_factory=dict)
    #: Mean grades of the first and the last attempts, over items with more than one attempt.
    retried: tuple[float, float] | None = None
    doubts: tuple[ReviewFlag, ...] = ()
    #: Number of submissions, excluding discarded ones.
    recordings: int = 0
    #: Time of the latest submission.
    last: float | None = None
    #: Maps the key of an item that takes no recording to its grade.
    item_grades: dict[str, float] = Field(default_factory=dict)
    #: Time of the latest counted submission or item result. Summaries from release 0.1.0 have only `last`.
    completed: float | None = None

    @property
    def done_count(self) -> int:
        return len(self.counted) + len(self.item_grades)


class Work(Record):
    """One member's grading state on one assignment."""

    id: int
    assignment: int
    member: int
    #: A grade from before an edit, a rescoring or a course restore. It applies while the earned one is lower.
    minimum_grade: float | None
    #: When the access from the member's last launch ends; None if they have never launched the assignment.
    access_expires: float | None
    #: True if the gradebook was found to hold `gradebook_grade`, which Saywell did not send.
    gradebook_differs: bool
    gradebook_grade: float | None
    extra_attempts: int
    #: The teacher's grade, which replaces the computed one.
    override: float | None
    comment: str
    #: The teacher has reviewed it since its latest scored submission. This also releases a held grade.
    reviewed: bool = Field(validation_alias="checked")
    grade_summary: Annotated[GradeSummary, JsonColumn] = Field(validation_alias="standing")
    #: The dates of the student's latest launch, which may be individual; None before any launch.
    platform_schedule: Annotated[Schedule | None, JsonColumn]
    #: The student's own due date.
    extension: float | None
    #: The due date of which the student was last reminded.
    reminded_due: float | None
    #: Maps the key of an item with a preparation time to the time at which the student revealed it.
    item_start_times: Annotated[dict[str, float], JsonColumn]

    @property
    def grade(self) -> float | None:
        return self.grade_summary.mark if self.override is None else self.override

    @property
    def has_access(self) -> bool:
        return (self.access_expires or 0) > time.time()

    @property
    def uses_minimum_grade(self) -> bool:
        """Whether `grade` is `minimum_grade`, because the submissions alone would give less."""
        earned_grade = self.grade_summary.earned_grade or 0
        return self.override is None and self.minimum_grade is not None and self.minimum_grade > earned_grade
