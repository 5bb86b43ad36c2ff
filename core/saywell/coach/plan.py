"""The learner's plan: due reviews, then lessons on the topics with the highest estimated error rate.

The plan is computed from stored results on each request, so it follows the learner's progress.
"""

from datetime import date
from typing import Literal, NamedTuple

from saywell.coach.evidence import count_targets, list_targets
from saywell.coach.progress import get_local_date
from saywell.curriculum.lessons import TOPICS, load_curriculum
from saywell.curriculum.priors import PRIOR_WEIGHT, estimate_error_rate, list_prior_topics
from saywell.results import Record
from saywell.store import Learner, Store
from saywell.store.attempts import PhoneSummary

#: The reason for a plan item: the learner's errors, errors of speakers of their first language or of all
#: learners, or the review schedule.
Basis = Literal["results", "first_language", "general", "schedule"]

_PLANNED_LESSON_COUNT = 5
#: The numbers of recent attempts that are evidence about phones and about the other topics.
_PHONE_WINDOW_ATTEMPTS, _TOPIC_WINDOW_ATTEMPTS = 200, 12
#: The prior error rate of a topic that is not a phone, if the first language predicts it and otherwise.
_PREDICTED_TOPIC_ERROR_RATE, _DEFAULT_TOPIC_ERROR_RATE = 0.2, 0.03
#: The priority that a phone gains for each point by which its mean score is below 100.
_PRIORITY_PER_SCORE_POINT = 0.002


class PlanItem(Record):
    topic: str
    kind: Literal["lesson", "review"]
    basis: Basis
    #: For a review, its local date.
    due: date | None = None


class _Estimate(NamedTuple):
    priority: float
    error_count: int


def rank_topics(store: Store, learner: Learner) -> list[str]:
    """Return every topic, weakest first."""
    return list(_estimate_topics(store, learner))


def build_plan(store: Store, learner: Learner) -> tuple[PlanItem, ...]:
    """Return the due reviews, the next lessons and the future reviews, in that order. Never empty."""
    reviews = [
        PlanItem(topic=topic, kind="review", basis="schedule", due=due)
        for due, topic in sorted(
            (run.due, topic)
            for topic, run in store.lesson_runs.get_latest_by_topic(learner.id).items()
            if run.due
        )
    ]
    scheduled_topics = {review.topic for review in reviews}
    prior_basis: Basis = "first_language" if learner.first_language else "general"
    lessons = [
        PlanItem(topic=topic, kind="lesson", basis="results" if estimate.error_count > 1 else prior_basis)
        for topic, estimate in _estimate_topics(store, learner).items()
        if topic not in scheduled_topics
    ]
    today = get_local_date(learner)
    due_count = sum(review.due is not None and review.due <= today for review in reviews)
    return (*reviews[:due_count], *lessons[:_PLANNED_LESSON_COUNT], *reviews[due_count:])


def _estimate_topics(store: Store, learner: Learner) -> dict[str, _Estimate]:
    estimates = {}
    summaries = store.evidence.sum_recent_phone_summaries(learner.id, _PHONE_WINDOW_ATTEMPTS)
    for phone in load_curriculum().sounds:
        summary = summaries.get(phone, PhoneSummary(said=0, wrong=0, score=100))
        error_rate = estimate_error_rate(learner.first_language, phone, summary.wrong, summary.said)
        estimates[phone] = _Estimate(
            error_rate + _PRIORITY_PER_SCORE_POINT * (100 - summary.score), summary.wrong
        )
    assessments = store.evidence.list_recent_assessments(learner.id, _TOPIC_WINDOW_ATTEMPTS).values()
    predicted_topics = list_prior_topics(learner.first_language) if learner.first_language else ()
    for topic in TOPICS:
        evidence = count_targets(
            target for assessment in assessments for target in list_targets(topic, assessment)
        )
        error_count = evidence.total - evidence.correct
        prior = _PREDICTED_TOPIC_ERROR_RATE if topic in predicted_topics else _DEFAULT_TOPIC_ERROR_RATE
        error_rate = (error_count + PRIOR_WEIGHT * prior) / (evidence.total + PRIOR_WEIGHT)
        estimates[topic] = _Estimate(error_rate, error_count)
    return dict(sorted(estimates.items(), key=lambda item: -item[1].priority))
