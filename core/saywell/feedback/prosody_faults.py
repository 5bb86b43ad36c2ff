"""Finds faults in fluency, pausing, intonation and voicing."""

import re
from collections.abc import Iterator
from statistics import pstdev

from saywell.feedback.faults import Correction, CorrectionKind, Fault
from saywell.feedback.wording import format_advice
from saywell.results import PHONE_INSERTION_KINDS, Assessment, Grade, ProsodyIssue, ProsodyIssueKind

#: Fluency and intonation produce corrections below this score, given at least `_MIN_PHRASE_WORDS` words.
_WEAK_SCORE_THRESHOLD = 60
_MIN_PHRASE_WORDS = 4
_KINDS_BY_ISSUE: dict[ProsodyIssueKind, CorrectionKind] = {
    "pause_in_phrase": "pause", "missing_pause": "pause", "flat_pitch": "intonation", "wrong_tune": "intonation",
    "whispered": "whispered",
}  # fmt: skip


def find_prosody_faults(assessment: Assessment, variant: int) -> Iterator[Fault]:
    """Yield a fault for each prosody issue, longest first, then for each low score that none explains."""
    issues = sorted(assessment.prosody_issues, key=lambda issue: issue.start - issue.end)
    faults = [_describe_issue(assessment, issue, variant) for issue in issues]
    yield from faults
    if is_phrase(assessment):
        kinds = {fault.correction.kind for fault in faults}
        yield from _find_fluency_faults(assessment, variant, has_pause_fault="pause" in kinds)
        if "intonation" not in kinds:
            yield from _find_contour_faults(assessment, variant)


def is_phrase(assessment: Assessment) -> bool:
    """Return whether enough words were spoken to comment on fluency and intonation."""
    return (
        sum(word.error != "omitted" and not word.optional for word in assessment.words) >= _MIN_PHRASE_WORDS
    )


def is_whispered(assessment: Assessment) -> bool:
    return any(issue.kind == "whispered" for issue in assessment.prosody_issues)


def _describe_issue(assessment: Assessment, issue: ProsodyIssue, variant: int) -> Fault:
    key: str = issue.kind
    values = {}
    if issue.word is not None:
        word = assessment.words[issue.word]
        following_words = (
            other for other in assessment.words[issue.word + 1 :] if other.phones and other.error != "omitted"
        )
        values = {"word": word.text, "next_word": next(following_words, word).text}
        if issue.kind == "wrong_tune":
            is_question = re.match(r"[^\w.]*\?", (assessment.text or "")[word.span[1] :])
            key = "question_tune" if is_question else "statement_tune"
    correction = Correction(
        kind=_KINDS_BY_ISSUE[issue.kind],
        word=issue.word,
        problem=format_advice(f"problem.{key}", variant=0, **values),
        tip=format_advice(f"tip.{key}", variant=variant, **values),
    )
    return Fault(correction, 1.5 if issue.kind == "wrong_tune" else 1.0)


def _find_fluency_faults(assessment: Assessment, variant: int, *, has_pause_fault: bool) -> Iterator[Fault]:
    scores, measures = assessment.scores, assessment.fluency
    if not scores or scores.fluency >= _WEAK_SCORE_THRESHOLD:
        return
    if sum(insertion.kind not in PHONE_INSERTION_KINDS for insertion in assessment.insertions) >= 2:
        key = "restarts"
    elif measures and measures.phonation_ratio < 0.75 and not has_pause_fault:
        key = "pauses"
    elif measures and measures.word_duration_ratio > 1.4:
        key = "slow"
    else:
        return  # No measurement explains the low score.
    problem, tip = (
        format_advice(f"problem.{key}"),
        format_advice(f"tip.fluency_{assessment.mode}", variant=variant),
    )
    yield Fault(Correction(kind="fluency", grade=_grade_weak_score(scores.fluency), problem=problem, tip=tip))


def _find_contour_faults(assessment: Assessment, variant: int) -> Iterator[Fault]:
    intonation = assessment.intonation
    if intonation and intonation.score < _WEAK_SCORE_THRESHOLD:
        learner_deviation, reference_deviation = (
            pstdev([value for value in contour if value is not None] or [0.0])
            for contour in (intonation.learner, intonation.reference)
        )
        key = "flat_pitch" if learner_deviation < 0.5 * reference_deviation else "melody"
        problem, tip = format_advice(f"problem.{key}"), format_advice(f"tip.{key}", variant=variant)
        grade = _grade_weak_score(intonation.score)
        yield Fault(Correction(kind="intonation", grade=grade, problem=problem, tip=tip))


def _grade_weak_score(score: int) -> Grade:
    return "close" if score >= _WEAK_SCORE_THRESHOLD - 15 else "deviation"
