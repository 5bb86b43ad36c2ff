"""Enforcement of `Component.needs`."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest

from saywell import Engine, Settings
from saywell.components import Aligner, Classifier, Scorer
from saywell.errors import PluginError
from saywell.reading import AlignedPhone, AlignedWord, Alignment, Rating
from tests.support.plugins import make_component, make_extractor, make_plugin, make_scorer

EXTRACTORS = {
    "base": make_extractor(lambda _: 40),
    "derived": make_extractor(lambda recording: recording.feature("base") + 2, needs=("base",)),
    "undeclared": make_extractor(lambda recording: recording.feature("base")),
}


def align_single_phone(_recording, script):
    (word,) = script.words
    return Alignment((AlignedWord(word, word.pronunciations[0], (AlignedPhone("AA", 1, 0, 0.5),)),))


def create_engine(scorers, *, align=align_single_phone, classifiers=None):
    """Return an engine that runs only the given components, and loads no model."""
    classifiers = classifiers or {}
    plugins = [
        make_plugin("extractors", **EXTRACTORS),
        make_plugin("aligners", stub=make_component(Aligner, "align", align)),
        make_plugin("classifiers", **classifiers),
        make_plugin("scorers", **scorers),
    ]
    pipeline = {"aligner": "stub", "classifiers": list(classifiers), "scorers": list(scorers)}
    return Engine(Settings(pipeline=pipeline), plugins=plugins)


def run_pipeline(engine):
    """Return the score of the only phone."""
    recording = engine.create_recording(np.zeros(8000, np.float32))
    reading = engine.align_recording(recording, engine.parse_text("ah{AA1}"))
    return engine.assess_reading(reading).words[0].phones[0].score


def make_feature_scorer(feature_name, **attributes):
    return make_scorer(lambda reading: Rating(phones=[reading.recording.feature(feature_name)]), **attributes)


def expect_undeclared_error(component_name, dependency_name):
    return pytest.raises(
        PluginError, match=f"^Plugin '{component_name}' failed: it requested '{dependency_name}'.*`needs`"
    )


@pytest.mark.parametrize("needs", [("derived",), ["derived"], "derived", property(lambda _: ("derived",))])
def test_declared_extractor_is_available_without_listing_its_own_needs(needs):
    engine = create_engine({"mine": make_feature_scorer("derived", needs=needs)})
    assert run_pipeline(engine) == 42
    assert EXTRACTORS.keys() & engine.get_active_components().keys() == {"base", "derived"}


@pytest.mark.parametrize("needs", [(), ("derived",)])
def test_scorer_cannot_request_an_undeclared_extractor(needs):
    with expect_undeclared_error("mine", "base"):
        run_pipeline(create_engine({"mine": make_feature_scorer("base", needs=needs)}))


def test_undeclared_extractor_is_refused_even_if_its_output_is_cached():
    scorers = {"first": make_feature_scorer("base", needs=("base",)), "second": make_feature_scorer("base")}
    with expect_undeclared_error("second", "base"):
        run_pipeline(create_engine(scorers))


def test_extractor_cannot_rely_on_the_needs_of_its_caller():
    with expect_undeclared_error("undeclared", "base"):
        run_pipeline(create_engine({"mine": make_feature_scorer("undeclared", needs=("undeclared", "base"))}))


def test_aligner_and_classifier_cannot_request_an_undeclared_extractor():
    with expect_undeclared_error("stub", "base"):
        run_pipeline(create_engine({}, align=lambda recording, _: recording.feature("base")))
    classifier = make_component(Classifier, "classify", lambda reading: reading.recording.feature("base"))
    with expect_undeclared_error("mine", "base"):
        run_pipeline(create_engine({}, classifiers={"mine": classifier}))


def test_subclass_keeps_the_needs_of_its_base_class():
    class Subclass(make_feature_scorer("base", needs=("base",))):
        needs = ("derived",)

    assert run_pipeline(create_engine({"mine": Subclass})) == 40


def test_peer_must_be_declared_and_brings_its_needs():
    class Delegating(Scorer):
        def score(self, reading):
            return self.peer("other").score(reading)

    class Declaring(Delegating):
        needs = ("other",)

    other = make_feature_scorer("base", needs=("base",))
    assert run_pipeline(create_engine({"mine": Declaring, "other": other})) == 40
    with expect_undeclared_error("mine", "other"):
        run_pipeline(create_engine({"mine": Delegating, "other": other}))


def test_any_extractor_is_available_outside_a_component_also_after_a_failure():
    engine = create_engine({"mine": make_feature_scorer("base")})
    with expect_undeclared_error("mine", "base"):
        run_pipeline(engine)
    assert engine.create_recording(np.zeros(1, np.float32)).feature("derived") == 42


def test_component_running_in_one_thread_does_not_restrict_another():
    barrier = Barrier(2, timeout=30)

    def pause_and_score(_reading):
        barrier.wait()
        barrier.wait()
        return Rating(phones=[70])

    engine = create_engine({"mine": make_scorer(pause_and_score)})
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run_pipeline, engine)
        barrier.wait()
        assert engine.create_recording(np.zeros(1, np.float32)).feature("base") == 40
        barrier.wait()
        assert future.result() == 70
