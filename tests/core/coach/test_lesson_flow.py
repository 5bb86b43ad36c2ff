"""Placement, the plan, lessons and reviews, with scripted assessments."""

import time
from datetime import timedelta

import pytest

from saywell.coach.history import METHODS
from saywell.coach.progress import get_local_date
from saywell.coach.turn_planner import MAX_STEP_TRIES
from saywell.curriculum.lessons import TOPICS
from saywell.curriculum.priors import list_priors


@pytest.fixture
def finish_run(coach, play_turn):
    """Answer every step from `exercise` on, and return the summary or report exercise."""

    def finish_run(exercise, score=90, **substitutions):
        while exercise.stage:
            if exercise.kind == "listen":
                coach.answer_listening(exercise, exercise.choices.index(exercise.text))
            if exercise.is_recordable:
                turn = play_turn(exercise, score, **substitutions)
                exercise = coach.set_current_exercise(turn.next)
            else:
                exercise = coach.skip_exercise(exercise)
        return exercise

    return finish_run


@pytest.fixture
def advance_clock(monkeypatch):
    def advance_clock(days):
        get_time = time.time
        monkeypatch.setattr(time, "time", lambda: get_time() + 86400 * days)

    return advance_clock


def get_step(coach, exercise, stage):
    return next(step for step in coach.store.exercises.list_steps(exercise.run) if step.stage == stage)


@pytest.mark.parametrize(("score", "expected_level"), [(50, 1), (70, 2), (90, 3)])
def test_new_learner_starts_with_placement_which_assigns_a_level(
    coach, learner_id, finish_run, score, expected_level
):
    report = coach.get_placement_report(finish_run(coach.get_current_exercise(learner_id), score).run)
    assert report.level == coach.get_learner(learner_id).level == expected_level
    assert [sound.wrong for sound in report.sounds] == [0, 0, 0]


def test_systematic_errors_cap_the_level_and_lead_the_plan(coach, learner_id, finish_run):
    last_step = finish_run(coach.start_placement(learner_id), 90, TH="S", V="W", R="L")
    report = coach.get_placement_report(last_step.run)
    assert report.level == 2
    assert {(sound.phone, sound.heard) for sound in report.sounds} == {("TH", "S"), ("V", "W"), ("R", "L")}
    for sound in report.sounds:
        clip = sound.clips[0]
        word = coach.get_turn(clip.attempt_id).assessment.words[clip.word_index]
        assert sound.phone in [phone.phone for phone in word.phones]
    plan = coach.get_plan(learner_id)
    assert {item.topic for item in plan[:3]} == {"TH", "V", "R"}
    first_step = coach.skip_exercise(last_step)
    assert (first_step.kind, first_step.sound) == ("guide", plan[0].topic)
    assert first_step.contrast == {"TH": "S", "V": "W", "R": "L"}[first_step.sound]


def test_report_omits_single_flags_if_three_sounds_recur(coach, learner_id, finish_run):
    last_step = finish_run(coach.start_placement(learner_id), 90, TH="S", V="W", R="L", ZH="SH")
    assert all(sound.is_recurring for sound in coach.get_placement_report(last_step.run).sounds)


def test_one_sentence_is_too_little_evidence_for_a_level(coach, learner_id, play_turn):
    exercise = play_turn(coach.start_placement(learner_id), 95).next
    while exercise.stage:
        exercise = coach.skip_exercise(exercise)
    assert coach.get_placement_report(exercise.run).level is coach.get_learner(learner_id).level is None


def test_first_language_seeds_the_plan_until_results_outweigh_it(coach, learner_id, play_turn):
    coach.store.learners.update(learner_id, first_language="es")
    seeded = coach.get_plan(learner_id)[0]
    assert (seeded.topic, seeded.basis) == (list_priors("es")[0].sound, "first_language")
    example = coach.curriculum.sounds[seeded.topic].example
    for _ in range(4):
        play_turn(f"{example} {example} {example}, my mum", M="N")
    assert (coach.get_plan(learner_id)[0].topic, coach.get_plan(learner_id)[0].basis) == ("M", "results")


def test_every_lesson_ends_and_repeats_no_text(coach, learner_id):
    for topic in (*coach.curriculum.sounds, *TOPICS):
        steps = coach.store.exercises.list_steps(coach.start_practice(learner_id, topic).run)
        texts = [word for step in steps if step.text for word in step.choices or [step.text]]
        assert len(texts) == len(set(texts)), topic
        assert [step.stage for step in steps[-4:]] == ["sentences", "sentences", "unseen", None]
        assert {step.sound for step in steps} == {topic}


