"""A turn: an attempt with its assessment, its feedback, the policy's action and the next exercise."""

from typing import Literal

from pydantic import ConfigDict, Field

from saywell.coach.history import Action, Thumb
from saywell.coach.sound_problems import SoundProblem, list_recurring_sounds
from saywell.coach.turn_advice import build_turn_advice, format_coaching, list_speech_messages
from saywell.feedback.advice import Advice
from saywell.i18n.messages import Message
from saywell.results import PHONE_INSERTION_KINDS, Assessment, Record, WordResult
from saywell.store import Attempt, Exercise, Store

#: A policy action, or: return from a drill (`back`), continue with the plan (`plan`), or go to the next step of a
#: lesson (`passed`, `out_of_tries`) or of the placement test (`checked`).
type Instruction = Action | Literal["back", "plan", "passed", "out_of_tries", "checked"]
_IMMEDIATE_INSTRUCTIONS = ("demonstrate", "explain", "minimal_pair", "isolate", "retry", "back")


class Feedback(Record):
    """The stored part of a turn. Messages are formatted when it is loaded, in the current language."""

    # Release 0.1.0 also stored the formatted advice.
    model_config = ConfigDict(extra="ignore")

    #: Selects among the alternative tips.
    variant: int = 0
    instruction: Instruction | None = None
    #: The sound that the action targets.
    sound: str | None = None
    #: The previous overall score on the same text or, for a word retry, the word's score in the sentence.
    before: int | None = None
    #: Whether the attempt passed its lesson step; None outside a lesson.
    passed: bool | None = None


class WordRetry(Record):
    attempt_id: int
    word: WordResult
    has_insertion: bool = False


class Turn(Feedback):
    attempt: Attempt
    assessment: Assessment
    advice: Advice = Advice()
    #: The turn's one instruction.
    coaching: Message | None = None
    #: None if the policy was not consulted, as for rejections, placement tests, free speech and graded work.
    action: Action | None = None
    #: The proposed exercise, possibly the same one; None to follow the plan. `Coach.advance_from_attempt`
    #: makes it current.
    next: Exercise | None = None
    thumb: Thumb = 0
    #: The latest retry of each retried word, by word index.
    retried_words: dict[int, WordRetry] = Field(default_factory=dict)

    @property
    def is_moving_on(self) -> bool:
        """Whether the learner is asked to continue rather than to record the same text again."""
        return self.assessment.status == "scored" and not (self.next and self.next.text == self.attempt.text)

    @property
    def is_advice_deferred(self) -> bool:
        """Whether `coaching` leaves the corrections for later."""
        return self.instruction is not None and self.instruction not in _IMMEDIATE_INSTRUCTIONS

    @property
    def current_assessment(self) -> Assessment:
        """`assessment` with the results of the retried words. Scores, times and spans are unchanged."""
        if not self.retried_words:
            return self.assessment
        words = list(self.assessment.words)
        for index, retry in self.retried_words.items():
            words[index] = retry.word.model_copy(
                update=words[index].model_dump(include={"start", "end", "span"})
            )
        resolved_indexes = {index for index, retry in self.retried_words.items() if not retry.has_insertion}
        insertions = tuple(
            insertion
            for insertion in self.assessment.insertions
            if insertion.kind not in PHONE_INSERTION_KINDS or insertion.word not in resolved_indexes
        )
        return self.assessment.model_copy(update={"words": tuple(words), "insertions": insertions})

    @property
    def sound_problems(self) -> tuple[SoundProblem, ...]:
        """Up to three recurring problems."""
        return list_recurring_sounds(self.attempt.id, self.assessment)

    @property
    def speech_messages(self) -> list[Message]:
        """The measures of free speech; empty for a reading."""
        return list_speech_messages(self.assessment)


def load_turn(store: Store, attempt_id: int) -> Turn | None:
    """Return the attempt's turn, or None if the attempt is pending or deleted."""
    attempt = store.attempts.get(attempt_id)
    assessment = attempt and attempt.status != "pending" and store.attempts.get_assessment(attempt_id)
    if not attempt or not assessment:
        return None
    record, exercise = store.turns.find_by_attempt(attempt_id), store.exercises.get(attempt.exercise)
    if not record or attempt.status != "scored":
        return Turn(attempt=attempt, assessment=assessment, next=exercise)
    feedback, next_exercise = Feedback.model_validate_json(record.feedback), store.exercises.get(record.next)
    advice = build_turn_advice(assessment, exercise, feedback.variant)
    instruction = feedback.instruction or record.action
    return Turn(
        **dict(feedback) | {"instruction": instruction},
        attempt=attempt,
        assessment=assessment,
        advice=advice,
        coaching=format_coaching(instruction, advice, next_exercise, attempt.id) if instruction else None,
        action=record.action,
        next=next_exercise,
        thumb=record.thumb,
        retried_words=_load_retried_words(store, attempt, assessment),
    )


def ensure_turn(store: Store, attempt: Attempt) -> None:
    """Give a rescored attempt a turn if it had none. The policy is not consulted again."""
    if not store.turns.find_by_attempt(attempt.id):
        store.turns.add(attempt.id, attempt.learner, feedback_json=Feedback().model_dump_json())


def _load_retried_words(store: Store, attempt: Attempt, assessment: Assessment) -> dict[int, WordRetry]:
    word_texts = {index: word.text for index, word in enumerate(assessment.words)}
    retries = {}
    for retry in store.attempts.list_latest_retries(attempt.id):
        result = store.attempts.get_assessment(retry.id)
        # The texts differ if the transcript has been corrected since the retry.
        if (
            result
            and retry.retry_word is not None
            and word_texts.get(retry.retry_word) == result.words[0].text
        ):
            has_insertion = any(insertion.kind in PHONE_INSERTION_KINDS for insertion in result.insertions)
            retries[retry.retry_word] = WordRetry(
                attempt_id=retry.id, word=result.words[0], has_insertion=has_insertion
            )
    return retries
