"""Formats the messages of a turn from its stored data."""

from saywell.coach.evidence import list_failed_words
from saywell.coach.wording import format_topic, format_topic_guide
from saywell.feedback.advice import Advice, build_advice
from saywell.feedback.corrections import find_faults
from saywell.feedback.faults import Correction
from saywell.i18n.messages import Message, format_message
from saywell.results import Assessment
from saywell.store import Exercise
from saywell.text.overrides import strip_overrides

#: A step that passes keeps a correction only if its overall score is below this.
_MIN_UNCORRECTED_SCORE = 80
#: The correction kinds that explain a failure of the whole utterance, in order of precedence.
_UTTERANCE_KINDS = ("whispered", "unread", "intonation")


def build_turn_advice(assessment: Assessment, exercise: Exercise | None, variant: int) -> Advice:
    """In a lesson run, the advice has at most one correction: the reason why the step failed, if it did."""
    advice = build_advice(assessment, variant=variant)
    if not exercise or not exercise.run or not assessment.scores:
        return advice
    if failed_words := list_failed_words(exercise, assessment):
        correction = _select_step_correction(assessment, exercise, failed_words, variant)
        corrections = (correction,) if correction else advice.corrections[:1]
        return advice.model_copy(update={"corrections": corrections, "praise": None})
    correction_count = int(assessment.scores.overall < _MIN_UNCORRECTED_SCORE)
    return advice.model_copy(update={"corrections": advice.corrections[:correction_count]})


def _select_step_correction(
    assessment: Assessment, exercise: Exercise, failed_words: list[int | None], variant: int
) -> Correction | None:
    faults = find_faults(assessment, variant, min_confidence=0)
    for kind in _UTTERANCE_KINDS if None in failed_words else ():
        if matches := [fault for fault in faults if fault.correction.kind == kind]:
            return max(matches, key=lambda fault: fault.priority).correction
    fault = max(
        (fault for fault in faults if fault.correction.word in failed_words),
        key=lambda fault: (fault.topic == exercise.sound, fault.priority),
        default=None,
    )
    return fault.correction if fault else None


def format_coaching(
    instruction: str, advice: Advice, next_exercise: Exercise | None, variant: int
) -> Message | None:
    """Return the message for `instruction`, or None if the exercise that it names has been deleted."""
    if instruction in ("minimal_pair", "isolate", "review"):
        if not next_exercise:
            return None
        sound = next_exercise.sound and format_topic(next_exercise.sound)
        text = strip_overrides(next_exercise.text)
        return format_message(f"turns.actions.{instruction}", variant=variant, text=text, sound=sound)
    topic = next_exercise.sound if next_exercise and next_exercise.run else None
    if instruction == "retry" and topic and not advice.corrections:
        return format_message("turns.actions.retry_tip", tip=format_topic_guide(topic).plain)
    return format_message(f"turns.actions.{instruction}", variant=variant)


def list_speech_messages(assessment: Assessment) -> list[Message]:
    if not (speech := assessment.speech):
        return []
    vocabulary = speech.vocabulary
    messages = [
        format_message("turns.speech.pace", count=round(speech.words_per_minute)),
        format_message("turns.speech.pauses", count=speech.pauses_in_phrases),
        format_message("turns.speech.fillers", count=speech.fillers),
        format_message(
            "turns.speech.vocabulary", distinct=vocabulary.distinct_word_count, total=vocabulary.word_count
        ),
    ]
    return [*messages, format_message("turns.speech.flat_pitch")] if speech.flat_pitch else messages
