"""The class list of an assignment, and its CSV export."""

import csv
import io
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from saywell.classroom.classroom import Classroom
from saywell.classroom.grading_rules import round_to_int
from saywell.classroom.outbox import DeliveryState, get_delivery_state
from saywell.classroom.schedules import is_work_late
from saywell.store.classroom.outbox import OutboxEntry
from saywell.store.classroom.records import REVIEW_FLAGS, Assignment, GradeSummary, Member, ReviewFlag, Work

#: These flags remain until the teacher acts on the submission. Reviewing the work clears the others.
_PERSISTENT_FLAGS: set[ReviewFlag] = {"model", "copy", "asked"}
_EMPTY_SUMMARY = GradeSummary()
_CSV_HEADER = (
    *("Assignment", "Student", "Platform id", "Group", "Mark", "Automatic mark", "Texts read", "Texts"),
    *("Recordings", "Words correct per minute", "Last recording (UTC)", "Gradebook", "Comment", "Late"),
)


@dataclass(frozen=True)
class ClassListRow:
    member: Member
    work: Work | None
    outbox_entry: OutboxEntry | None
    delivery_state: DeliveryState
    is_late: bool

    @property
    def grade_summary(self) -> GradeSummary:
        return self.work.grade_summary if self.work else _EMPTY_SUMMARY

    @property
    def grade(self) -> float | None:
        return self.work.grade if self.work else None

    @property
    def is_missing(self) -> bool:
        """Whether the student has neither a grade nor a submission."""
        return self.grade is None and not self.grade_summary.recordings

    @property
    def review_flags(self) -> list[ReviewFlag]:
        """The unresolved flags, in descending priority."""
        flags = set(self.grade_summary.doubts)
        if self.work and self.work.reviewed:
            flags &= _PERSISTENT_FLAGS
        elif self.work and self.work.override is not None:
            flags.add("newer")
        return [flag for flag in REVIEW_FLAGS if flag in flags]

    def compute_phone_accuracy(self, phones: Collection[str]) -> int | None:
        """Return the percentage of correct occurrences of `phones`, or None if none of them occurred."""
        counts = [count for phone, count in self.grade_summary.sounds.items() if phone in phones]
        occurrence_count = sum(occurrences for occurrences, _ in counts)
        error_count = sum(errors for _, errors in counts)
        return round_to_int(100 - 100 * error_count / occurrence_count) if occurrence_count else None


def build_class_list(
    classroom: Classroom, assignment: Assignment, groups: Collection[str] = ()
) -> list[ClassListRow]:
    """Return one row per student in `groups`, by review priority. Inactive students without work are excluded."""
    students = classroom.courses.list_students(assignment.course, groups)
    return sorted(_build_rows(classroom, assignment, students), key=_get_review_rank)


def _build_rows(
    classroom: Classroom, assignment: Assignment, students: Iterable[Member]
) -> list[ClassListRow]:
    work_by_member = {work.member: work for work in classroom.grading.list_work(assignment.id)}
    entries_by_work = {entry.work: entry for entry in classroom.outbox.list_entries(assignment.id)}
    has_line_item = bool(assignment.line_item_url)
    rows = []
    for member in students:
        work = work_by_member.get(member.id)
        entry = entries_by_work.get(work.id) if work else None
        state = get_delivery_state(work, entry, has_line_item=has_line_item)
        row = ClassListRow(member, work, entry, state, is_late=bool(work and is_work_late(assignment, work)))
        if member.active or not row.is_missing:
            rows.append(row)
    return rows


def _get_review_rank(row: ClassListRow) -> int:
    """Rank flagged work first, then gradebook problems, held grades, other work, and missing work."""
    if flags := row.review_flags:
        return REVIEW_FLAGS.index(flags[0])
    categories = (
        row.delivery_state in ("failed", "differs"),
        row.delivery_state == "held",
        not row.is_missing,
        True,
    )
    return len(REVIEW_FLAGS) + categories.index(True)


def find_next_to_review(rows: list[ClassListRow], *, exclude_member_id: int | None = None) -> Member | None:
    """Return the first student in `rows` whose submissions are flagged or have not been reviewed."""
    candidates = (
        row.member
        for row in rows
        if row.work and row.grade_summary.recordings and (row.review_flags or not row.work.reviewed)
    )
    return next((member for member in candidates if member.id != exclude_member_id), None)


def export_grades_csv(
    classroom: Classroom, assignments: list[Assignment], groups: Collection[str] = ()
) -> bytes:
    """Return UTF-8 CSV with a byte order mark, and one row per student and assignment."""
    buffer = io.StringIO()
    # Without quotes, a spreadsheet that splits at semicolons would split comments into several cells.
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(_CSV_HEADER)
    list_students = cache(classroom.courses.list_students)
    for assignment in assignments:
        is_standalone = classroom.courses.get(assignment.course).is_standalone
        for row in _build_rows(classroom, assignment, list_students(assignment.course, tuple(groups))):
            member, summary = row.member, row.grade_summary
            last_submitted = summary.last and f"{datetime.fromtimestamp(summary.last, UTC):%Y-%m-%d %H:%M}"
            cells = (
                *(
                    assignment.title,
                    member.display_name,
                    member.subject,
                    ", ".join(member.groups),
                    row.grade,
                    summary.mark,
                ),
                *(
                    summary.done_count,
                    len(assignment.config.items),
                    summary.recordings,
                    summary.wcpm,
                    last_submitted,
                ),
                *(_format_status(row, is_standalone), row.work.comment if row.work else ""),
                "late" if row.is_late else "",
            )
            writer.writerow(map(_escape_formula, cells))
    return buffer.getvalue().encode("utf-8-sig")


def _format_status(row: ClassListRow, is_standalone: bool) -> str:
    if row.is_missing:
        return "missing"
    return "released" if is_standalone and row.delivery_state == "nowhere" else row.delivery_state


def _escape_formula(cell: object) -> object:
    """Prefix an apostrophe to a string that a spreadsheet would evaluate as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if is_formula else cell
