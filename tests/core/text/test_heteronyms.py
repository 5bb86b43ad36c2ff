import pytest

from saywell.text.heteronyms import group_by_reading
from saywell.text.phones import get_stress


@pytest.mark.parametrize(
    ("text", "expected", "rejected"),
    [
        ("The [wind] blew.", "W IH N D", "W AY N D"),
        ("Don't forget to [wind] the clock.", "W AY N D", "W IH N D"),
        ("I [read] it yesterday.", "R EH D", "R IY D"),
        ("Yesterday I [read] a book.", "R EH D", "R IY D"),
        ("Have you [read] this?", "R EH D", "R IY D"),
        ("I can [read] it.", "R IY D", "R EH D"),
        ("Did you [read] it yesterday?", "R IY D", "R EH D"),
        ("Tom [lives] here.", "L IH V Z", "L AY V Z"),
        ("A: Hi.\nB: Tom [lives] here.", "L IH V Z", "L AY V Z"),
        ("Cats have nine [lives].", "L AY V Z", "L IH V Z"),
        ("a [live] show", "L AY V", "L IH V"),
        ("Please [close] it.", "K L OW Z", "K L OW S"),
        ("The shops [close] at six.", "K L OW Z", "K L OW S"),
        ("Many students [use] phones.", "Y UW Z", "Y UW S"),
        ("It is no [use].", "Y UW S", "Y UW Z"),
        ("I [used] to swim.", "Y UW S T", "Y UW Z D"),
        ("She is [used] to the noise.", "Y UW S T", "Y UW Z D"),
        ("Wood is [used] to make paper.", "Y UW Z D", "Y UW S T"),
        ("She is learning [Polish].", "P OW L IH SH", "P AA L IH SH"),
        ("They [project] it on a wall.", "P R AH JH EH K T", "P R AA JH EH K T"),
    ],
)
def test_only_the_reading_that_grammar_settles_is_accepted(list_pronunciations, text, expected, rejected):
    assert list_pronunciations(text)[0] == expected
    assert rejected not in list_pronunciations(text)


@pytest.mark.parametrize("text", ["I [read] books.", "[live]", "leave, [live]", "Take a [bow].", "[Polish]"])
def test_both_readings_are_accepted_where_grammar_allows_both(parse_word, text):
    assert len(group_by_reading(parse_word(text))) == 2


@pytest.mark.parametrize("accent", ["us", "uk"])
def test_common_heteronyms_have_both_readings_in_the_lexicon(engine, accent):
    text = "record, project, desert, content, contract, convert, conflict, progress, present, object, refuse, use"
    words = engine.parse_text(text, accent=accent).words
    assert [word.text for word in words if len(group_by_reading(word)) != 2] == []


@pytest.mark.parametrize(
    ("text", "expected_initial_stress"),
    [
        ("a [record]", {True}),
        ("my [presents]", {True}),
        ("to [record]", {False}),
        ("I want to [present] it", {False}),
        ("We [object]", {False}),
        ("record", {True, False}),
        ("It rose to [record] levels", {True, False}),
        ("Thanks to [present] company", {True, False}),
        ("from object to [object]", {True, False}),
        ("Plan A [records] it", {True, False}),
        ("my [address]", {True, False}),
    ],
)
def test_stress_pattern_is_restricted_only_when_role_is_certain(parse_word, text, expected_initial_stress):
    first_vowel_stresses = [
        next(stress for stress in map(get_stress, pronunciation.phones) if stress is not None)
        for pronunciation in parse_word(text).pronunciations
    ]
    assert {stress == 1 for stress in first_vowel_stresses} == expected_initial_stress
