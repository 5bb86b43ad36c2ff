"""Opening, due and closing dates. Times are Unix seconds."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

from saywell.classroom.errors import ClassroomError
from saywell.i18n.dates import format_date_and_time
from saywell.i18n.messages import Message, format_message
from saywell.store.classroom.records import Assignment, Schedule, Work

_MIN_YEAR, _MAX_YEAR = 2000, 2200


def resolve_schedule(
    assignment: Assignment, platform_schedule: Schedule | None = None, extension: float | None = None
) -> Schedule:
    """Return the dates that apply to a student with these `Work` fields; without them, to the class."""
    platform, own = platform_schedule or assignment.platform_schedule, assignment.schedule
    due, closes = platform.due or own.due, platform.closes or own.closes
    if extension:
        due, closes = max(extension, due or 0), closes and max(extension, closes)
    return Schedule(opens=platform.opens or own.opens, due=due, closes=closes)


def resolve_work_schedule(assignment: Assignment, work: Work) -> Schedule:
    return resolve_schedule(assignment, work.platform_schedule, work.extension)


def find_schedule_refusal(schedule: Schedule, now: float | None = None) -> str | None:
    """Return the key under `refused` in `classroom.toml` if `now` is outside `schedule`."""
    now = now or time.time()
    if schedule.opens and now < schedule.opens:
        return "not_open"
    return "past_closing" if schedule.closes and now > schedule.closes else None


def is_late(schedule: Schedule, completed: float | None) -> bool:
    return bool(schedule.due and completed and completed > schedule.due)


def is_work_late(assignment: Assignment, work: Work) -> bool:
    """Return whether something that counts towards the grade was handed in after the student's due date."""
    summary = work.grade_summary
    completed = summary.completed or (summary.last if summary.counted else None)
    return is_late(resolve_work_schedule(assignment, work), completed)


def validate_schedule(schedule: Schedule) -> Schedule:
    times = [value for _, value in schedule if value]
    if times != sorted(times):
        raise ClassroomError("The dates must be in order: opens, due, closes.")
    return schedule


def parse_local_time(text: str, time_zone: str) -> float | None:
    """Parse an ISO 8601 local time in `time_zone`; None if `text` is blank. Raises `ClassroomError`."""
    if not text.strip():
        return None
    try:
        local_time = datetime.fromisoformat(text.strip())
    except ValueError:
        local_time = None
    if not local_time or not _MIN_YEAR <= local_time.year <= _MAX_YEAR:
        raise ClassroomError("Enter a date and a time, such as 2030-03-14 17:00.")
    return local_time.replace(tzinfo=local_time.tzinfo or ZoneInfo(time_zone)).timestamp()


def format_local_time(timestamp: float, time_zone: str, pattern: str | None = None) -> str:
    """Format with a `strftime` pattern or, by default, in full and in the current language."""
    moment = datetime.fromtimestamp(timestamp, ZoneInfo(time_zone))
    return moment.strftime(pattern) if pattern else format_date_and_time(moment)


def list_current_dates(schedule: Schedule) -> list[tuple[str, float]]:
    """Return (field name, time) for each date that is set, except a past opening date."""
    return [(name, value) for name, value in schedule if value and (name != "opens" or value > time.time())]


def list_date_messages(assignment: Assignment, work: Work, time_zone: str) -> list[Message]:
    """Describe the student's current dates, and whether their work is late."""
    messages = [
        format_message(f"classroom.dates.{name}", time=format_local_time(timestamp, time_zone))
        for name, timestamp in list_current_dates(resolve_work_schedule(assignment, work))
    ]
    return messages + [format_message("classroom.dates.late")] * is_work_late(assignment, work)
