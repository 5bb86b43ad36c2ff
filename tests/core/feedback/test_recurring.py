from saywell.feedback.recurring import find_recurring_problems
from tests.support.assessments import build_assessment, make_substitution

TEXT = "think thin thick three very vast right"
ERRORS = {
    (0, 0): make_substitution("T"),
    (1, 0): make_substitution("S"),
    (2, 0): make_substitution("S"),
    (4, 0): make_substitution("W"),
    (5, 0): make_substitution("W"),
    (6, 0): make_substitution("L"),
}


def test_only_phones_that_are_wrong_in_several_words_recur(engine):
    assessment = build_assessment(engine, TEXT, ERRORS)
    problems = find_recurring_problems(assessment)
    assert [(item.sound, item.heard, item.word_indexes, item.occurrence_count) for item in problems] == [
        ("TH", "S", (0, 1, 2), 4),
        ("V", "W", (4, 5), 2),
    ]
    assert find_recurring_problems(assessment, limit=1) == problems[:1]


def test_uncertain_words_give_no_evidence(engine):
    assessment = build_assessment(engine, TEXT, ERRORS)
    words = [
        word.model_copy(update={"uncertain": index in (0, 4)}) for index, word in enumerate(assessment.words)
    ]
    (problem,) = find_recurring_problems(assessment.model_copy(update={"words": words}))
    assert (problem.sound, problem.word_indexes, problem.occurrence_count) == ("TH", (1, 2), 3)
