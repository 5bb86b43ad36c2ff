"""The end of a lesson or review: before and after, the mastery decision, the review date and the level."""

import itertools
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from saywell.coach.evidence import Evidence, Target, WordRef, count_targets, is_complete, list_targets
from saywell.coach.placement import compute_max_level
from saywell.coach.progress import get_local_date
from saywell.coach.wording import format_date, format_topic
from saywell.i18n.messages import Message, format_message
from saywell.results import Record
from saywell.store import Exercise, Learner, Store
from saywell.store.lesson_runs import LessonRun, Outcome

#: A lesson is reviewed after the first interval, and each mastered review advances to the next.
REVIEW_INTERVAL_DAYS = (1, 3, 7, 14, 30)
#: Mastery requires this fraction of correct targets, among at least this many, in first tries at sentences.
_MASTERY_RATIO, _MIN_MASTERY_TARGETS = 0.8, 3
#: The number of topics that must be mastered at a level to advance to the next.
_TOPICS_PER_LEVEL = 3
#: `before` is taken from the latest readings, up to this many, until it has this many targets.
_RECENT_ATTEMPT_COUNT, _BEFORE_TARGET_COUNT = 40, 6

#: Targets by attempt id.
type _Targets = Mapping[int, Sequence[Target]]


class LessonSummary(Record):
    topic: str
    #: For a review, the previous run's `after`. Otherwise earlier readings or, if they have no targets, the
    #: first tries at the run's words and pairs.
    before: Evidence
    #: The first tries at the run's sentences.
    after: Evidence
    listening: Evidence
    before_clip: WordRef | None
    after_clip: WordRef | None
    outcome: Outcome
    review_date: date | None
    #: Set if the run raised the learner's level.
    new_level: int | None

    @property
    def messages(self) -> list[Message]:
        """The outcome, the counts and the next steps."""
        counts = [
            format_message(f"turns.summary.{name}", correct=evidence.correct, total=evidence.total)
            for name, evidence in (
                ("before", self.before),
                ("after", self.after),
                ("listening", self.listening),
            )
            if evidence.total
        ]
        return [self.outcome_message, *counts, *self.schedule_messages]

    @property
    def outcome_message(self) -> Message:
        return format_message(f"turns.summary.{self.outcome}", topic=format_topic(self.topic))

    @property
    def schedule_messages(self) -> list[Message]:
        if self.review_date:
            messages = [format_message("turns.summary.review", date=format_date(self.review_date))]
        else:
            messages = [
                format_message(
                    "turns.summary.retired" if self.outcome == "mastered" else "turns.summary.replanned"
                )
            ]
        if self.new_level:
            messages.append(format_message(f"turns.summary.level_{self.new_level}"))
        return messages


def finish_lesson(store: Store, learner: Learner, run: LessonRun, steps: Sequence[Exercise]) -> None:
    """Store the run's summary and review date, and raise the learner's level if it has been earned."""
    assert run.topic
    previous_run = store.lesson_runs.get_latest_by_topic(run.learner).get(run.topic)
    previous_steps = (
        store.exercises.list_steps(previous_run.id) if previous_run and run.kind == "review" else ()
    )
    before = (
        _load_first_tries(store, previous_steps, ("sentences", "unseen"))
        or _load_earlier_targets(store, run)
        or _load_first_tries(store, steps, ("words", "pairs"))
    )
    unseen = _load_first_tries(store, steps, ("unseen",))
    after = {**unseen, **_load_first_tries(store, steps, ("sentences",))}
    before_evidence, after_evidence = (
        count_targets(itertools.chain(*item.values())) for item in (before, after)
    )
    outcome = _decide_outcome(before_evidence, after_evidence) if unseen else "incomplete"
    interval_days = _select_interval_days(run, previous_run, outcome)
    review_date = get_local_date(learner) + timedelta(interval_days) if interval_days else None
    new_level = _find_earned_level(store, learner, run) if outcome == "mastered" else None
    answers = [step.is_answer_correct for step in steps if step.is_answer_correct is not None]
    summary = LessonSummary(
        topic=run.topic,
        before=before_evidence,
        after=after_evidence,
        listening=Evidence(correct=sum(answers), total=len(answers)),
        before_clip=_select_clip(before, prefer_correct=False),
        after_clip=_select_clip(after, prefer_correct=True),
        outcome=outcome,
        review_date=review_date,
        new_level=new_level,
    )
    store.lesson_runs.save_result(
        run.id, summary.model_dump_json(), outcome=outcome, due=review_date, interval_days=interval_days
    )
    if new_level:
        store.learners.update(learner.id, level=new_level)


