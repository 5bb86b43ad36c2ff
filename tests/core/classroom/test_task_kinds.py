import time

import pytest

from saywell.classroom import ClassroomError, ScoreWeights
from saywell.classroom.explanations import explain_grade
from saywell.classroom.suggestions import build_remedial_config
from saywell.classroom.task_kinds import TASK_KINDS, TaskDraft, build_drafts, parse_task
from saywell.curriculum.lessons import load_curriculum
from tests.support.classroom import OTHER_TEXT, TEXT, THINK_AS_SINK, build_task_config, finish_lesson
from tests.support.scripted_scoring import TRANSCRIPT

QUESTION = "Where do you live?"
DRAFTS = [
    TaskDraft("read", "One line.\nAnother line.", "Slowly", passage=True),
    TaskDraft("repeat", TEXT),
    TaskDraft("heard_pair", "think, sink"),
    TaskDraft("spoken_pair", "think, sink"),
    TaskDraft("dialogue", "Waiter: Hello.\nWaiter: Tea?\nYou: Yes, please.\nYou: Thank you."),
    TaskDraft("question", QUESTION, preparation_seconds="5", speaking_seconds="6"),
    TaskDraft("lesson", topic="V"),
]


def open_task(harness, member, *drafts, **options):
    assignment = harness.add_assignment(config=build_task_config(*drafts, **options))
    harness.classroom.access.grant_access(assignment, member)
    return assignment, harness.get_progress(member, assignment)


def get_explanation_text(classroom, progress, is_visible=True):
    explanation = explain_grade(classroom.grading, progress, is_visible=is_visible)
    return " ".join(
        map(str, [*explanation.lines, *(line for _, lines in explanation.items for line in lines)])
    )


def test_every_kind_round_trips_and_has_a_prompt():
    items = build_task_config(*DRAFTS).items
    assert build_drafts(items) == DRAFTS
    assert {item.kind for item in items} == set(TASK_KINDS)
    assert all(prompt.plain for item in items for prompt in TASK_KINDS[item.kind].list_prompts(item))
    assert TASK_KINDS["dialogue"].list_cue_texts(items[4]) == ["Hello.\nTea?"]


@pytest.mark.parametrize(
    "line", ["think,sink", "think / sink", "1. think - sink", "think\tsink", "think vs. sink"]
)
def test_pair_accepts_usual_separators(line):
    assert parse_task(TaskDraft("heard_pair", line), 0)[0].text == "think, sink"


@pytest.mark.parametrize(
    ("draft", "message"),
    [
        (TaskDraft("heard_pair", "think, Think"), "not a pair"),
        (TaskDraft("spoken_pair", "a, b, c"), "not a pair"),
        (TaskDraft("dialogue", "A: Hello\nB: Hi"), "You:"),
        (TaskDraft("question", QUESTION, speaking_seconds="long"), "seconds"),
        (TaskDraft("lesson", topic="nothing"), "built-in"),
    ],
)
def test_invalid_draft_is_refused(draft, message):
    with pytest.raises(ClassroomError, match=message):
        parse_task(draft, 0)


def test_remedial_assignment_exists_for_every_phone():
    assert all(build_remedial_config({phone: None}).items for phone in load_curriculum().sounds)


@pytest.mark.parametrize("heard", ["S", "F"])
def test_remedial_pairs_contrast_what_the_class_says(heard):
    text = build_remedial_config({"TH": heard}).items[0].text
    pairs = load_curriculum().list_minimal_pairs("TH", heard)
    assert text in [", ".join(pair.words) for pair in pairs]


def test_repeat_text_is_hidden_until_a_recording_is_scored(harness, ana):
    assignment, _ = open_task(harness, ana, DRAFTS[1])
    harness.submit_reading(ana, assignment, None)
    assert harness.get_progress(ana, assignment).items[0].visible_text == ""
    harness.submit_reading(ana, assignment)
    assert harness.get_progress(ana, assignment).items[0].visible_text == TEXT


def test_only_first_choice_counts_and_takes_no_recording(harness, classroom, ana):
    assignment, progress = open_task(harness, ana, DRAFTS[2], DRAFTS[1])
    entry = progress.items[0]
    correct_index = classroom.tasks.get_cue_index(progress, entry)
    for choice_index in (correct_index, 1 - correct_index):
        classroom.tasks.answer_choice(progress, entry, choice_index)
    assert harness.get_grade(ana, assignment) == 50
    with pytest.raises(ClassroomError):
        harness.submit_reading(ana, assignment, text="think, sink")
    with pytest.raises(ClassroomError):
        classroom.tasks.answer_choice(progress, progress.items[1], 0)


def test_changing_response_type_does_not_reuse_results(harness, classroom, ana):
    assignment, _ = open_task(harness, ana, DRAFTS[3])
    harness.submit_reading(ana, assignment, text="think, sink")
    classroom.assignments.save_config(assignment.id, build_task_config(DRAFTS[2]))
    assert not harness.get_progress(ana, assignment).items[0].is_done


