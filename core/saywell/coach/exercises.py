"""Selects exercises outside lesson runs. Each `create_` function stores one without making it current."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from saywell.coach.progress import list_due_phones
from saywell.curriculum.lessons import Lesson, load_curriculum
from saywell.curriculum.questions import list_questions, load_questions
from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.feedback.advice import get_drill_text
from saywell.results import Assessment
from saywell.store import Attempt, Exercise, Learner, Store
from saywell.text.overrides import MAX_CHOICES, with_pronunciations

DRILL_KINDS = ("word", "pair")
#: The number of recent exercises that are checked to avoid repeating a text.
_RECENT_TEXT_COUNT = 2000


def load_text_ages(store: Store, learner: Learner) -> Mapping[str, float]:
    """Map any text to the number of exercises since it was last assigned, or to infinity."""
    recent_texts = store.exercises.list_recent_texts(learner.id, _RECENT_TEXT_COUNT)
    return defaultdict(lambda: math.inf, {text: age for age, text in reversed(list(enumerate(recent_texts)))})


def describe_item(item: Lesson) -> dict[str, Any]:
    """Return the `Exercise` fields that a curriculum item determines."""
    choices = item.words if item.kind == "pair" else ()
    return {"text": item.text, "kind": item.kind, "item": item.id, "note": item.note, "choices": choices}


def get_or_create_for_attempt(store: Store, attempt: Attempt) -> Exercise:
    """Return the attempt's exercise or, if it has none, a new custom exercise with its text."""
    return store.exercises.get(attempt.exercise) or store.exercises.add(attempt.learner, attempt.text, "own")


def create_next_sentence(store: Store, learner: Learner, previous: Exercise) -> Exercise | None:
    """Create another sentence on the topic that the learner selected, or return None if there is none."""
    if previous.kind in DRILL_KINDS:
        previous = store.exercises.get(previous.parent) or previous
    if not previous.chosen or not previous.sound:
        return None
    return _create_sentence(store, learner, previous.sound, chosen=True)


def create_from_item(store: Store, learner: Learner, item_id: str, topic: str | None) -> Exercise:
    """`topic` selects the target among the item's phones; the default is the first."""
    item = load_curriculum().lessons.get(item_id)
    if not item or item.kind == "placement":
        raise SaywellError("The course has no such lesson.")
    sound = item.topic or (topic if topic in item.sounds else item.sounds[0])
    return store.exercises.add(learner.id, sound=sound, chosen=True, **describe_item(item))


def create_review(store: Store, learner: Learner) -> Exercise | None:
    """Create a sentence on the weakest due phone, or return None if no phone is due."""
    due_phones = list_due_phones(store, learner)
    return _create_sentence(store, learner, due_phones[0], kind="review") if due_phones else None


def create_question(store: Store, learner: Learner, question_id: str | None, topic: str | None) -> Exercise:
    """Create a free-speech exercise. Without `question_id`, select a question at the learner's level."""
    if question_id:
        question = load_questions().get(question_id)
    else:
        ages = load_text_ages(store, learner)
        questions = list_questions(learner.level or 1, topic) or list_questions(topic=topic)
        question = max(questions, key=lambda item: (ages[item.text], random.random()), default=None)
    if not question:
        raise SaywellError("The course has no such question.")
    return store.exercises.add(learner.id, question.text, "free", item=question.id)


def find_minimal_pairs(phone: str | None, heard_phone: str | None) -> Sequence[Lesson]:
    """Return the pairs that contrast `phone` with `heard_phone` or, if there are none, with any phone."""
    if not phone:
        return ()
    curriculum = load_curriculum()
    return curriculum.list_minimal_pairs(phone, heard_phone) or curriculum.list_minimal_pairs(phone)


def create_pair_drill(
    store: Store, learner: Learner, phone: str | None, heard_phone: str | None, parent: Exercise
) -> Exercise:
    items = find_minimal_pairs(phone, heard_phone)
    return _create_least_recent(store, learner, items, sound=phone, parent=_get_root_id(parent))


def build_retry_text(engine: Engine, attempt: Attempt, assessment: Assessment, word_index: int) -> str:
    """Return a text of one word that has the pronunciations that the word has in its sentence."""
    text = get_drill_text(assessment, word_index)
    script = engine.parse_text(assessment.text or "", accent=attempt.accent)
    span = assessment.words[word_index].span
    word = next((word for word in script.words if word.span == span), None)
    if not word or word.fixed or word.guessed:
        return text
    isolated = engine.parse_text(text, accent=attempt.accent).words[0]
    in_context, alone = (
        [pronunciation for pronunciation in item.pronunciations if not pronunciation.weak]
        for item in (word, isolated)
    )
    is_unchanged = [item.phones for item in in_context] == [item.phones for item in alone]
    return text if is_unchanged else with_pronunciations(text, isolated, in_context[:MAX_CHOICES])


def create_word_drill(
    engine: Engine, store: Store, attempt: Attempt, assessment: Assessment, word_index: int, parent: Exercise
) -> Exercise:
    """Create a drill on one word of `attempt`, for the learner of `parent`.

    If `parent` is a step of an unfinished run, the drill belongs to that step and has its topic. Otherwise its
    target is the word's lowest-scoring flagged phone, if any.
    """
    fields: dict[str, Any] = {
        "parent": _get_root_id(parent),
        "retry_of": attempt.id,
        "retry_word": word_index,
    }
    if attempt.retry_word is not None:
        fields |= {"retry_of": attempt.retry_of, "retry_word": attempt.retry_word}
    flagged_phones = [phone for phone in assessment.words[word_index].phones if phone.error]
    if flagged_phones:
        fields["sound"] = min(flagged_phones, key=lambda phone: phone.score).phone
    run = store.lesson_runs.get(parent.run)
    if run and not run.finished:
        fields |= parent.model_dump(include={"run", "stage", "step", "sound", "contrast"}, exclude_none=True)
    text = build_retry_text(engine, attempt, assessment, word_index)
    return store.exercises.add(parent.learner, text, "word", **fields)


def _get_root_id(exercise: Exercise) -> int:
    return (exercise.kind in DRILL_KINDS and exercise.parent) or exercise.id


def _create_sentence(store: Store, learner: Learner, topic: str, **fields: Any) -> Exercise:
    items = load_curriculum().list_practice_sentences(topic)
    items_at_level = [item for item in items if item.level == (learner.level or 1)]
    return _create_least_recent(store, learner, items_at_level or items, sound=topic, **fields)


def _create_least_recent(store: Store, learner: Learner, items: Sequence[Lesson], **fields: Any) -> Exercise:
    """Create an exercise from the least recently used of `items`, breaking ties at random."""
    ages = load_text_ages(store, learner)
    selected = max(items, key=lambda item: (ages[item.text], random.random()))
    return store.exercises.add(learner.id, **describe_item(selected) | fields)