def _load_earlier_targets(store: Store, run: LessonRun) -> _Targets:
    assessments = store.attempts.list_recent_assessments(
        run.learner, _RECENT_ATTEMPT_COUNT, created_before=run.created
    )
    targets_by_attempt: dict[int, list[Target]] = {}
    for attempt_id, assessment in assessments.items():
        if sum(map(len, targets_by_attempt.values())) >= _BEFORE_TARGET_COUNT:
            break
        # A corrected transcript would invalidate a clip's word index, so free speech is excluded.
        if assessment.mode == "read" and (targets := list_targets(run.topic or "", assessment)):
            targets_by_attempt[attempt_id] = targets
    return targets_by_attempt


def _load_first_tries(store: Store, steps: Sequence[Exercise], stages: Sequence[str]) -> _Targets:
    """Return the targets in the first complete reading of each step in `stages`."""
    targets_by_attempt = {}
    for step in steps:
        for attempt in store.attempts.list_for_exercise(step.id) if step.stage in stages else ():
            assessment = store.attempts.get_assessment(attempt.id)
            if assessment and is_complete(assessment):
                targets_by_attempt[attempt.id] = list_targets(step.sound or "", assessment)
                break
    return targets_by_attempt


def _decide_outcome(before: Evidence, after: Evidence) -> Outcome:
    if after.total < _MIN_MASTERY_TARGETS:
        return "incomplete"
    if after.ratio >= _MASTERY_RATIO:
        return "mastered"
    return "improved" if before.total and after.ratio > before.ratio else "not_yet"


def _select_interval_days(run: LessonRun, previous: LessonRun | None, outcome: Outcome) -> int:
    """Return the days until the next review; 0 after the last review, and after a failed one."""
    if run.kind == "lesson" or outcome == "incomplete":
        return REVIEW_INTERVAL_DAYS[0]
    if outcome != "mastered":
        return 0
    return next((days for days in REVIEW_INTERVAL_DAYS if not previous or days > previous.interval_days), 0)


def _find_earned_level(store: Store, learner: Learner, mastered_run: LessonRun) -> int | None:
    level = learner.level or 1
    runs_since_placement = itertools.takewhile(
        lambda run: run.kind != "placement", store.lesson_runs.list_finished(learner.id, 100)
    )
    mastered_topics = {
        run.topic
        for run in (mastered_run, *(run for run in runs_since_placement if run.outcome == "mastered"))
        if run.level == level
    }
    summaries = store.evidence.sum_recent_phone_summaries(learner.id, _RECENT_ATTEMPT_COUNT).values()
    max_level = compute_max_level((summary.wrong, summary.said) for summary in summaries)
    return level + 1 if len(mastered_topics) >= _TOPICS_PER_LEVEL and level < max_level else None


def _select_clip(targets_by_attempt: _Targets, *, prefer_correct: bool) -> WordRef | None:
    candidates = [
        (target.is_correct != prefer_correct, WordRef(attempt_id=attempt_id, word_index=target.word_index))
        for attempt_id, targets in targets_by_attempt.items()
        for target in targets
        if target.word_index is not None
    ]
    return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else None
