"""Reports over all the assignments of a course."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import NamedTuple

from saywell.classroom.analytics import WeeklyScore, compute_weekly_scores, rank_phone_counts
from saywell.classroom.classroom import Classroom
from saywell.classroom.explanations import format_number
from saywell.classroom.schedules import is_late, resolve_schedule
from saywell.classroom.task_kinds import is_grade_held
from saywell.coach.progress import Mastery
from saywell.store import Attempt
from saywell.store.classroom.records import Assignment, Member, PhoneCounts, Schedule
from saywell.store.classroom.statistics import GradeTotals, PracticeTotals, StatisticsRepository

_MAX_WEAK_PHONES = 3
#: A phone's mastery is reported after this many occurrences.
_MIN_MASTERY_OCCURRENCES = 3


def list_weak_phones(counts: PhoneCounts) -> list[str]:
    """Return the few phones with the highest error rates."""
    return list(rank_phone_counts({phone: pair for phone, pair in counts.items() if pair[1]}))[
        :_MAX_WEAK_PHONES
    ]


class TermGrade(NamedTuple):
    grade: float
    is_late: bool


@dataclass(frozen=True)
class TermRow:
    member: Member
    #: By assignment id. An assignment without a grade is omitted.
    grades: dict[int, TermGrade]
    phone_counts: PhoneCounts
    practice: PracticeTotals

    @property
    def mean_grade(self) -> float | None:
        return fmean(grade for grade, _ in self.grades.values()) if self.grades else None

    @property
    def late_count(self) -> int:
        return sum(grade.is_late for grade in self.grades.values())

    @property
    def weak_phones(self) -> list[str]:
        return list_weak_phones(self.phone_counts)

    def format_grades(self, assignment_ids: Sequence[int]) -> list[str]:
        """Return each grade, with an asterisk if it is late, or a dash."""
        grades = map(self.grades.get, assignment_ids)
        return [format_number(grade.grade) + "*" * grade.is_late if grade else "–" for grade in grades]


@dataclass(frozen=True)
class StudentReport:
    row: TermRow
    weekly_scores: list[WeeklyScore]
    #: From assignments and practice together, lowest first.
    mastery: list[Mastery]
    #: The first and the latest counted recording; empty if there are fewer than two. Never a practice recording.
    compared_attempts: list[Attempt]


class AssignmentRow(NamedTuple):
    student_count: int
    totals: GradeTotals
    #: The number of grades that wait for the teacher to release them.
    held_count: int


def build_assignment_rows(
    classroom: Classroom, assignments: Sequence[Assignment], teacher: Member
) -> dict[int, AssignmentRow]:
    """Summarize each assignment over the active students of the teacher's selected groups, by assignment id."""
    students = classroom.courses.list_students(teacher.course, teacher.selected_groups)
    member_ids = [member.id for member in students if member.active]
    statistics, assignment_ids = (
        StatisticsRepository(classroom.store.database),
        [item.id for item in assignments],
    )
    all_totals = defaultdict(GradeTotals, statistics.get_grade_totals(assignment_ids, member_ids))
    return {
        assignment.id: AssignmentRow(
            len(member_ids),
            totals := all_totals[assignment.id],
            totals.unreviewed_count if is_grade_held(assignment.config) else 0,
        )
        for assignment in assignments
    }


def build_term_rows(
    classroom: Classroom, assignments: Sequence[Assignment], students: Sequence[Member]
) -> list[TermRow]:
    """Return a row for each of `students`, except inactive ones without a grade."""
    statistics, member_ids = (
        StatisticsRepository(classroom.store.database),
        [member.id for member in students],
    )
    assignments_by_id = {assignment.id: assignment for assignment in assignments}

    @cache
    def get_schedule(assignment_id: int, platform_json: str | None, extension: float | None) -> Schedule:
        platform_schedule = Schedule.model_validate_json(platform_json) if platform_json else None
        return resolve_schedule(assignments_by_id[assignment_id], platform_schedule, extension)

    grades: dict[int, dict[int, TermGrade]] = defaultdict(dict)
    rows = statistics.iterate_grade_rows(assignments_by_id, member_ids)
    for member_id, assignment_id, grade, completed, extension, platform_json in rows:
        schedule = get_schedule(assignment_id, platform_json, extension)
        grades[member_id][assignment_id] = TermGrade(grade, is_late(schedule, completed))
    phone_counts, practice = (
        statistics.get_phone_counts(member_ids),
        statistics.get_practice_totals([member.learner for member in students]),
    )
    return [
        TermRow(member, grades[member.id], phone_counts.get(member.id, {}), practice[member.learner])
        for member in students
        if member.active or grades[member.id]
    ]


def compute_mean_grades(rows: Sequence[TermRow]) -> dict[int, float]:
    """Return the mean grade of each assignment that has one, by assignment id."""
    grades = defaultdict(list)
    for row in rows:
        for assignment_id, (grade, _) in row.grades.items():
            grades[assignment_id].append(grade)
    return {assignment_id: fmean(values) for assignment_id, values in grades.items()}


def build_student_report(
    classroom: Classroom, assignments: Sequence[Assignment], member: Member
) -> StudentReport:
    rows = build_term_rows(classroom, assignments, [member]) or [TermRow(member, {}, {}, PracticeTotals())]
    statistics = StatisticsRepository(classroom.store.database)
    all_work = classroom.grading.list_member_work(member.id)
    attempt_ids = sorted(
        attempt_id for work in all_work for attempt_id in work.grade_summary.counted.values()
    )
    compared_ids = (attempt_ids[0], attempt_ids[-1]) if len(attempt_ids) > 1 else ()
    sounds = classroom.coach.get_progress(member.learner).sounds.values()
    return StudentReport(
        row=rows[0],
        weekly_scores=compute_weekly_scores(
            statistics, [assignment.id for assignment in assignments], [member.id]
        ),
        mastery=[sound for sound in sounds if sound.said >= _MIN_MASTERY_OCCURRENCES],
        compared_attempts=list(filter(None, map(classroom.store.attempts.get, compared_ids))),
    )
