import pytest

from saywell.classroom.comparisons import compare_independent, compare_paired


def test_t_tests_match_published_results_for_student_sleep_data():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    unpaired_value = {99: 50}
    paired = compare_paired(("1", dict(enumerate(first)) | unpaired_value), ("2", dict(enumerate(second))))
    independent = compare_independent(("1", first), ("2", second))
    for comparison, expected in ((paired, (4.0621, 9, 0.002833)), (independent, (1.8608, 17.776, 0.07939))):
        t_test = comparison.t_test
        assert (t_test.statistic, t_test.degrees_of_freedom, t_test.p_value) == pytest.approx(
            expected, rel=1e-3
        )


def test_small_constant_or_disjoint_samples_are_not_tested():
    assert compare_independent(("a", [1, 2]), ("b", [3, 4, 5])).t_test is None
    assert compare_independent(("a", [5, 5, 5]), ("b", [7, 7, 7])).t_test is None
    assert compare_paired(("a", {1: 1}), ("b", {2: 2})).box_plots == ()
