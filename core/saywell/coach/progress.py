"""Learner progress: mastery of each phone, score trend, streak and the spaced-repetition schedule."""

import time
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from statistics import fmean

from saywell.results import Record
from saywell.store import Attempt, Learner, Store
from saywell.store.attempts import PhoneSummary
from saywell.store.progress import MasteryRecord

#: A lapse on a phone whose mastery is below this threshold schedules a review.
WEAK_MASTERY_THRESHOLD = 85
#: Each attempt without a lapse, on or after the due date, advances to the next interval.
REVIEW_INTERVAL_DAYS = (1, 3, 7, 14)
#: A mean phone score below this threshold is a lapse even if no occurrence was flagged.
_LAPSE_SCORE_THRESHOLD = 58
#: Decay of the two moving averages for each occurrence of a phone.
_SHORT_TERM_DECAY, _LONG_TERM_DECAY = 0.8, 0.95
#: Limits the weight of one attempt, so that a long passage does not erase the history.
_MAX_DECAY_STEPS = 5
_TREND_WINDOW_ATTEMPTS = 10
#: A longer pause between two recordings is a break, and is not counted as practice time.
_MAX_PRACTICE_PAUSE_SECONDS = 180


class Mastery(Record):
    phone: str
    #: The short-term moving average of the phone's scores, 0-100.
    mastery: int
    #: Number of occurrences.
    said: int
    #: The short-term average minus the long-term average, in points.
    trend: int
    due: date | None


class DailyScore(Record):
    date: date
    score: float
    attempts: int


class Progress(Record):
    #: The number of scored readings. Word retries are not counted.
    attempts: int
    #: Consecutive days with a scored attempt, ending today or yesterday.
    streak: int
    #: The mean of the latest scores minus the mean of the preceding ones; None with fewer than 4 scores.
    trend: int | None
    days: tuple[DailyScore, ...]
    sounds: dict[str, Mastery]
    #: Weak phones with a scheduled review, lowest mastery first.
    weak: tuple[str, ...]


def get_local_date(learner: Learner, timestamp: float | None = None) -> date:
    """Return the date in the learner's time zone at `timestamp` (Unix seconds; the default is now)."""
    timestamp = time.time() if timestamp is None else timestamp
    return datetime.fromtimestamp(timestamp + 60 * learner.utc_offset, UTC).date()


def record_attempt(store: Store, attempt: Attempt) -> None:
    """Add a scored attempt to the aggregates. Call this in the transaction that stores its assessment."""
    for learner_id in store.evidence.list_learner_ids(attempt):
        _add_attempts(store, learner_id, [attempt])


def _add_attempts(store: Store, learner_id: int, attempts: Iterable[Attempt]) -> None:
    if not (learner := store.learners.get(learner_id)):
        return
    stored = {record.phone: record for record in store.progress.list_mastery(learner_id)}
    updated: dict[str, MasteryRecord] = {}
    for attempt in attempts:
        assert attempt.overall is not None
        day = get_local_date(learner, attempt.created)
        if attempt.retry_word is None:
            store.progress.add_daily_score(
                learner_id, day, attempt.overall, _estimate_practice_seconds(store, attempt)
            )
        for phone, summary in store.attempts.get_phone_summaries(attempt.id).items():
            previous = updated.get(phone) or stored.get(phone) or MasteryRecord(phone)
            updated[phone] = _update_mastery(previous, summary, day)
    for record in updated.values():
        store.progress.save_mastery(learner_id, record)


def _estimate_practice_seconds(store: Store, attempt: Attempt) -> float:
    """Return the time since the previous practice reading or, after a break, the attempt's own duration."""
    if attempt.course is not None:
        return 0
    duration = attempt.duration or 0
    interval = attempt.created - (store.attempts.find_previous_practice_time(attempt) or 0)
    return max(interval, duration) if interval - duration <= _MAX_PRACTICE_PAUSE_SECONDS else duration


def _update_mastery(previous: MasteryRecord, summary: PhoneSummary, day: date) -> MasteryRecord:
    occurrence_count = previous.occurrence_count + summary.said

    def update_mean(mean: float, decay: float) -> float:
        # A cumulative mean while there are few occurrences, then an exponential moving average.
        weight = max(summary.said / occurrence_count, 1 - decay ** min(summary.said, _MAX_DECAY_STEPS))
        return mean + (summary.score - mean) * weight

    short_term_mean = update_mean(previous.short_term_mean, _SHORT_TERM_DECAY)
    long_term_mean = update_mean(previous.long_term_mean, _LONG_TERM_DECAY)
    is_lapse = short_term_mean < WEAK_MASTERY_THRESHOLD and (
        summary.wrong > 0 or summary.score < _LAPSE_SCORE_THRESHOLD
    )
    due_date, interval_days = previous.due_date, previous.interval_days
    if is_lapse or (due_date and due_date <= day):
        interval_days = next((days for days in REVIEW_INTERVAL_DAYS if is_lapse or days > interval_days), 0)
        due_date = day + timedelta(interval_days) if interval_days else None
    return MasteryRecord(
        previous.phone, occurrence_count, short_term_mean, long_term_mean, due_date, interval_days
    )


def rebuild_progress(store: Store, *learner_ids: int) -> None:
    """Recompute the aggregates after attempts have been rescored, deleted or shared. Unknown ids are ignored."""
    for learner_id in set(learner_ids):
        store.progress.delete_for_learner(learner_id)
        _add_attempts(store, learner_id, store.evidence.list_attempts(learner_id))


def list_due_phones(store: Store, learner: Learner) -> list[str]:
    """Return the phones that are due for review today, lowest mastery first."""
    return store.progress.list_due_phones(learner.id, get_local_date(learner))


def summarize_progress(store: Store, learner: Learner) -> Progress:
    days = tuple(
        DailyScore(date=day, score=round(score_sum / attempt_count, 1), attempts=attempt_count)
        for day, attempt_count, score_sum in store.progress.list_daily_totals(learner.id)
    )
    sounds = {
        record.phone: Mastery(
            phone=record.phone,
            mastery=round(record.short_term_mean),
            said=record.occurrence_count,
            trend=round(record.short_term_mean - record.long_term_mean),
            due=record.due_date,
        )
        for record in store.progress.list_mastery(learner.id)
    }
    scores = store.evidence.list_recent_scores(learner.id, 2 * _TREND_WINDOW_ATTEMPTS)
    midpoint = len(scores) // 2
    return Progress(
        attempts=sum(day.attempts for day in days),
        streak=_count_streak_days({day.date for day in days}, get_local_date(learner)),
        trend=round(fmean(scores[:midpoint]) - fmean(scores[midpoint:])) if midpoint >= 2 else None,
        days=days,
        sounds=sounds,
        weak=tuple(
            phone for phone, sound in sounds.items() if sound.due and sound.mastery < WEAK_MASTERY_THRESHOLD
        ),
    )


def _count_streak_days(active_days: set[date], today: date) -> int:
    last_day = today if today in active_days else today - timedelta(1)
    return next(
        count for count in range(len(active_days) + 1) if last_day - timedelta(count) not in active_days
    )
