"""The contract checks that plugin authors run."""

import pytest

from saywell import SaywellError, Settings
from saywell.components import Options, Scorer
from saywell.reading import Rating
from saywell.testing import check_component
from tests.support.plugins import make_plugin, make_scorer


def test_stateful_scorer_fails_the_check():
    scores = iter(range(100))
    plugin = make_plugin("scorers", stateful=make_scorer(lambda _: Rating(overall=next(scores))))
    with pytest.raises(AssertionError, match="different results for the same input"):
        check_component("stateful", plugins=[plugin])


def test_undeclared_extractor_fails_the_check_even_behind_a_memoised_result():
    def count_pitch_frames(reading):
        return len(reading.recording.feature("pitch"))

    def score(reading):
        return Rating(extras={"frames": reading.shared(count_pitch_frames)})

    plugin = make_plugin(
        "scorers", declared=make_scorer(score, needs=("pitch",)), undeclared=make_scorer(score)
    )
    settings = Settings(pipeline={"scorers": ["rater", "declared"]})
    with pytest.raises(SaywellError, match="'undeclared' failed: it requested 'pitch'"):
        check_component("undeclared", plugins=[plugin], settings=settings)


def test_options_come_from_saywell_config_unless_settings_are_given(tmp_path, monkeypatch):
    class ConstantOptions(Options):
        overall: float

    class ConstantScorer(Scorer):
        options_type = ConstantOptions

        def score(self, reading):
            observed_values.add(self.options.overall)
            return Rating(overall=self.options.overall)

    observed_values = set()
    plugins = [make_plugin("scorers", constant=ConstantScorer)]
    (tmp_path / "config.toml").write_text("[components.constant]\noverall = 61\n")
    monkeypatch.setenv("SAYWELL_CONFIG", str(tmp_path / "config.toml"))
    check_component("constant", plugins=plugins)
    assert observed_values == {61}
    with pytest.raises(SaywellError, match=r"components\.constant\.overall: Field required"):
        check_component("constant", plugins=plugins, settings=Settings())
