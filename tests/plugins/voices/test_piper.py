"""Synthesized speech matches its phones, as verified by an independent recognizer, PocketSphinx."""

from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from pocketsphinx import Decoder

from saywell import Engine, Settings
from saywell.audio import SAMPLE_RATE
from saywell.errors import SaywellError
from saywell.text.phones import strip_stress


def recognize_phones(samples, candidates):
    """Return the phone string in `candidates` that best matches `samples`."""
    decoder = Decoder(
        lm=None, dict=None, loglevel="FATAL", beam=1e-80, wbeam=1e-60, pbeam=1e-80, bestpath=False
    )
    for index, phones in enumerate(candidates):
        decoder.add_word(f"w{index}", phones, False)
    words = " | ".join(f"w{index}" for index in range(len(candidates)))
    decoder.add_jsgf_string("choice", f"#JSGF V1.0; grammar choice; public <s> = {words};")
    decoder.activate_search("choice")
    noise = np.random.default_rng(0).normal(0, 3e-4, len(samples))
    decoder.start_utt()
    decoder.process_raw(((samples + noise) * 32767).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()
    return candidates[int(decoder.hyp().hypstr[1:])]


@pytest.mark.parametrize(
    ("first_text", "first_phones", "second_text", "second_phones"),
    [
        ("I think so", "AY TH IH NG K S OW", "I think{S IH1 NG K} so", "AY S IH NG K S OW"),
        ("this is good", "DH IH S IH Z G UH D", "this{Z IH1 S} is good", "Z IH S IH Z G UH D"),
        ("street", "S T R IY T", "street{EH0 S T R IY1 T}", "EH S T R IY T"),
        ("two bugs", "T UW B AH G Z", "two bugs{B AH1 G}", "T UW B AH G"),
        ("a record", "AH R EH K ER D", "a record{R IH0 K AO1 R D}", "AH R IH K AO R D"),
        ("the tuna fell", "DH AH T UW N AH F EH L", "the tuner fell", "DH AH T UW N ER F EH L"),
        ("she caught it", "SH IY K AO T IH T", "she court it", "SH IY K AO R T IH T"),
    ],
)
def test_minimal_contrasts_are_synthesized_distinctly(
    say, first_text, first_phones, second_text, second_phones
):
    assert recognize_phones(say(first_text), [first_phones, second_phones]) == first_phones
    assert recognize_phones(say(second_text), [first_phones, second_phones]) == second_phones


def test_isolated_word_is_intelligible_and_excludes_carrier_phrase(engine, say):
    confusions = {"bag": "B AE K", "pig": "P IH K", "bed": "DH AE T", "book": "L AH K", "ring": "W IH NG"}
    for word, confused_phones in confusions.items():
        phones = " ".join(map(strip_stress, engine.parse_text(word).words[0].pronunciations[0].phones))
        candidates = [phones, confused_phones, f"IH Z {phones}", f"{phones} HH IY S EH D"]
        assert recognize_phones(say(word), candidates) == phones
        assert len(say(word)) < 1.2 * SAMPLE_RATE


def test_synthesis_is_deterministic_and_padded_with_silence(engine, say):
    samples = say("I think so")
    assert np.array_equal(samples, engine.speak("I think so"))
    assert samples.dtype == np.float32 and 0.5 < np.abs(samples).max() < 1
    assert not samples[: SAMPLE_RATE // 10].any() and not samples[-SAMPLE_RATE // 10 :].any()
    assert len(say("I think so", speed=0.7)) > 1.1 * len(samples)


def test_british_voice_is_non_rhotic(say):
    candidates = ["DH AH K AA R P AA R K", "DH AH K AA P AA K"]
    assert "R" not in recognize_phones(say("the car park", accent="uk"), candidates)


def test_missing_voice_file_error_names_the_file(tmp_path):
    engine = Engine(Settings(components={"piper": {"folder": tmp_path}}))
    with pytest.raises(SaywellError, match=r"en_US-john-medium\.onnx\.json is not in"):
        engine.speak("hello")


def test_download_failure_raises_single_line_error(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    engine = Engine(Settings(components={"piper": {"us": "en_US-nobody-low"}}))
    with pytest.raises(SaywellError, match="could not download the voice en_US-nobody-low") as exception_info:
        engine.speak("hello")
    assert "\n" not in str(exception_info.value)


@pytest.mark.parametrize("truncated_suffix", [".onnx", ".json"])
def test_truncated_download_is_fetched_again(say, monkeypatch, tmp_path, truncated_suffix):
    expected, find_cached_file = say("ship"), huggingface_hub.try_to_load_from_cache

    def find_truncated_file(*arguments, **options):
        path = Path(find_cached_file(*arguments, **options))
        if path.suffix == truncated_suffix:
            with path.open("rb") as file:
                (path := tmp_path / path.name).write_bytes(file.read(1000))
        return str(path)

    def download_file(*arguments, force_download, **options):
        assert force_download
        return find_cached_file(*arguments, **options)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", find_truncated_file)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download_file)
    assert np.array_equal(Engine(Settings()).speak("ship"), expected)


@pytest.mark.parametrize("accent", ["us", "uk"])
def test_vocoder_blocks_join_without_changing_the_samples(engine, say, monkeypatch, accent):
    expected = say("the car park", accent=accent)
    monkeypatch.setattr("saywell_plugins.synthesis.piper_model.VOCODER_BLOCK_FRAMES", 40)
    assert engine.speak("the car park", accent=accent) == pytest.approx(expected, abs=1e-4)
