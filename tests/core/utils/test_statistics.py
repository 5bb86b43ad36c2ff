import pytest

from saywell.utils.statistics import compute_t_test

# Student's sleep data (1908). The expected values are those of R's t.test.
DRUG_1 = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
DRUG_2 = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


@pytest.mark.parametrize(
    ("paired", "expected"),
    [
        (True, (-4.0621, 9, 0.002833, -2.4599, -0.70011)),
        (False, (-1.8608, 17.776, 0.07939, -3.3655, 0.20548)),
    ],
)
def test_t_test_matches_reference_values(paired, expected):
    result = compute_t_test(DRUG_1, DRUG_2, paired=paired)
    actual = (result.statistic, result.degrees_of_freedom, result.p_value, *result.confidence_interval)
    assert actual == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("first", "second", "paired"),
    [([1, 2], [3, 5], True), ([1, 2, 3], [2, 3, 4], True), ([1, 1, 1], [2, 2, 2], False)],
)
def test_t_test_is_undefined_for_tiny_or_constant_samples(first, second, paired):
    assert compute_t_test(first, second, paired=paired) is None