def test_short_answer_is_scaled_and_held_until_confirmed(harness, classroom, ana):
    assignment, _ = open_task(harness, ana, DRAFTS[5], strictness="strict")
    attempt = harness.store.attempts.get(harness.submit_reading(ana, assignment, text=QUESTION).attempt)
    assert (attempt.question, attempt.text, attempt.strictness) == (QUESTION, TRANSCRIPT, "strict")
    progress = harness.get_progress(ana, assignment)
    assert (progress.grade, progress.work.grade, progress.outbox_entry) == (None, 36.6, None)
    assert "÷" not in get_explanation_text(classroom, progress, is_visible=False)
    assert "3 of the 6 seconds" in get_explanation_text(classroom, progress)
    classroom.review.save_review(progress.work, override=None, comment="")
    assert harness.get_grade(ana, assignment) == 36.6


def test_question_is_withheld_until_preparation_starts_once(harness, classroom, ana):
    assignment, progress = open_task(harness, ana, DRAFTS[5])
    assert progress.items[0].visible_text == ""
    with pytest.raises(ClassroomError, match="Open this question"):
        classroom.tasks.get_cue_audio(progress, progress.items[0], format="ogg")
    classroom.grading.update_work(
        progress.work.id, item_start_times={progress.items[0].item.key: time.time() - 600}
    )
    classroom.tasks.start_preparation(progress, progress.items[0])
    (entry,) = harness.get_progress(ana, assignment).items
    assert (entry.visible_text, entry.preparation_seconds_left) == (QUESTION, 0)
    harness.submit_reading(ana, assignment, text=QUESTION)
    text = get_explanation_text(classroom, harness.get_progress(ana, assignment))
    assert "about 10 minutes. Time given to prepare: 5 seconds" in text


def test_question_without_preparation_time_is_visible_at_once(harness, ana):
    draft = TaskDraft("question", QUESTION, preparation_seconds="0", speaking_seconds="0")
    (entry,) = open_task(harness, ana, draft)[1].items
    assert entry.visible_text == QUESTION
    assert [prompt.plain for prompt in entry.kind.list_prompts(entry.item)] == ["Answer in your own words."]


@pytest.mark.parametrize(
    ("strictness", "expected_grades"),
    [(None, [70, 35]), ("normal", [70, 35]), ("lenient", [77.9, 39]), ("strict", [60.7, 30.3])],
)
def test_strictness_adjusts_only_the_words_that_were_read(harness, classroom, strictness, expected_grades):
    assignment = harness.add_assignment(strictness=strictness)
    members = [harness.add_member(name) for name in ("complete", "half")]
    harness.submit_reading(members[0], assignment, 70)
    harness.submit_reading(members[1], assignment, 35, omitted_word_count=2)
    assert [harness.get_grade(member, assignment) for member in members] == expected_grades
    text = get_explanation_text(classroom, harness.get_progress(members[0], assignment))
    assert (f"score of 70 to {expected_grades[0]}" in text) == (expected_grades[0] != 70)


def test_stricter_setting_lowers_no_existing_grade(harness, classroom, ana):
    assignment = harness.add_assignment()
    harness.submit_reading(ana, assignment, 70)
    classroom.assignments.save_config(
        assignment.id, assignment.config.model_copy(update={"strictness": "strict"})
    )
    assert harness.get_grade(ana, assignment) == 70


def test_lesson_counts_only_if_finished_after_it_was_started(harness, classroom, ana):
    assignment, progress = open_task(harness, ana, DRAFTS[6])
    finish_lesson(harness.store, ana.learner, "V")
    classroom.tasks.start_lesson(progress, progress.items[0])
    finish_lesson(harness.store, ana.learner, "TH")
    finish_lesson(harness.store, ana.learner, "V", outcome="incomplete")
    classroom.tasks.grade_finished_lessons()
    assert harness.get_grade(ana, assignment) is None
    finish_lesson(harness.store, ana.learner, "V")
    classroom.tasks.grade_finished_lessons()
    assert harness.get_grade(ana, assignment) == 100


def test_explanation_names_attempt_weights_and_words(harness, classroom, ana):
    assignment = harness.add_assignment(
        TEXT, OTHER_TEXT, weights=ScoreWeights(accuracy=3, fluency=1, prosody=0)
    )
    harness.submit_reading(ana, assignment, 80, heard_phones=THINK_AS_SINK, omitted_word_count=1)
    harness.submit_reading(ana, assignment, 20)
    text = get_explanation_text(classroom, harness.get_progress(ana, assignment))
    for expected in (
        "60 ÷ 2 = 30",
        "Recording 1 of 2",
        "80 weighs 75%",
        "(1): works",
        "think (40)",
        "so it is 0",
    ):
        assert expected in text
