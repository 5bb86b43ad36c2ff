from hypothesis import given, settings
from hypothesis import strategies as st

from saywell_adapters.telegram.replies import build_literal, count_utf16_units, render_html_messages
from tests.support.telegram_server import ParsedHtml


def remove_whitespace(texts):
    return "".join("".join(texts).split())


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("ab <>&😀\n", max_size=40), st.booleans()), max_size=5), st.integers(2, 30))
def test_split_messages_are_valid_within_limit_and_lossless(spans, max_length):
    lines = [build_literal(text, emphasis=emphasis) for text, emphasis in spans]
    messages = [ParsedHtml(markup) for markup in render_html_messages(lines, max_length)]
    for message in messages:
        assert message.is_valid and message.text.strip() and count_utf16_units(message.text) <= max_length
    expected_text = remove_whitespace(text for text, _ in spans)
    assert remove_whitespace(message.text for message in messages) == expected_text
