import numpy as np
import pytest

from saywell.text.phones import INDEX, PHONES, SILENCE
from saywell_plugins.decoding.phone_recognition import compare_phones, recognise_phones


def test_single_frame_is_decoded_as_a_phone_only_if_confident():
    frame_labels = [SILENCE] * 5 + [INDEX[phone] for phone in "SSSSTSSS"] + [INDEX["OW"]] * 6 + [SILENCE] * 5
    posteriors = np.eye(40)[frame_labels] * 0.9 + 0.0025
    assert recognise_phones(np.log(posteriors)) == ["S", "T", "S", "OW"]
    posteriors[9, [INDEX["S"], INDEX["T"]]] = 0.4, 0.5
    assert recognise_phones(np.log(posteriors)) == ["S", "OW"]


@pytest.mark.parametrize(
    ("recognised", "expected", "heard", "error_count"),
    [
        ("S IH NG K", "TH IH NG K", "S IH NG K", 1),
        ("B EH S", "B EH S T", "B EH S -", 1),
        ("EH S T AA P", "S T AA P", "S T AA P", 1),
        ("AE T UW", "AE T T UW", "AE T T UW", 0),
        ("B EH", "B IH N", "B EH -", 2),
        ("", "N OW", "- -", 2),
    ],
)
def test_comparison_aligns_a_recognised_phone_with_each_expected_phone(
    recognised, expected, heard, error_count
):
    comparison = compare_phones(recognised.split(), expected.split())
    assert " ".join(phone or "-" for phone in comparison.heard) == heard
    assert comparison.error_count == error_count


def test_error_count_never_exceeds_the_number_of_substitutions():
    rng = np.random.default_rng(0)
    for _ in range(100):
        expected = rng.permutation(PHONES)[:15].tolist()
        recognised = [rng.choice(PHONES) if rng.random() < 0.2 else phone for phone in expected]
        comparison = compare_phones(recognised, expected)
        assert len(comparison.heard) == len(expected)
        assert comparison.error_count <= np.not_equal(recognised, expected).sum()
        assert (comparison.error_count == 0) == (recognised == expected)
