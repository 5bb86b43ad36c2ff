"""Creates the turn for a newly scored attempt: the policy's action, the instruction and the next exercise."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from saywell.coach import exercises, lesson_flow, policy_runner, progress
from saywell.coach.evidence import is_complete, list_failed_words
from saywell.coach.history import ACTIONS, METHODS, MOVES, Action, Observation
from saywell.coach.turn_advice import build_turn_advice
from saywell.coach.turns import Feedback, Instruction
from saywell.engine import Engine
from saywell.errors import SaywellError
from saywell.feedback.faults import Correction
from saywell.results import Assessment
from saywell.store import Attempt, Exercise, Learner, Store

log = logging.getLogger(__name__)

#: The number of scored attempts after which a lesson leaves a failed step, and a failed word drill.
MAX_STEP_TRIES, _MAX_DRILL_TRIES = 3, 2


class _Decision(NamedTuple):
    instruction: Instruction | None = None
    next_exercise: Exercise | None = None
    #: The policy's input and output, if it was consulted.
    observation: Observation | None = None
    action: Action | None = None
    passed: bool | None = None


@dataclass
class TurnPlanner:
    """Use it inside the transaction that stores `assessment`.

    In its methods, `focus` is the first correction, if a policy action can address it.
    """

    engine: Engine
    store: Store
    learner: Learner
    attempt: Attempt
    assessment: Assessment

    def create_turn(self) -> None:
        attempt = self.attempt
        exercise = self.store.exercises.get(attempt.exercise)
        corrections = build_turn_advice(self.assessment, exercise, attempt.id).corrections
        top = next(iter(corrections), None)
        focus = top if top and top.kind in policy_runner.ERROR_TYPES and not top.tentative else None
        if (
            attempt.course is not None
            or attempt.mode == "free"
            or (attempt.retry_word is not None and not exercise)
        ):
            decision = _Decision()
        elif not exercise or not exercise.run:
            decision = self._decide_outside_run(
                exercises.get_or_create_for_attempt(self.store, attempt), focus
            )
        elif exercise.kind == "placement":
            decision = self._decide_in_placement(exercise)
        else:
            decision = self._decide_in_lesson(exercise, focus)
        feedback = Feedback(
            # The next tip is used each time that the same topic ranks first.
            variant=self.store.turns.increment_tip_count(self.learner.id, top.sound or top.kind)
            if top
            else attempt.id,
            instruction=decision.instruction,
            sound=decision.observation.sound if decision.observation else None,
            before=self._find_previous_score(),
            passed=decision.passed,
        )
        self.store.turns.add(
            attempt.id,
            self.learner.id,
            feedback_json=feedback.model_dump_json(),
            observation_json=decision.observation.model_dump_json() if decision.observation else None,
            action=decision.action,
            next_exercise_id=decision.next_exercise.id if decision.next_exercise else None,
        )

    def _decide_in_placement(self, exercise: Exercise) -> _Decision:
        if not is_complete(self.assessment) and self._count_tries(exercise) < MAX_STEP_TRIES:
            return _Decision("retry", exercise)
        return _Decision("checked", lesson_flow.complete_step(self.store, self.learner, exercise))

    def _decide_in_lesson(self, exercise: Exercise, focus: Correction | None) -> _Decision:
        """The lesson decides whether to stay on the step, and the policy chooses the feedback within it."""
        is_drill, try_count = exercise.retry_word is not None, self._count_tries(exercise)
        passed = not list_failed_words(exercise, self.assessment)
        if not passed and try_count < (_MAX_DRILL_TRIES if is_drill else MAX_STEP_TRIES):
            if not focus:
                return _Decision("retry", exercise, passed=False)
            can_isolate = try_count == 1 and exercise.kind != "pair" and self._can_isolate(focus)
            observation, action = self._consult_policy(
                exercise, focus, {"demonstrate": True, "explain": True, "retry": True, "isolate": can_isolate}
            )
            if action in METHODS or action == "retry":
                next_exercise = self._create_word_drill(focus, exercise) if action == "isolate" else exercise
                return _Decision(action, next_exercise, observation, action, passed=False)
        elif is_drill:
            observation, action = self._consult_policy(exercise, focus, {"retry": True})
        else:
            observation, action = self._consult_policy(
                exercise, None if passed else focus, {"advance": True, "encourage": passed}
            )
        if is_drill and (run := self.store.lesson_runs.get(exercise.run)):
            step = lesson_flow.get_pending_step(self.store, run)
            return _Decision(
                "back" if step.id == exercise.parent else "advance", step, observation, action, passed
            )
        instruction: Instruction = (
            "encourage" if action == "encourage" else "passed" if passed else "out_of_tries"
        )
        next_step = lesson_flow.complete_step(self.store, self.learner, exercise)
        return _Decision(instruction, next_step, observation, action, passed)

    def _decide_outside_run(self, exercise: Exercise, focus: Correction | None) -> _Decision:
        store, learner = self.store, self.learner
        if exercise.sound == "intonation" and list_failed_words(exercise, self.assessment):
            return _Decision("retry", exercise)
        observation, action = self._consult_policy(
            exercise,
            focus,
            dict.fromkeys(ACTIONS, True)
            | {
                "review": progress.list_due_phones(store, learner),
                "minimal_pair": focus and exercises.find_minimal_pairs(focus.sound, focus.heard),
                "isolate": focus and self._can_isolate(focus),
                "explain": focus,
                "encourage": self.attempt.completeness == 100 and is_complete(self.assessment),
            },
        )
        next_exercise: Exercise | None = exercise
        instruction: Instruction = action
        if action == "minimal_pair" and focus:
            next_exercise = exercises.create_pair_drill(store, learner, focus.sound, focus.heard, exercise)
        elif action == "isolate" and focus:
            next_exercise = self._create_word_drill(focus, exercise)
        elif action == "review":
            next_exercise = exercises.create_review(store, learner)
        elif action in MOVES:
            next_exercise = exercises.create_next_sentence(store, learner, exercise)
        elif (
            action == "retry"
            and exercise.kind in exercises.DRILL_KINDS
            and (parent := store.exercises.get(exercise.parent))
        ):
            instruction, next_exercise = "back", parent
        return _Decision(instruction if next_exercise else "plan", next_exercise, observation, action)

    def _consult_policy(
        self, exercise: Exercise, focus: Correction | None, preconditions: Mapping[Action, object]
    ) -> tuple[Observation, Action]:
        """An action is available if `preconditions` has a truthy value for it. `advance` is the last resort."""
        observation = policy_runner.build_observation(
            self.attempt, self.assessment, exercise, focus, followed=self._follows_previous_turn()
        )
        unavailable = {action for action in ACTIONS if not preconditions.get(action)}
        try:
            action = policy_runner.choose_action(
                self.engine, self.store, self.learner.id, observation, unavailable
            )
        except SaywellError as error:
            # A failing policy must not discard the score and the advice.
            log.error("%s", error)
            action = "retry" if focus and "retry" not in unavailable else "advance"
        return observation, action

    def _can_isolate(self, focus: Correction) -> bool:
        return focus.word is not None and len(self.assessment.words) > 1

    def _create_word_drill(self, focus: Correction, parent: Exercise) -> Exercise:
        assert focus.word is not None
        return exercises.create_word_drill(
            self.engine, self.store, self.attempt, self.assessment, focus.word, parent
        )

    def _count_tries(self, exercise: Exercise) -> int:
        return sum(
            attempt.status == "scored" for attempt in self.store.attempts.list_for_exercise(exercise.id)
        )

    def _find_previous_score(self) -> int | None:
        attempt = self.attempt
        if attempt.retry_of and (original := self.store.attempts.get_assessment(attempt.retry_of)):
            return next(
                (word.score for index, word in enumerate(original.words) if index == attempt.retry_word), None
            )
        return self.store.attempts.find_previous_score(attempt) if attempt.mode == "read" else None

    def _follows_previous_turn(self) -> bool:
        """Return whether the attempt's text is that of the previous turn or of the exercise it proposed."""
        if not (previous := self.store.turns.find_latest_with_action(self.learner.id)):
            return True
        candidates = (self.store.attempts.get(previous.attempt), self.store.exercises.get(previous.next))
        return any(candidate and candidate.text == self.attempt.text for candidate in candidates)
