"""Resolution of component and preset names."""

import pytest

from saywell import Engine, SaywellError, Settings
from saywell.reading import Rating
from tests.support.plugins import make_plugin, make_scorer


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"pipeline": {"aligner": "nueral"}}, "Did you mean 'neural'"),
        ({"pipeline": {"scorers": ["detector"]}}, "Unknown component for scorers 'detector'"),
        ({"components": {"wisper": {}}}, "Did you mean 'whisper'"),
        ({"preset": "clasic"}, "Did you mean 'classic'"),
    ],
)
def test_unknown_name_suggests_the_closest_match(values, message):
    with pytest.raises(SaywellError, match=message):
        Engine(Settings(**values))


def test_duplicate_component_name_is_refused():
    with pytest.raises(SaywellError, match="'rater' is taken by saywell"):
        Engine(Settings(), plugins=[make_plugin("scorers", rater=make_scorer(Rating))])


@pytest.mark.parametrize("name", ["default", "classic"])
def test_duplicate_preset_name_is_refused(name):
    plugin = make_plugin("presets", **{name: {"scorers": ["gop-score"]}})
    with pytest.raises(
        SaywellError, match=f"'TestPlugin' failed: the preset name '{name}' is taken by saywell"
    ):
        Engine(Settings(), plugins=[plugin])


def test_conflict_is_attributed_to_the_third_party_package_even_if_it_is_found_first(tmp_path, monkeypatch):
    (tmp_path / "conflicting_plugin.py").write_text(
        "from saywell import hookimpl\n@hookimpl\ndef saywell_presets():\n    return {'default': {}}\n"
    )
    metadata_directory = tmp_path / "conflicting-1.0.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: conflicting\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text("[saywell]\nconflicting = conflicting_plugin\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SaywellError, match=r"'conflicting' failed: .* 'default' is taken by saywell$"):
        Engine(Settings())


def test_preset_may_share_the_name_of_a_component():
    plugins = [
        make_plugin("scorers", mine=make_scorer(Rating)),
        make_plugin("presets", mine={"scorers": ["mine"]}),
    ]
    assert Engine(Settings(), preset="mine", plugins=plugins).pipeline.scorers == ("mine",)
