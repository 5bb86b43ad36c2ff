"""Running plugin components, and the errors when one violates its contract."""

import math

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from saywell import Engine, SaywellError, Settings
from saywell.components import Aligner, Classifier
from saywell.reading import Alignment, Rating, Verdict
from saywell.testing import check_component
from tests.support.plugins import make_component, make_extractor, make_plugin, make_scorer

TEXT = "I think this ship is cheap."


def make_classifier(function):
    return make_component(Classifier, "classify", function)


@pytest.mark.parametrize(
    ("hook", "component", "cause"),
    [
        ("scorers", make_scorer(lambda _: 1 / 0), "division by zero"),
        ("scorers", make_scorer(lambda _: None), "NoneType"),
        ("scorers", make_scorer(lambda _: Rating(overall=math.nan)), "overall"),
        ("scorers", make_scorer(lambda _: Rating(overall=140)), "100"),
        ("scorers", make_scorer(lambda _: Rating(phones=[50])), "1 phone scores"),
        ("scorers", "no_such_module:Scorer", "no_such_module"),
        ("scorers", make_classifier(list), "not a saywell Scorer"),
        ("classifiers", make_classifier(lambda _: [Verdict(heard="XX")]), "ARPAbet"),
        ("classifiers", make_classifier(lambda reading: [0] * len(reading.verdicts)), "Verdict"),
        ("aligners", make_component(Aligner, "align", lambda *_: Alignment(())), "0 words"),
    ],
)
def test_contract_violation_raises_one_line_naming_the_component(voice_note, hook, component, cause):
    pipeline = {"aligner": "faulty"} if hook == "aligners" else {hook: ["faulty"]}
    plugins = [make_plugin(hook, faulty=component)]
    with pytest.raises(SaywellError, match=f"^Plugin 'faulty' failed: [^\n]*{cause}[^\n]*$"):
        Engine(Settings(pipeline=pipeline), plugins=plugins).assess(voice_note(TEXT), TEXT)
    with pytest.raises(SaywellError, match="faulty"):
        check_component("faulty", plugins=plugins)


def test_features_are_extracted_lazily_and_once(voice_note):
    calls = []
    extractors = {
        name: make_extractor(lambda _, name=name: calls.append(name) or 7) for name in ("used", "unused")
    }
    scorer = make_scorer(
        lambda reading: Rating(prosody=reading.recording.feature("used")), needs=("used", "unused")
    )
    plugins = [make_plugin("extractors", **extractors), make_plugin("scorers", first=scorer, second=scorer)]
    engine = Engine(Settings(pipeline={"scorers": ["rater", "first", "second"]}), plugins=plugins)
    result = engine.assess(voice_note(TEXT), TEXT)
    assert calls == ["used"]
    assert result.scores.prosody == 7
    assert {"used", "first", "rater", "whisper"} <= result.models.keys()


def test_flag_from_any_classifier_caps_the_scores_of_any_scorer(voice_note):
    classifier = make_classifier(lambda reading: [Verdict(error="distorted")] * len(reading.verdicts))
    plugins = [make_plugin("classifiers", flag_all=classifier)]
    engine = Engine(Settings(pipeline={"classifiers": ["flag_all"]}), plugins=plugins)
    result = engine.assess(voice_note(TEXT), TEXT)
    assert max(phone.score for word in result.words for phone in word.phones) < 50
    assert result.scores.overall < 50


def test_blas_is_limited_to_one_thread_only_during_an_assessment(voice_note):
    def count_blas_threads():
        return min(pool["num_threads"] for pool in ThreadpoolController().select(user_api="blas").info())

    plugins = [make_plugin("scorers", probe=make_scorer(lambda _: Rating(prosody=count_blas_threads())))]
    engine = Engine(Settings(pipeline={"scorers": ["rater", "probe"]}), plugins=plugins)
    with threadpool_limits(2, "blas"):
        initial_thread_count = count_blas_threads()
        assert engine.assess(voice_note(TEXT), TEXT).scores.prosody == 1
        assert count_blas_threads() == initial_thread_count
