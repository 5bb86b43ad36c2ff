"""Speaker labels, list markers, directions, footnote marks, pronunciation notes and gaps."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saywell.errors import Rejection
from saywell.text.script import remove_optional_words


@pytest.mark.parametrize(
    ("text", "optional_words"),
    [
        ("A: Where is it?\nB: Here.", "A B"),
        ("WAITER: Are you ready?", "WAITER"),
        ("Maria: I like it (very much).", "Maria"),
        ("Fox: Hello. Crow: Go away.", "Fox Crow"),
        ("Mrs. Lee: Hi!\nShop assistant (smiling): Can I help?", "Mrs. Lee Shop assistant smiling"),
        (
            "**Anna:** (quietly) Come in.\n(He sits.)\n**Speaker 2:** Thanks.",
            "Anna quietly He sits Speaker 2",
        ),
        ("1. Open it.\n2. Sit down.", "1 2"),
        ("7) Open it.", "7"),
        ("1. apples 2. pears", "1 2"),
        ("1 Open it.\n2 Shut it.", "1 2"),
        ("Choose: a) cat b) dog", "a b"),
        ("A. Open it\nB. Shut it", "A B"),
        ("i. apples\nii. pears", "i ii"),
        ("Come in. [opens the door] Nice (laughs) day.", "opens the door laughs"),
        ("It floods.[12] Nobody came.² Why?<sup>3</sup>", "[12] ² 3"),
        ("I think /θɪŋk/ of water [ˈwɔːtə] in bed /bed/.", "/θɪŋk/ [ˈwɔːtə] /bed/"),
        ("She ____ (go) to (1) ........ today.", "____ go 1 ........"),
        ("Come in. (opens the door) Sit down.", "opens the door"),
        ("Tom – Hello.\nAnna – Hi.", "Tom Anna"),
        ("It was late. (Things were different then.) We left.", ""),
        ("Grammar: Verbs change.", ""),
        ("Note: the shop is closed.", ""),
        ("Warning: Hot water.\nRemember: Be careful.", ""),
        ("Monday: I swim.\nTuesday: I run.", ""),
        ("Breaking news: The river rose.", ""),
        ("Tom said: Hello. There is one rule: Be kind.", ""),
        ("My sister (she is ten) likes it.", ""),
        ("(This is an aside.)", ""),
        ("I have 1. You have 2. He has 3. Good.", ""),
        ("J. K. Rowling wrote it (see plan b) in 1998.", ""),
        ("A. Smith came.", ""),
        ("1 cup flour\n2 eggs", ""),
        ("3.5 million came at 8:00.", ""),
        ("It is 5 m² and/or he/she/it... Well…", ""),
        ("water{/ˈwɔːtə/}", ""),
        ("[hello]", ""),
    ],
)
def test_optional_words_are_identified(engine, text, optional_words):
    assert " ".join(word.text for word in engine.parse_text(text).words if word.optional) == optional_words


@pytest.mark.parametrize("text", ["____", "/θɪŋk/", "<p></p>"])
def test_text_with_nothing_to_read_is_rejected(engine, text):
    with pytest.raises(Rejection, match="no words"):
        engine.parse_text(text)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "A: ", "Tom: ", "1. ", "b) ", "(iv) ", "<b>WAITER:</b> ", "[enters] "]),
            st.sampled_from(["Tom lives here.", "Is it the apple?", "Close the last door.", "It costs $5."]),
            st.sampled_from(["", "[3]", "²", " [waves]", " /ðə/"]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_optional_words_do_not_change_the_required_words(engine, lines):
    def summarize_words(text):
        script = remove_optional_words(engine.parse_text(text))
        return [(word.text, word.pronunciations, word.boundary) for word in script.words]

    assert summarize_words("\n".join(map("".join, lines))) == summarize_words(
        " ".join(line[1] for line in lines)
    )
