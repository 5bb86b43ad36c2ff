"""Explains how a grade was reached. The student and the teacher read the same sentences."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from saywell.classroom import grading_rules
from saywell.classroom.grading import GradingService
from saywell.classroom.progress import AssignmentProgress, ItemProgress
from saywell.i18n.dates import format_duration
from saywell.i18n.messages import Message, format_message
from saywell.results import Assessment, Scores
from saywell.store.classroom.records import Submission

_MAX_COSTLY_WORDS, _MAX_UNREAD_WORDS = 3, 12


class ItemExplanation(NamedTuple):
    entry: ItemProgress
    lines: list[Message]


class GradeExplanation(NamedTuple):
    lines: list[Message]
    items: list[ItemExplanation]


@lru_cache(maxsize=2048)
def format_number(value: float) -> str:
    return f"{grading_rules.round_half_up(value, 1):g}"


def _format_line(key: str, /, **values: Any) -> Message:
    return format_message(f"classroom.why.{key}", **values)


def explain_grade(
    grading: GradingService, progress: AssignmentProgress, *, is_visible: bool
) -> GradeExplanation:
    """Without `is_visible`, the total is withheld, because the teacher has not released it."""
    work, lines = progress.work, []
    if not is_visible:
        lines.append(_format_line("held"))
    else:
        if grades := [entry.grade for entry in progress.items if entry.grade is not None]:
            total, count = sum(grades), len(progress.items)
            lines.append(
                _format_line(
                    "mean", total=format_number(total), count=count, mark=format_number(total / count)
                )
            )
        if work.override is not None:
            lines.append(_format_line("override", mark=format_number(work.override)))
        elif work.uses_minimum_grade:
            lines.append(_format_line("minimum", mark=format_number(work.minimum_grade or 0)))
    if progress.config.pass_grade:
        lines.append(_format_line("pass_mark", mark=progress.config.pass_grade))
    if progress.config.strictness in ("lenient", "strict"):
        lines.append(_format_line(progress.config.strictness))
    items = [
        ItemExplanation(entry, list(_explain_item(grading, progress, entry))) for entry in progress.items
    ]
    return GradeExplanation(lines, items)


def _explain_item(
    grading: GradingService, progress: AssignmentProgress, entry: ItemProgress
) -> Iterator[Message]:
    if not entry.is_done:
        yield _format_line("not_done")
        return
    if not entry.kind.is_recorded:
        yield _format_line(
            "lesson" if entry.kind.response == "lesson" else "right" if entry.grade else "wrong"
        )
        return
    attempt_ids = [submission.attempt for submission, _ in entry.submissions]
    index = attempt_ids.index(entry.counted_attempt_id or 0)
    submission, _ = entry.submissions[index]
    if len(attempt_ids) > 1:
        yield _format_line(progress.config.keep, number=index + 1, count=len(attempt_ids))
    if submission.manual_grade is not None or not (summary := submission.result_summary):
        yield _format_line("manual")
        return
    yield from _explain_scores(progress, summary.scores)
    yield from explain_adjustments(progress, submission)
    yield from explain_preparation(entry, submission)
    if summary.flagged and (assessment := grading.get_assessment(submission)):
        yield from _explain_words(assessment)


def explain_adjustments(progress: AssignmentProgress, submission: Submission) -> list[Message]:
    """Describe how the strictness and the required length changed the submission's grade."""
    config, summary, lines = progress.config, submission.result_summary, []
    if not summary or submission.manual_grade is not None:
        return []
    score = grading_rules.compute_weighted_score(
        summary.scores, config.weights, fluency_exempt=progress.member.fluency_exempt
    )
    adjusted = grading_rules.adjust_for_strictness(score, summary.scores.completeness, config.strictness)
    if format_number(adjusted) != format_number(score):
        key = "raised" if adjusted > score else "lowered"
        lines.append(_format_line(key, score=format_number(score), mark=format_number(adjusted)))
    if (item := config.find_item(submission.item)) and grading_rules.compute_length_factor(item, summary) < 1:
        lines.append(
            _format_line("short", seconds=format_number(summary.seconds), length=item.speaking_seconds)
        )
    return lines


def explain_preparation(entry: ItemProgress, submission: Submission) -> list[Message]:
    """Compare the time before an answer with the item's preparation time. It does not affect the grade."""
    if not (entry.start_time and submission.result_summary):
        return []
    seconds = max(submission.created - submission.result_summary.seconds - entry.start_time, 0)
    duration, allowed = map(format_duration, (seconds, entry.item.preparation_seconds))
    return [_format_line("prepared", duration=duration, allowed=allowed)]


def _explain_scores(progress: AssignmentProgress, scores: Scores) -> Iterator[Message]:
    weights = progress.config.weights
    if progress.member.fluency_exempt:
        exempt_weights = grading_rules.get_exempt_weights(weights)
        if grading_rules.compute_weighted_score(
            scores, exempt_weights
        ) > grading_rules.compute_weighted_score(scores, weights):
            weights = exempt_weights
    if weights is None:
        yield _format_line("overall", **scores.model_dump())
        return
    total = sum(weight for _, weight in weights)
    shares = {f"{name}_share": format_number(100 * weight / total) for name, weight in weights}
    yield _format_line("weighted", **scores.model_dump(), **shares)


def _explain_words(assessment: Assessment) -> Iterator[Message]:
    if unread := [word.text for word in assessment.words if word.error == "omitted"]:
        listed = ", ".join(unread[:_MAX_UNREAD_WORDS]) + "…" * (len(unread) > _MAX_UNREAD_WORDS)
        yield _format_line("unread", count=len(unread), words=listed)
    mispronounced = sorted(
        (word for word in assessment.words if word.error == "mispronounced"), key=lambda word: word.score
    )
    if mispronounced:
        yield _format_line(
            "costly",
            words=", ".join(f"{word.text} ({word.score})" for word in mispronounced[:_MAX_COSTLY_WORDS]),
        )