def test_lesson_has_every_stage_and_several_voices(coach, learner_id):
    first_step = coach.start_practice(learner_id, "TH")
    assert coach.get_lesson_position(first_step).stages == (
        "guide",
        "listen",
        "words",
        "pairs",
        "sentences",
        "unseen",
    )
    assert len({step.voice for step in coach.store.exercises.list_steps(first_step.run) if step.voice}) > 1


def test_only_the_first_listening_answer_counts(coach, learner_id):
    trial = get_step(coach, coach.start_practice(learner_id, "TH"), "listen")
    correct_index = trial.choices.index(trial.text)
    coach.answer_listening(trial, 1 - correct_index)
    assert coach.answer_listening(trial, correct_index).is_answer_correct is False


def test_failed_step_gets_one_correction_and_is_left_after_the_last_try(coach, learner_id, play_turn):
    step = get_step(coach, coach.start_practice(learner_id, "TH"), "words")
    turns = [play_turn(step, 60, TH="S") for _ in range(MAX_STEP_TRIES)]
    for turn in turns[:-1]:
        assert turn.action in (*METHODS, "retry")
        assert (turn.passed, turn.next, turn.is_advice_deferred) == (False, step, False)
        assert [correction.sound for correction in turn.advice.corrections] == ["TH"]
    assert (turns[-1].instruction, turns[-1].next.step) == ("out_of_tries", step.step + 1)


def test_word_drill_returns_to_its_step(coach, learner_id, play_turn, force_action):
    step = coach.start_practice(learner_id, "TH")
    while step.stage != "sentences":
        step = coach.skip_exercise(step)
    force_action("isolate")
    drill = play_turn(step, 60, TH="S").next
    assert (drill.kind, coach.get_lesson_position(drill)) == ("word", coach.get_lesson_position(step))
    turn = play_turn(drill)
    assert (turn.instruction, turn.next) == ("back", step)


def test_wrong_word_fails_a_pair_step_even_if_the_target_is_correct(coach, learner_id, play_turn):
    step = get_step(coach, coach.start_practice(learner_id, "TH"), "pairs")
    assert play_turn(step, 95, **{step.contrast: "TH"}).passed is False
    assert play_turn(step, 95).passed is True


def test_job_has_the_first_language_and_the_partner_word(coach, learner_id, play_turn, worker):
    coach.store.learners.update(learner_id, first_language="es")
    step = get_step(coach, coach.start_practice(learner_id, "TH"), "words")
    play_turn(step)
    assert (worker.jobs[-1].first_language, {step.text, *worker.jobs[-1].contrasts}) == (
        "es",
        set(step.choices),
    )
    assert step.text not in worker.jobs[-1].contrasts


def test_interrupted_lesson_is_resumed(coach, learner_id):
    second_step = coach.skip_exercise(coach.start_practice(learner_id, "TH"))
    coach.start_custom_text(learner_id, "Good morning")
    assert coach.start_practice(learner_id) == second_step


def test_lesson_is_reviewed_at_increasing_intervals_until_a_review_fails(
    coach, learner_id, play_turn, finish_run, advance_clock
):
    play_turn("I think both things", 60, TH="S")
    summary = coach.get_lesson_summary(finish_run(coach.start_practice(learner_id, "TH")).run)
    assert (summary.outcome, summary.before.correct, summary.before.total) == ("mastered", 0, 3)
    assert (summary.after.ratio, summary.listening.ratio) == (1, 1)
    assert coach.get_plan(learner_id)[0].topic != "TH"
    for expected_days, substitutions in ((1, {}), (3, {}), (7, {"TH": "S"})):
        assert summary.review_date == get_local_date(coach.get_learner(learner_id)) + timedelta(expected_days)
        advance_clock(expected_days)
        first_step = coach.get_current_exercise(learner_id)
        assert (coach.get_lesson_position(first_step).kind, first_step.sound) == ("review", "TH")
        previous, summary = summary, coach.get_lesson_summary(finish_run(first_step, **substitutions).run)
        assert summary.before == previous.after
    assert (summary.outcome, summary.review_date) == ("not_yet", None)
    assert (coach.get_plan(learner_id)[0].topic, coach.get_plan(learner_id)[0].kind) == ("TH", "lesson")


def test_skipped_lesson_is_not_mastered(coach, learner_id):
    exercise = coach.start_practice(learner_id, "TH")
    while exercise.stage:
        exercise = coach.skip_exercise(exercise)
    assert coach.get_lesson_summary(exercise.run).outcome == "incomplete"


def test_third_mastered_topic_raises_the_level(coach, learner_id, finish_run):
    runs = [finish_run(coach.start_practice(learner_id, topic)).run for topic in ("TH", "V", "finals")]
    assert [coach.get_lesson_summary(run).new_level for run in runs] == [None, None, 2]
    assert coach.get_learner(learner_id).level == 2
