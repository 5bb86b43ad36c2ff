import pytest

from saywell.results import Insertion
from tests.support.signals import build_timed_reading

TEXT = "Mary made a long meal, and Molly ran away."


@pytest.fixture
def measure_fluency(classic_engine):
    scorer = classic_engine.registry.get_component("fluency")
    return lambda text, **options: scorer.score(build_timed_reading(classic_engine, text, **options)).measures


def test_measures_match_their_definitions(measure_fluency):
    measures = measure_fluency(
        "cats{K AE T S} eat{IY T} big{B IH G} fish{F IH SH}", gaps={0: 2.0, 1: 0.5, 3: 0.3}
    )
    assert (measures.speech_rate, measures.articulation_rate, measures.phonation_ratio) == (6, 10, 0.6)
    assert (measures.mean_run, measures.mean_pause) == (4, 0.4)


def test_word_duration_ratio_is_proportional_to_phone_duration(measure_fluency):
    fast, slow = (
        measure_fluency(TEXT, phone_seconds=seconds).word_duration_ratio for seconds in (0.085, 0.17)
    )
    assert 0.8 < fast < 1.25
    assert slow == pytest.approx(2 * fast, abs=0.02)


def test_silence_at_punctuation_is_ignored_but_a_filler_counts_as_a_pause(measure_fluency):
    assert measure_fluency(TEXT, gaps={5: 5.0}) == measure_fluency(TEXT)
    assert measure_fluency(TEXT, gaps={4: 1.0}).phonation_ratio < 0.8
    filler = Insertion(start=2.0, end=2.5, kind="filler", word=5)
    assert measure_fluency(TEXT, gaps={5: 5.0}, insertions=(filler,)).mean_pause == 0.5
