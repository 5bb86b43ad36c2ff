"""Selects the highest-priority corrections for an assessment, and one item of praise."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from saywell.feedback.corrections import find_faults
from saywell.feedback.faults import Correction, Fault
from saywell.feedback.prosody_faults import is_phrase
from saywell.feedback.suggestions import suggest_correction
from saywell.feedback.targets import Target, locate_targets
from saywell.feedback.word_states import classify_words, enumerate_assessed_words
from saywell.feedback.wording import describe_phone, format_advice
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.messages import Message, Span
from saywell.results import Assessment, Record

_MIN_PRAISE_SCORE = 80
#: A reading with a lower overall score always gets a correction.
_MIN_SATISFACTORY_SCORE = 80
#: Phones that learners find difficult, in order of preference for praise.
_DIFFICULT_PHONES = ("TH", "R", "V", "DH", "L", "ZH", "ER", "AE", "IH", "W", "SH", "JH", "NG", "Z")


class Advice(Record):
    #: Highest priority first.
    corrections: tuple[Correction, ...] = ()
    praise: Message | None = None
    #: Messages from the lips scorer.
    lips: tuple[Message, ...] = ()


def build_advice(
    assessment: Assessment, *, variant: int = 0, limit: int = 3, topic: str | None = None
) -> Advice:
    """Return up to `limit` corrections, at most one for each word and each sound.

    `variant` rotates tips. Faults in `topic`, a lesson's phone or one of `TOPICS`, rank first.
    """
    if not assessment.scores:
        return Advice()
    faults = find_faults(assessment, variant)
    if not faults and assessment.scores.overall < _MIN_SATISFACTORY_SCORE:
        faults = [Fault(suggest_correction(assessment, variant))]
    topic_counts = Counter(fault.topic for fault in faults)
    # A recurring fault is both more certain and more valuable to fix.
    faults.sort(key=lambda fault: -fault.priority * (1 + 0.25 * min(topic_counts[fault.topic] - 1, 3)))
    if topic:
        targets = locate_targets(assessment, topic)
        faults.sort(key=lambda fault: not _is_relevant(fault.correction, topic, targets))
    selected: dict[str, Correction] = {}
    for fault in faults:
        word_index = fault.correction.word
        is_new_word = word_index is None or all(word_index != other.word for other in selected.values())
        if len(selected) < limit and is_new_word:
            selected.setdefault(fault.topic, fault.correction)
    return Advice(
        corrections=tuple(map(_soften_minor_problem, selected.values())),
        praise=_select_praise(assessment, variant, faults),
        lips=_list_lip_messages(assessment),
    )


def list_word_corrections(assessment: Assessment, word_index: int) -> list[Correction]:
    """Return every distinct correction for one word, regardless of confidence."""
    corrections = (fault.correction for fault in find_faults(assessment, min_confidence=0))
    corrections_by_problem = {
        correction.problem: correction
        for correction in corrections
        if correction.word == word_index and correction.kind != "unread"
    }
    return list(corrections_by_problem.values())


def get_drill_text(assessment: Assessment, word_index: int) -> str:
    """Return the source text of one word, including its `{...}` pronunciation override."""
    word = assessment.words[word_index]
    start, end = word.span
    return (assessment.text or "")[start:end] or word.text


def _is_relevant(correction: Correction, topic: str, targets: Sequence[Target]) -> bool:
    """Return whether `correction` concerns `topic`. A whisper concerns every topic."""
    return correction.kind in (topic, "whispered") or any(
        target.is_error
        and target.word_index == correction.word
        and correction.phone in (None, *target.phone_indexes)
        for target in targets
    )


def _soften_minor_problem(correction: Correction) -> Correction:
    if correction.tentative or correction.grade not in ("correct", "close"):
        return correction
    return correction.model_copy(
        update={"problem": format_advice("minor_problem", problem=correction.problem)}
    )


def _select_praise(assessment: Assessment, variant: int, faults: Sequence[Fault]) -> Message:
    """Return the most specific praise that neither the assessment nor any of `faults` contradicts."""
    scores, words, states = assessment.scores, assessment.words, classify_words(assessment)
    assert scores
    if not faults and "good" in states and set(states) <= {"good", "guessed"}:
        return format_advice("praise.clean", variant=variant)
    fault_topics = {fault.topic for fault in faults}
    faulty_indexes = {fault.correction.word for fault in faults}
    good_words = {
        index: word
        for index, word in enumerate(words)
        if states[index] == "good" and word.score >= _MIN_PRAISE_SCORE and index not in faulty_indexes
    }
    assessed_phones = [phone for _, word in enumerate_assessed_words(assessment) for phone in word.phones]
    excluded_phones = fault_topics | {phone.phone for phone in assessed_phones if phone.error}
    # A phone that scores below the utterance's median may be an undetected error.
    median_score = median([phone.score for phone in assessed_phones] or [0])
    correct_examples = {
        phone.phone: (word_index, phone_index)
        for word_index, word in good_words.items()
        # Word-final phones are excluded: a final /r/ or /l/ is often legitimately weak.
        for phone_index, phone in enumerate(word.phones[:-1])
        if phone.grade == "correct" and phone.score >= median_score and phone.phone not in excluded_phones
    }
    if candidates := [correct_examples[name] for name in _DIFFICULT_PHONES if name in correct_examples][:3]:
        return describe_phone("praise", assessment, *candidates[variant % len(candidates)], variant=variant)
    if good_words:
        longest_word = max(good_words.values(), key=lambda word: len(word.phones))
        return format_advice("praise.word", variant=variant, word=longest_word.text)
    if (
        is_phrase(assessment)
        and scores.fluency >= _MIN_PRAISE_SCORE
        and not fault_topics & {"fluency", "pause", "unread"}
    ):
        return format_advice("praise.fluency", variant=variant)
    if is_phrase(assessment) and scores.completeness == 100 and assessment.mode == "read":
        return format_advice("praise.complete", variant=variant)
    return format_advice("praise.effort", variant=variant)


def _list_lip_messages(assessment: Assessment) -> tuple[Message, ...]:
    lip_results = assessment.lips or {}
    advice = lip_results.get("advice")
    texts = advice if isinstance(advice, list) and advice else [lip_results.get("message")]
    return tuple(
        Message(spans=(Span(text=translate_engine_message(text)),)) for text in texts if isinstance(text, str)
    )
