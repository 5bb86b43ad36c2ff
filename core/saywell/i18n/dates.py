"""Formats dates in the current language, with Babel's CLDR data."""

from datetime import date, datetime, timedelta

from saywell.i18n.languages import SOURCE_LANGUAGE, get_language, load_locale


def format_long_date(day: date) -> str:
    """Format the weekday, day and month: `Thursday 7 January`."""
    return _format_skeleton("MMMMEEEEd", day, source_text=f"{day:%A} {day.day} {day:%B}")


def format_date_and_time(moment: datetime) -> str:
    """Format an aware `moment`: `Thursday 7 January 17:00 CET`. A year other than the present one is included."""
    day = format_long_date(moment)
    if moment.year != datetime.now(moment.tzinfo).year:
        day = _format_skeleton("yMMMMEEEEd", moment, source_text=f"{day} {moment.year}")
    return f"{day} {moment:%H:%M %Z}"


def format_duration(seconds: float) -> str:
    """Format a rounded duration in one unit: `45 seconds`, `3 days`."""
    from babel.dates import format_timedelta

    return format_timedelta(timedelta(seconds=seconds), threshold=2, locale=load_locale(get_language()))


def format_weekday(day: date) -> str:
    """Format the abbreviated weekday: `Thu`."""
    return _format_skeleton("E", day, source_text=f"{day:%a}")


def _format_skeleton(skeleton: str, day: date, *, source_text: str) -> str:
    if (language := get_language()) == SOURCE_LANGUAGE:
        return source_text
    from babel.dates import format_skeleton

    return format_skeleton(skeleton, day, locale=load_locale(language))
