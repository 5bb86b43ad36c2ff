import pytest

from saywell.curriculum.lessons import PATTERN_TOPICS, load_curriculum
from saywell.feedback.targets import locate_targets
from saywell.results import Insertion
from tests.support.assessments import build_assessment, make_phone_error

TEXT = "This baby picked it up, and smiles"


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("P", [(2, False), (4, False)]),
        ("finals", [(0, False), (2, True), (3, False), (4, False), (5, False), (6, True)]),
        ("endings", [(2, True), (6, True)]),
        ("clusters", [(2, True), (5, False), (6, True), (6, True)]),
        ("linking", [(2, True), (3, False)]),
        ("weak_forms", [(5, False)]),
        ("stress", [(1, False)]),
        ("intonation", []),
    ],
)
def test_targets_are_located_and_judged(engine, topic, expected):
    insertions = [Insertion(start=0, end=0.1, kind="vowel", word=6)]
    assessment = build_assessment(
        engine, TEXT, {(2, 3): make_phone_error("omitted", 0)}, insertions=insertions
    )
    assert [(target.word_index, target.is_error) for target in locate_targets(assessment, topic)] == expected


def test_pause_breaks_a_link(engine):
    assessment = build_assessment(engine, "Pick it")
    first, second = assessment.words
    words = (first, second.model_copy(update={"start": first.end + 0.3}))
    (target,) = locate_targets(assessment.model_copy(update={"words": words}), "linking")
    assert target.is_error


@pytest.mark.parametrize("topic", PATTERN_TOPICS)
def test_every_pattern_lesson_has_a_target(engine, topic):
    curriculum = load_curriculum()
    texts = [lesson.text for lesson in curriculum.list_practice_sentences(topic)]
    texts += [pair.get_word(topic) for pair in curriculum.list_minimal_pairs(topic)]
    assert [text for text in texts if not locate_targets(build_assessment(engine, text), topic)] == []
