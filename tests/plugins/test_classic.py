"""The `classic` preset, end to end."""

import subprocess
import sys

import numpy as np
import pytest

from saywell import Engine, Settings
from saywell.corpus.augmentation import simulate_microphone
from saywell.corpus.speechocean import read_speechocean
from saywell.testing import check_component
from saywell_plugins import classic
from tests.support.classic import encode_wav, list_flagged_phones

TEXT = "Please put the green cheese back on the shelf."
COMPONENT_NAMES = (
    *classic.saywell_extractors(),
    *classic.saywell_aligners(),
    *classic.saywell_classifiers(),
    *classic.saywell_scorers(),
)


def test_correct_reading_scores_high_deterministically_and_on_another_microphone(classic_engine, say):
    wav = encode_wav(say(TEXT))
    result = classic_engine.assess(wav, TEXT)
    assert result.scores.overall >= 80 and len(list_flagged_phones(result)) <= 2
    assert result.fluency and result.intonation
    assert classic_engine.assess(wav, TEXT) == result
    filtered_wav = encode_wav(simulate_microphone(say(TEXT), np.random.default_rng(0)))
    assert classic_engine.assess(filtered_wav, TEXT).scores.overall >= 75


def test_substitution_is_flagged_with_the_heard_phone(classic_engine, say):
    result = classic_engine.assess(encode_wav(say("Now say sheep{S IY1 P} again.")), "Now say sheep again.")
    assert ("SH", "S") in list_flagged_phones(result)
    assert result.words[2].phones[0].grade in ("deviation", "error")


def test_single_word_has_no_fluency_penalty(classic_engine, say):
    scores = classic_engine.assess(encode_wav(say("machine")), "machine").scores
    assert scores.fluency == 100 and scores.overall >= 70


def test_truncated_reading_omits_the_remaining_words(classic_engine, say):
    result = classic_engine.assess(encode_wav(say(TEXT)), TEXT + " Then wash your hands and feed the dog.")
    assert [word.error == "omitted" for word in result.words] == [False] * 9 + [True] * 8


@pytest.mark.parametrize("noise_std", [0, 0.001, 0.3])
def test_silence_and_white_noise_are_rejected(classic_engine, noise_std):
    noise = np.random.default_rng(0).normal(0, noise_std, 48_000)
    assert classic_engine.assess(encode_wav(noise), TEXT).reason == "no_speech"


@pytest.mark.parametrize("frequency_hz", [130, 310, 700, 1900])
def test_tone_bursts_are_rejected(classic_engine, frequency_hz):
    times = np.arange(48_000) / 16_000
    samples = 0.5 * np.sin(2 * np.pi * frequency_hz * times) * (times % 0.5 < 0.3)
    assert classic_engine.assess(encode_wav(samples), TEXT).reason == "no_speech"


def test_mismatched_text_is_rejected(classic_engine, say):
    result = classic_engine.assess(encode_wav(say(TEXT)), "My uncle drove to London early on Monday.")
    assert result.reason == "wrong_text"


def test_preset_downloads_nothing_and_imports_no_heavy_library(say, tmp_path):
    wav_path = tmp_path / "reading.wav"
    wav_path.write_bytes(encode_wav(say(TEXT)))
    program = f"""
import os, sys
os.environ.update(SAYWELL_CACHE_DIR={str(tmp_path / "cache")!r}, HF_HUB_OFFLINE="1")
import saywell
engine = saywell.Engine(preset="classic")
engine.registry.get_component("pyin")
print(engine.assess({str(wav_path)!r}, {TEXT!r}).status)
print(*{{"scipy", "sklearn", "huggingface_hub", "librosa"}} & set(sys.modules))
"""
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert process.stdout.split() == ["scored"]


@pytest.mark.parametrize("name", COMPONENT_NAMES)
def test_component_passes_its_contract_check_in_the_default_pipeline(name, engine, say, monkeypatch):
    # The checks share one engine and cached speech, because loading the models takes longer than a check.
    monkeypatch.setattr("saywell.testing.Engine", lambda *_, **__: engine)
    monkeypatch.setattr(engine, "speak", say)
    check_component(name)


def test_svr_runs_its_fallback_scorers_when_the_pipeline_has_no_others(classic_engine, say):
    wav = encode_wav(say(TEXT))
    engine = Engine(Settings(preset="classic", pipeline={"scorers": ["svr", "gop-score"]}))
    assert engine.assess(wav, TEXT).scores == classic_engine.assess(wav, TEXT).scores


def test_forest_fluency_and_dtw_do_not_change_the_default_scores(say):
    wav, text = encode_wav(say("The ship{SH IY1 P} is in the port.")), "The ship is in the port."
    pipelines = (
        {"classifiers": ["detector"], "scorers": ["rater"]},
        {"classifiers": ["detector", "forest"], "scorers": ["rater", "fluency", "dtw"]},
    )
    baseline, extended = (Engine(Settings(pipeline=pipeline)).assess(wav, text) for pipeline in pipelines)
    assert (extended.scores, list_flagged_phones(extended)) == (
        baseline.scores,
        list_flagged_phones(baseline),
    )
    assert extended.fluency and extended.intonation


def test_overall_scores_correlate_with_the_experts_on_test_speakers(classic_engine, data):
    utterances = read_speechocean(data / "speechocean762", "test")[::15]
    score_pairs = [
        (scores.overall, utterance.overall)
        for utterance in utterances
        if (scores := classic_engine.assess(utterance.path, utterance.given_text).scores)
    ]
    assert len(score_pairs) > 0.92 * len(utterances)
    assert np.corrcoef(np.array(score_pairs).T)[0, 1] > 0.55
