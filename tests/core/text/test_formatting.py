"""Pasted HTML, Markdown, syllable marks and line-end hyphens."""

import pytest


@pytest.mark.parametrize(
    ("text", "plain_text"),
    [
        ("This is <b>very</b> good &amp; cheap.", "This is very good and cheap."),
        ('<p class="a">It&#39;s tea<br/>time</p><!-- note -->', "It's tea time"),
        ("the 1<sup>st</sup> line&nbsp;again", "the 1st line again"),
        ("**Th**ink of __bold__ _type_ and [links](https://example.com/a)", "Think of bold type and links"),
        ("a beau·ti·ful, beau-ti-ful day", "a beautiful, beautiful day"),
        ("The govern-\r\nment is well-\nknown.", "The government is well-known."),
        ("pre- and post-war", "pre, and post-war"),
        ("**think**{S IH1 NG K} so", "think{S IH1 NG K} so"),
    ],
)
def test_formatted_text_is_pronounced_like_plain_text(engine, text, plain_text):
    def summarize_words(script):
        return [(word.pronunciations[0].phones, word.boundary, word.optional) for word in script.words]

    assert summarize_words(engine.parse_text(text)) == summarize_words(engine.parse_text(plain_text))


def test_words_are_shown_as_written(engine):
    words = engine.parse_text("<b>A</b> beau·ti·ful govern-\nment").words
    assert [word.text for word in words] == ["A", "beau·ti·ful", "govern-\nment"]
