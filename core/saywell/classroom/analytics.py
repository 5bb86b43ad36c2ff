"""Phone error statistics, score trends and grade comparisons for a course."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from statistics import mode
from typing import NamedTuple

from saywell.classroom.classroom import Classroom
from saywell.classroom.comparisons import Comparison, compare_independent, compare_paired
from saywell.classroom.courses import compute_sort_key
from saywell.classroom.grading_rules import sum_phone_counts
from saywell.store.classroom.records import Assignment, Member, PhoneCounts, Work
from saywell.store.classroom.statistics import MeanGrades, StatisticsRepository

#: Added to a phone's occurrence count when ranking, so that a single error does not outrank a frequent one.
_SMOOTHING_COUNT = 5
_MAX_EXAMPLES_PER_PHONE = 3


class ErrorExample(NamedTuple):
    """A word in which a student mispronounced a phone."""

    member: Member
    attempt_id: int
    word_index: int
    word_text: str
    heard: str | None
    heard_ipa: str | None


@dataclass(frozen=True)
class DifficultPhone:
    phone: str
    occurrence_count: int
    error_count: int
    #: The number of students with at least one error.
    student_count: int
    examples: list[ErrorExample]

    @property
    def substitute(self) -> str | None:
        """The phone that was heard instead in most of `examples`."""
        heard_phones = [example.heard for example in self.examples if example.heard]
        return mode(heard_phones) if heard_phones else None


class WeeklyScore(NamedTuple):
    #: The Monday of the week, in UTC.
    week_start: date
    #: The mean over students of each student's mean overall score.
    mean_score: float
    student_count: int


def rank_phone_counts(counts: PhoneCounts) -> PhoneCounts:
    """Return `counts` in descending order of smoothed error rate."""
    return dict(sorted(counts.items(), key=lambda pair: -pair[1][1] / (pair[1][0] + _SMOOTHING_COUNT)))


def compute_weekly_scores(
    statistics: StatisticsRepository, assignment_ids: Collection[int], member_ids: Collection[int]
) -> list[WeeklyScore]:
    return [
        WeeklyScore(datetime.fromtimestamp(week_start, UTC).date(), mean_score, student_count)
        for week_start, mean_score, student_count in statistics.list_weekly_scores(assignment_ids, member_ids)
    ]


class CourseAnalytics:
    """Statistics over the students of a course, restricted to `assignments`."""

    def __init__(
        self,
        classroom: Classroom,
        course_id: int,
        assignments: Sequence[Assignment],
        groups: Collection[str] = (),
    ) -> None:
        """`assignments` is one assignment, or all those of the course. `groups` restricts the students."""
        self._grading = classroom.grading
        self._statistics = StatisticsRepository(classroom.store.database)
        self._assignment_ids = [assignment.id for assignment in assignments]
        self._students = {member.id: member for member in classroom.courses.list_students(course_id, groups)}

    def _list_graded_work(self, assignment_id: int) -> list[Work]:
        all_work = self._grading.list_work(assignment_id)
        return [work for work in all_work if work.member in self._students and work.grade is not None]

    def has_grades(self, assignment: Assignment) -> bool:
        return bool(self._get_grades(assignment))

    def _get_grades(self, assignment: Assignment) -> dict[int, float]:
        """Return the grades on one assignment, by member id."""
        rows = self._statistics.iterate_grade_rows([assignment.id], self._students)
        return {member_id: grade for member_id, _, grade, *_ in rows}

    @cached_property
    def _mean_grades(self) -> dict[int, MeanGrades]:
        return self._statistics.get_mean_grades(self._assignment_ids, self._students)

    @cached_property
    def student_phone_counts(self) -> list[tuple[Member, PhoneCounts]]:
        """The phone counts over the counted attempts of each graded student."""
        if len(self._assignment_ids) == 1:
            all_work = self._list_graded_work(self._assignment_ids[0])
            counts = {work.member: work.grade_summary.sounds for work in all_work}
        else:
            counts = self._statistics.get_phone_counts(self._students)
        return [(member, counts[member.id]) for member in self._students.values() if member.id in counts]

    @cached_property
    def phone_counts(self) -> PhoneCounts:
        """The phone counts of all students, in descending order of smoothed error rate."""
        return rank_phone_counts(sum_phone_counts(counts for _, counts in self.student_phone_counts))

    def find_substitutions(self) -> dict[str, str | None]:
        """Map the phones with the highest error rates to what is heard instead, most difficult first."""
        return {difficult.phone: difficult.substitute for difficult in self.list_difficult_phones()}

    @property
    def teams(self) -> list[str]:
        return sorted(
            {group for member in self._students.values() for group in member.groups}, key=compute_sort_key
        )

    def list_difficult_phones(self, limit: int = 5) -> list[DifficultPhone]:
        """Return the phones with the highest error rates, with examples from the most affected students."""
        difficult_phones = []
        for phone, (occurrence_count, error_count) in list(self.phone_counts.items())[:limit]:
            if error_count:
                members = self._list_students_with_errors(phone)
                examples = (self._find_example(member, phone) for member in members[:_MAX_EXAMPLES_PER_PHONE])
                difficult_phones.append(
                    DifficultPhone(
                        phone, occurrence_count, error_count, len(members), list(filter(None, examples))
                    )
                )
        return difficult_phones

    def _list_students_with_errors(self, phone: str) -> list[Member]:
        """Return the students with errors on `phone`, in descending order of error count."""
        pairs = [(counts.get(phone, (0, 0))[1], member) for member, counts in self.student_phone_counts]
        return [member for error_count, member in sorted(pairs, key=lambda pair: -pair[0]) if error_count]

    def _find_example(self, member: Member, phone: str) -> ErrorExample | None:
        """Find an error on `phone` in the member's counted attempts, preferring the latest attempt."""
        attempt_ids = [
            attempt_id
            for work in self._grading.list_member_work(member.id)
            if work.assignment in self._assignment_ids and work.grade_summary.sounds.get(phone, (0, 0))[1]
            for attempt_id in work.grade_summary.counted.values()
        ]
        for attempt_id in sorted(attempt_ids, reverse=True):
            submission = self._grading.get_submission(attempt_id)
            summary = submission and submission.result_summary
            if submission and summary and summary.sounds.get(phone, (0, 0))[1]:
                assessment = self._grading.get_assessment(submission)
                for word_index, word in enumerate(assessment.words if assessment else ()):
                    for result in word.phones:
                        if result.phone == phone and result.error and word.error != "omitted":
                            return ErrorExample(
                                member, attempt_id, word_index, word.text, result.heard, result.heard_ipa
                            )
        return None

    def compute_weekly_scores(self) -> list[WeeklyScore]:
        """Return the mean overall score of each week with submissions, in chronological order."""
        return compute_weekly_scores(self._statistics, self._assignment_ids, self._students)

    def compare_retries(self) -> Comparison:
        """Compare first with last attempts, over the students who attempted an item more than once."""
        first_grades, last_grades = {}, {}
        for member_id, (_, first_grade, last_grade) in self._mean_grades.items():
            if first_grade is not None and last_grade is not None:
                first_grades[member_id], last_grades[member_id] = first_grade, last_grade
        return compare_paired(("First attempt", first_grades), ("Last attempt", last_grades))

    def compare_assignments(self, before: Assignment, after: Assignment) -> Comparison:
        """Compare the grades of the students who have a grade on both assignments."""
        return compare_paired(
            (before.title, self._get_grades(before)), (after.title, self._get_grades(after))
        )

    def compare_teams(self, first_team: str, second_team: str) -> Comparison:
        """Compare the students' mean grades between two groups."""

        def collect_grades(team: str) -> list[float]:
            return [
                means.grade
                for member_id, means in self._mean_grades.items()
                if team in self._students[member_id].groups
            ]

        return compare_independent(
            (first_team, collect_grades(first_team)), (second_team, collect_grades(second_team))
        )
