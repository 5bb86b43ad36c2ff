import pytest

from saywell.curriculum.priors import estimate_error_rate, list_prior_topics, list_priors


def test_priors_depend_on_the_first_language():
    assert ("P", "B") in [(prior.sound, prior.heard) for prior in list_priors("ar")[:3]]
    assert list_priors("es")[0].sound == "Z"
    assert list_priors("es")[0].error_rate == pytest.approx((484 + 14) / 661, abs=0.005)
    assert list_priors("xx") == list_priors(None)
    assert list_prior_topics("vi") == ("finals", "endings", "clusters")
    assert list_prior_topics("ar") == ()


def test_own_results_outweigh_the_prior():
    assert estimate_error_rate("es", "Z", 0, 0) > estimate_error_rate("es", "R", 0, 0)
    assert estimate_error_rate("es", "Z", 0, 10) < estimate_error_rate("es", "R", 6, 10)
