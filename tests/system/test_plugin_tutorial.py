"""The `pyin` example in docs/plugins.md runs as printed."""

import re

import numpy as np

from saywell import Engine, Settings
from saywell.reading import Reading
from tests.support.plugins import make_plugin

TEXT = "I think this ship is cheap."


def test_pitch_range_example_measures_speech_and_tolerates_unvoiced_audio(say, pytestconfig):
    document = (pytestconfig.rootpath / "docs" / "plugins.md").read_text(encoding="utf-8")
    (source,) = (block for block in re.findall(r"(?s)```python\n(.*?)```", document) if "pyin" in block)
    namespace = {}
    exec(source, namespace)
    plugin = make_plugin("scorers", pitch_range=namespace["PitchRange"])
    engine = Engine(Settings(pipeline={"scorers": ["rater", "pitch_range"]}), plugins=[plugin])

    reading = engine.align_recording(engine.create_recording(say(TEXT)), engine.parse_text(TEXT))
    result = engine.assess_reading(reading)
    assert 1 < result.extras["pitch_range"] < 24
    assert "pyin" in result.models

    silence = engine.create_recording(np.zeros(8000, np.float32))
    scorer = engine.registry.get_component("pitch_range")
    assert scorer.score(Reading(silence, reading.script, reading.alignment)).extras is None
