import pytest

from saywell.feedback.advice import build_advice
from saywell.rendering.images import render_sentence_image
from saywell.rendering.markup import annotate_words
from tests.support.assessments import build_assessment


@pytest.mark.parametrize("text", ["“Well,” she said — twice…\nDid she?", "(a) check-in, 40% of $3.50!"])
def test_annotated_words_reconstruct_the_source_text(engine, text):
    words = annotate_words(build_assessment(engine, text))
    assert "".join(word.prefix + word.word.text + word.suffix + word.separator for word in words) == text


def test_optional_tokens_are_grey_and_shown_as_written(engine):
    text = "Anna: Hello [laughs] there."
    assessment = build_assessment(engine, text)
    words = [
        word.model_copy(update={"optional": True, "phones": (), "score": 0})
        if word.text in ("Anna", "laughs")
        else word
        for word in assessment.words
    ]
    assessment = assessment.model_copy(update={"words": words})
    assert [
        (word.prefix + word.word.text + word.suffix, word.state) for word in annotate_words(assessment)
    ] == [
        ("Anna:", "guessed"),
        ("Hello", "good"),
        ("[laughs]", "guessed"),
        ("there.", "good"),
    ]
    assert build_advice(assessment).corrections == ()
    assert render_sentence_image(assessment).startswith(b"\x89PNG")
