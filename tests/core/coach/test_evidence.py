import pytest

from saywell.coach.evidence import list_failed_words, list_targets
from saywell.results import Insertion, ProsodyIssue
from saywell.store import Exercise
from tests.support.assessments import build_assessment, make_phone_error, make_substitution


def build_exercise(text, kind, topic):
    return Exercise(id=1, learner=1, text=text, kind=kind, sound=topic, created=0)


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("T", [(1, False), (4, True)]),
        ("finals", [(1, False), (2, True), (4, True)]),
        ("endings", [(1, False), (4, True)]),
        ("clusters", [(1, False), (4, True)]),
        ("linking", [(1, True)]),
        ("stress", [(2, True)]),
    ],
)
def test_targets_of_each_topic(engine, topic, expected):
    assessment = build_assessment(
        engine, "We walked along the streets", {(1, 3): make_phone_error("omitted")}
    )
    assert list(dict.fromkeys(list_targets(topic, assessment))) == expected


@pytest.mark.parametrize(
    ("issue_kind", "topic", "expected"),
    [("wrong_tune", "intonation", [None]), ("wrong_tune", "R", []), ("whispered", "R", [None])],
)
def test_prosody_issue_fails_the_step(engine, issue_kind, topic, expected):
    assessment = build_assessment(
        engine, "Are you ready?", prosody_issues=[ProsodyIssue(kind=issue_kind, start=0, end=1)]
    )
    assert list_failed_words(build_exercise(assessment.text, "sentence", topic), assessment) == expected


def test_substitution_is_not_a_cluster_error(engine):
    assessment = build_assessment(engine, "green", {(0, 1): make_substitution("L")})
    assert list_targets("clusters", assessment) == [(0, True)]


@pytest.mark.parametrize(
    ("kind", "heard", "expected"), [("word", "N", []), ("word", "B", [0]), ("pair", "N", [0])]
)
def test_error_on_another_phone_fails_a_word_only_if_it_spells_another_word(engine, kind, heard, expected):
    assessment = build_assessment(engine, "math", {(0, 0): make_substitution(heard)})
    assert list_failed_words(build_exercise("math", kind, "TH"), assessment) == expected


def test_inserted_consonant_and_unread_word_fail_a_pair(engine):
    exercise = build_exercise("play, pay", "pair", "clusters")
    insertion = Insertion(start=0, end=1, kind="consonant", word=1, heard="L")
    assert list_failed_words(exercise, build_assessment(engine, exercise.text, insertions=[insertion])) == [1]
    assert list_failed_words(exercise, build_assessment(engine, exercise.text, omitted=[1])) == [None, 1]
