from saywell.curriculum.lessons import LEVELS
from saywell.curriculum.questions import list_questions, load_question_topics, load_questions


def test_questions_are_distinct_and_cover_every_level_and_topic():
    assert len({question.text for question in list_questions()}) == len(load_questions()) >= 60
    assert all(len(list_questions(level, topic)) >= 3 for level in LEVELS for topic in load_question_topics())
    assert load_questions()["food.1.1"].text == "What do you eat for breakfast?"
