"""Pure functions from assessments to grades on a 0-100 scale."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from statistics import fmean

from saywell.results import PHONE_INSERTION_KINDS, Assessment, Scores, WordResult
from saywell.settings.detection import Strictness
from saywell.store.attempts import summarize_phones
from saywell.store.classroom.assignment_config import AssignmentConfig, AssignmentItem, ScoreWeights
from saywell.store.classroom.records import (
    REVIEW_FLAGS,
    GradeSummary,
    ItemResult,
    PhoneCounts,
    ResultSummary,
    ReviewFlag,
    Submission,
    Work,
)

#: A word whose errors are all below this confidence is doubtful.
MIN_ERROR_CONFIDENCE = 0.75
#: A recording with this fraction of doubtful words flags the work for review. Most learners' work has at least one.
_MIN_DOUBTFUL_FRACTION = 1 / 3
#: A completeness score below this flags the work for review, because the microphone may be the cause.
MIN_COMPLETENESS = 80
#: Replaces the overall score under a fluency exemption, because that score cannot be decomposed.
_FLUENCY_EXEMPT_WEIGHTS = ScoreWeights(accuracy=3, fluency=0, prosody=1)
#: A teacher's preference, not fitted to data: a score of 70 gives about 78, 70 and 61.
_STRICTNESS_EXPONENTS: dict[Strictness, float] = {"lenient": 0.7, "normal": 1, "strict": 1.4}


def round_half_up(value: float, digit_count: int = 0) -> float:
    """Round as people do. The built-in `round` rounds halves to even, and exposes binary fraction errors."""
    return float(Decimal(f"{value:.9f}").quantize(Decimal(10) ** -digit_count, ROUND_HALF_UP))


@lru_cache(maxsize=4096)
def round_to_int(value: float) -> int:
    return int(round_half_up(value))


def compute_max_scores(scores: Scores, *lower_bounds: Scores | None) -> Scores:
    """Return the maximum of each score over `scores` and `lower_bounds`."""
    candidates = [scores, *(bound for bound in lower_bounds if bound)]
    return Scores(**{name: max(getattr(candidate, name) for candidate in candidates) for name, _ in scores})


def _list_spoken_words(words: Iterable[WordResult]) -> list[WordResult]:
    return [word for word in words if word.error != "omitted" and not word.optional]


def apply_overturns(assessment: Assessment, word_indexes: Collection[int]) -> Assessment:
    """Return `assessment` with the words at `word_indexes` scored 100 and the sentence scores adjusted."""
    scores = assessment.scores
    if not word_indexes or scores is None:
        return assessment
    words = tuple(
        _clear_errors(word) if index in word_indexes else word for index, word in enumerate(assessment.words)
    )
    old_word_scores = [word.score for word in _list_spoken_words(assessment.words)]
    new_word_scores = [word.score for word in _list_spoken_words(words)]
    accuracy_gain = fmean(new_word_scores) - fmean(old_word_scores)
    completeness = len(new_word_scores) / sum(not word.optional for word in words)
    overall = scores.overall * len(new_word_scores) / len(old_word_scores) + accuracy_gain * completeness
    new_scores = {
        "overall": min(round_to_int(overall), round_to_int(100 * completeness)),
        "accuracy": min(round_to_int(scores.accuracy + accuracy_gain), 100),
        "completeness": round_to_int(100 * completeness),
    }
    insertions = tuple(
        insertion
        for insertion in assessment.insertions
        if insertion.kind not in PHONE_INSERTION_KINDS or insertion.word not in word_indexes
    )
    return assessment.model_copy(
        update={"words": words, "insertions": insertions, "scores": scores.model_copy(update=new_scores)}
    )


def _clear_errors(word: WordResult) -> WordResult:
    correct = {"score": 100, "grade": "correct"} | dict.fromkeys(
        ("error", "heard", "heard_ipa", "confidence")
    )
    phones = tuple(phone.model_copy(update=correct) if phone.error else phone for phone in word.phones)
    return word.model_copy(
        update={"score": 100, "stress": 100, "error": None, "stress_error": False, "phones": phones}
    )


def is_low_confidence(word: WordResult) -> bool:
    """Return whether `word` is mispronounced and all its phone errors are below `MIN_ERROR_CONFIDENCE`."""
    confidences = [phone.confidence for phone in word.phones if phone.confidence is not None]
    return word.error == "mispronounced" and bool(confidences) and max(confidences) < MIN_ERROR_CONFIDENCE


def summarize_result(assessment: Assessment, *lower_bounds: Scores | None) -> ResultSummary:
    """Summarize a scored assessment. No sentence score is lower than its value in any of `lower_bounds`."""
    assert assessment.scores
    spoken_words = [word for word in assessment.words if word.end > word.start and not word.optional]
    return ResultSummary(
        scores=compute_max_scores(assessment.scores, *lower_bounds),
        words_correct=sum(not word.error and not word.optional for word in assessment.words),
        seconds=round(spoken_words[-1].end - spoken_words[0].start, 2) if spoken_words else 0,
        flagged=tuple(index for index, word in enumerate(assessment.words) if word.error),
        unsure=sum(map(is_low_confidence, spoken_words))
        >= _MIN_DOUBTFUL_FRACTION * max(len(spoken_words), 1),
        sounds={phone: (counts.said, counts.wrong) for phone, counts in summarize_phones(assessment).items()},
    )


def compute_weighted_score(
    scores: Scores, weights: ScoreWeights | None, *, fluency_exempt: bool = False
) -> float:
    """Return one attempt's grade: the overall score or, with `weights`, their mean scaled by completeness.

    With `fluency_exempt`, return the higher of the grades with and without fluency.
    """
    if weights is None:
        grade = float(scores.overall)
    else:
        weight_by_name = weights.model_dump()
        weighted_sum = sum(weight * getattr(scores, name) for name, weight in weight_by_name.items())
        grade = weighted_sum / sum(weight_by_name.values()) * scores.completeness / 100
    if not fluency_exempt:
        return grade
    return max(grade, compute_weighted_score(scores, get_exempt_weights(weights)))


def get_exempt_weights(weights: ScoreWeights | None) -> ScoreWeights:
    """Return the replacement for `weights` under a fluency exemption."""
    if weights and weights.accuracy + weights.prosody:
        return weights.model_copy(update={"fluency": 0})
    return _FLUENCY_EXEMPT_WEIGHTS


def adjust_for_strictness(score: float, completeness: int, strictness: Strictness | None) -> float:
    """Apply the curve of `strictness` to the quality of the words that were read. Unread words earn nothing."""
    exponent = _STRICTNESS_EXPONENTS[strictness or "normal"]
    if exponent == 1 or not 0 < score < completeness:
        return score
    return round_half_up(completeness * (score / completeness) ** exponent, 1)


def compute_length_factor(item: AssignmentItem | None, summary: ResultSummary) -> float:
    """Return the fraction, at most 1, of `item.speaking_seconds` that was spoken."""
    return min(summary.seconds / item.speaking_seconds, 1) if item and item.speaking_seconds else 1


def compute_submission_grade(
    submission: Submission, config: AssignmentConfig, *, fluency_exempt: bool
) -> float | None:
    """Return the manual grade if there is one, otherwise the computed grade; None if there is neither."""
    summary = submission.result_summary
    if submission.manual_grade is not None or summary is None:
        return submission.manual_grade
    score = compute_weighted_score(summary.scores, config.weights, fluency_exempt=fluency_exempt)
    score = adjust_for_strictness(score, summary.scores.completeness, config.strictness)
    return score * compute_length_factor(config.find_item(submission.item), summary)


def count_attempts_left(
    work: Work, config: AssignmentConfig, item_key: str, submissions: Iterable[Submission]
) -> int:
    used_count = sum(submission.consumes_attempt for submission in submissions if submission.item == item_key)
    return max(config.attempts + work.extra_attempts - used_count, 0)


def sum_phone_counts(all_counts: Iterable[PhoneCounts]) -> PhoneCounts:
    totals: PhoneCounts = {}
    for counts in all_counts:
        for phone, (occurrence_count, error_count) in counts.items():
            total_occurrences, total_errors = totals.get(phone, (0, 0))
            totals[phone] = (total_occurrences + occurrence_count, total_errors + error_count)
    return totals


def summarize_grade(
    submissions: Sequence[Submission],
    config: AssignmentConfig,
    *,
    fluency_exempt: bool = False,
    minimum_grade: float | None = None,
    item_results: Sequence[ItemResult] = (),
) -> GradeSummary:
    """Grade one student's `submissions`, given oldest first, and `item_results`.

    The grade is the mean over all items, in which an item without a gradable submission counts as 0.
    It is at least `minimum_grade`, and is None if there is neither that nor a gradable submission.
    """

    def compute_grade(submission: Submission) -> float:
        return compute_submission_grade(submission, config, fluency_exempt=fluency_exempt) or 0

    item_keys = {item.key for item in config.items}
    active = [submission for submission in submissions if not submission.discarded]
    gradable_by_item = defaultdict(list)
    for submission in active:
        if submission.is_gradable and submission.item in item_keys:
            gradable_by_item[submission.item].append(submission)
    counted = [
        max(attempts, key=compute_grade) if config.keep == "best" else attempts[-1]
        for attempts in gradable_by_item.values()
    ]
    summaries = [submission.result_summary for submission in counted if submission.result_summary]
    minutes = sum(summary.seconds for summary in summaries) / 60
    retried = [attempts for attempts in gradable_by_item.values() if len(attempts) > 1]
    first_grades = [compute_grade(attempts[0]) for attempts in retried]
    last_grades = [compute_grade(attempts[-1]) for attempts in retried]
    results = [result for result in item_results if result.grade is not None and result.item in item_keys]
    item_grades = {result.item: result.grade or 0 for result in results}
    grades = [*map(compute_grade, counted), *item_grades.values()]
    earned_grade = round_half_up(sum(grades) / len(config.items), 1) if grades else None
    completion_times = [
        *(submission.created for submission in counted),
        *(result.created for result in results),
    ]
    return GradeSummary(
        mark=max((grade for grade in (earned_grade, minimum_grade) if grade is not None), default=None),
        earned_grade=earned_grade,
        counted={submission.item: submission.attempt for submission in counted},
        wcpm=round_to_int(sum(summary.words_correct for summary in summaries) / minutes) if minutes else None,
        sounds=sum_phone_counts(summary.sounds for summary in summaries),
        retried=(fmean(first_grades), fmean(last_grades)) if retried else None,
        doubts=_collect_review_flags(active, counted),
        recordings=len(active),
        last=active[-1].created if active else None,
        item_grades=item_grades,
        completed=max(completion_times, default=None),
    )


def _collect_review_flags(
    active: Sequence[Submission], counted: Sequence[Submission]
) -> tuple[ReviewFlag, ...]:
    """Return the flags in descending priority. Score-based flags apply only to automatic, counted grades."""
    flags: set[str | None] = {submission.hold_reason for submission in active if submission.result_summary}
    if any(submission.review_requested for submission in active):
        flags.add("asked")
    for submission in counted:
        if (summary := submission.result_summary) and submission.manual_grade is None:
            if summary.unsure:
                flags.add("unsure")
            if summary.scores.completeness < MIN_COMPLETENESS:
                flags.add("unread")
    return tuple(flag for flag in REVIEW_FLAGS if flag in flags)
