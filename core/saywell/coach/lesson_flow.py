"""Moves a learner through the plan and through the steps of a lesson run."""

from saywell.coach.lesson_steps import create_lesson_run, create_placement_run
from saywell.coach.lesson_summary import finish_lesson
from saywell.coach.placement import build_placement_report
from saywell.coach.plan import build_plan
from saywell.i18n.messages import Message, format_message
from saywell.results import Record
from saywell.store import Exercise, Learner, Store
from saywell.store.exercises import Stage
from saywell.store.lesson_runs import LessonRun, RunKind


class LessonPosition(Record):
    kind: RunKind
    topic: str | None
    stage: Stage
    #: The run's stages in order.
    stages: tuple[Stage, ...]
    #: The 1-based position among all of the run's steps, and their number.
    step: int
    step_count: int

    @property
    def label(self) -> Message:
        if self.stage == "check":
            return format_message("turns.stages.check", number=self.step, count=self.step_count)
        number = self.stages.index(self.stage) + 1
        return format_message(f"turns.stages.{self.stage}", number=number, count=len(self.stages))


def get_position(store: Store, exercise: Exercise) -> LessonPosition | None:
    run = store.lesson_runs.get(exercise.run)
    if not run or not exercise.stage or not exercise.step:
        return None
    stages = [step.stage for step in store.exercises.list_steps(run.id) if step.stage]
    return LessonPosition(
        kind=run.kind,
        topic=run.topic,
        stage=exercise.stage,
        stages=tuple(dict.fromkeys(stages)),
        step=exercise.step,
        step_count=len(stages),
    )


def follow_plan(store: Store, learner: Learner) -> Exercise:
    """Resume an unfinished run, or start the plan's first item. A new learner starts with placement."""
    run = store.lesson_runs.find_latest(learner.id)
    if run and not run.finished:
        return get_pending_step(store, run)
    if not run and learner.level is None and not store.evidence.list_recent_scores(learner.id, 1):
        return create_placement_run(store, learner)
    item = build_plan(store, learner)[0]
    return create_lesson_run(store, learner, item.topic, item.kind)


def start_topic(store: Store, learner: Learner, topic: str) -> Exercise:
    """Resume the latest run if it is an unfinished one on `topic`, and otherwise start a lesson."""
    run = store.lesson_runs.find_latest(learner.id)
    if run and run.topic == topic and not run.finished:
        return get_pending_step(store, run)
    return create_lesson_run(store, learner, topic)


def get_pending_step(store: Store, run: LessonRun) -> Exercise:
    return store.exercises.list_steps(run.id)[run.step - 1]


def complete_step(store: Store, learner: Learner, exercise: Exercise) -> Exercise:
    """Return the step after `exercise`. If that is the summary or the report, finish the run."""
    run = store.lesson_runs.get(exercise.run)
    assert run and exercise.step
    steps = store.exercises.list_steps(run.id)
    store.lesson_runs.advance_to_step(run.id, exercise.step + 1)
    next_step = steps[exercise.step]
    if run.kind == "placement" and (run.finished or next_step.kind == "report"):
        # Rebuilt after each further reading, because the last reading of a sentence counts.
        report = build_placement_report(store, learner, steps)
        store.lesson_runs.save_result(run.id, report.model_dump_json())
        store.learners.update(learner.id, level=report.level or learner.level)
    elif next_step.kind == "summary" and not run.finished:
        finish_lesson(store, learner, run, steps)
    return next_step
