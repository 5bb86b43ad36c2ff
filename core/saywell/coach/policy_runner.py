"""Runs the configured feedback policy on stored turns and persists what it learns."""

import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import fmean

from saywell.coach import history, policy
from saywell.coach.exercises import DRILL_KINDS
from saywell.coach.history import MAX_HISTORY_TURNS, Action, ErrorType, History, Observation, Thumb
from saywell.coach.policy import Policy, Value
from saywell.engine import Engine
from saywell.engine.marking import get_grade_for_score
from saywell.engine.registry import wrap_plugin_errors
from saywell.feedback.faults import Correction
from saywell.results import Assessment
from saywell.store import Attempt, Exercise, Store
from saywell.store.attempts import list_evidence_words, summarize_phones
from saywell.store.policy_values import PolicyValueRecord, PolicyValueRepository
from saywell.text.phones import VOWELS

#: The correction kinds that policy actions can address, and their error types.
ERROR_TYPES: Mapping[str, ErrorType] = {
    "substituted": "consonant",
    "omitted": "omitted",
    "distorted": "distorted",
    "added_vowel": "added",
    "added_consonant": "added",
    "stress": "stress",
}


@dataclass(frozen=True)
class StoredValues:
    """Implements the `policy.Values` protocol on the store."""

    repository: PolicyValueRepository
    policy_name: str

    def get(self, key: str) -> Mapping[str, Value]:
        records = self.repository.list_values(self.policy_name, key)
        return {record.action: Value(record.value, record.update_count) for record in records}

    def put(self, key: str, action: str, value: Value) -> None:
        self.repository.save_value(self.policy_name, key, PolicyValueRecord(action, *value))


def build_observation(
    attempt: Attempt, assessment: Assessment, exercise: Exercise, focus: Correction | None, *, followed: bool
) -> Observation:
    """Summarize an attempt for the policy. `focus` is the top correction of a kind in `ERROR_TYPES`."""
    scores = {phone: summary.score for phone, summary in summarize_phones(assessment).items()}
    weakest_phone = min(scores, key=scores.__getitem__, default=None)
    stress_scores = [word.stress for _, word in list_evidence_words(assessment)]
    if stress_scores:
        is_stress_focus = focus is not None and focus.kind == "stress"
        scores["stress"] = min(stress_scores) if is_stress_focus else round(fmean(stress_scores), 1)
    observation = Observation(
        time=attempt.created,
        scores=scores,
        target=exercise.sound,
        drill=exercise.kind in DRILL_KINDS,
        followed=followed,
    )
    if focus:
        sound = "stress" if focus.kind == "stress" else focus.sound
        error = "vowel" if focus.kind == "substituted" and sound in VOWELS else ERROR_TYPES[focus.kind]
        fields = {"sound": sound if sound in scores else None, "severity": focus.grade, "error": error}
        return observation.model_copy(update=fields)
    if weakest_phone and get_grade_for_score(scores[weakest_phone]) != "correct":
        return observation.model_copy(update={"sound": weakest_phone, "severity": "close"})
    return observation


def choose_action(
    engine: Engine, store: Store, learner_id: int, observation: Observation, unavailable: Collection[Action]
) -> Action:
    """Reward the learner's previous turn, and choose an action that is not in `unavailable`."""
    name, turns = engine.pipeline.policy, _load_history_turns(store, learner_id)
    component: Policy = engine.registry.get_component(name, Policy)
    with store.transaction(), wrap_plugin_errors(name):
        values = StoredValues(store.policy_values, name)
        decision = policy.decide(
            component, History(turns), observation, values, random.Random(), impossible=unavailable
        )
        return decision.action


def record_thumb(engine: Engine, store: Store, attempt_id: int, thumb: Thumb) -> None:
    """Store the rating of a turn, and credit the policy with its difference from the previous rating."""
    with store.transaction():
        record = store.turns.find_by_attempt(attempt_id)
        if not record or record.thumb == thumb:
            return
        if record.action:
            name = engine.pipeline.policy
            turns = _load_history_turns(store, record.learner, max_turn_id=record.id)
            with wrap_plugin_errors(name):
                component: Policy = engine.registry.get_component(name, Policy)
                policy.rate(component, turns, thumb, StoredValues(store.policy_values, name))
        store.turns.set_thumb(record.id, thumb)


def _load_history_turns(store: Store, learner_id: int, max_turn_id: int | None = None) -> list[history.Turn]:
    return [
        history.Turn(
            observation=Observation.model_validate_json(record.observation),
            action=record.action,
            thumb=record.thumb,
        )
        for record in store.turns.list_decisions(learner_id, MAX_HISTORY_TURNS, max_turn_id=max_turn_id)
    ]
