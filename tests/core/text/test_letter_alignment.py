import pytest

from saywell.text.letter_alignment import align_phones_to_letters


@pytest.mark.parametrize(
    ("word", "phones", "expected_indexes"),
    [
        ("knight", "N AY1 T", [1, 2, 5]),
        ("thought", "TH AO1 T", [0, 2, 6]),
        ("box", "B AA1 K S", [0, 1, 2, 3]),
        ("one", "W AH1 N", [3, 0, 1]),
        ("", "AH0", [0]),
    ],
)
def test_each_phone_gets_its_first_letter_index_or_the_word_length(word, phones, expected_indexes):
    assert align_phones_to_letters(word, phones.split()) == expected_indexes
