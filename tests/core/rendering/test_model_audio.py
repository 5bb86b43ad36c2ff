import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from saywell import Engine, Settings, hookimpl
from saywell.audio import SAMPLE_RATE, decode_audio, encode_audio
from saywell.components import Voice
from saywell.rendering.audio_clips import extract_word_clip
from saywell.rendering.model_audio import ModelAudio
from tests.support.assessments import build_assessment


def get_duration_seconds(audio):
    return len(decode_audio(audio).samples) / SAMPLE_RATE


def test_audio_is_cached_on_disk_and_slow_audio_is_longer(engine, tmp_path):
    text = "I think this is very good."
    normal_audio = ModelAudio(engine, tmp_path).get_text_audio(text)
    reopened = ModelAudio(engine, tmp_path)
    assert reopened.get_text_audio(text) == normal_audio
    slow_audio = reopened.get_text_audio(text, slow=True, format="mp3")
    assert get_duration_seconds(slow_audio) > 1.1 * get_duration_seconds(normal_audio)
    expected_durations = [get_duration_seconds(audio) for audio in (normal_audio, slow_audio)]
    durations = [get_duration_seconds(audio) for audio in reopened.list_cached_audio(text)]
    assert durations == pytest.approx(expected_durations, abs=0.15)


def create_stub_engine(on_speak):
    """Return an engine whose voice passes each segment's text to `on_speak`, and returns 1 s of a tone."""

    class StubVoice(Voice):
        def speak(self, script, *, accent="us", speed=1.0):
            on_speak(" ".join(word.text for word in script.words))
            return 0.5 * np.sin(np.arange(SAMPLE_RATE, dtype=np.float32) / 5)

    class StubPlugin:
        @hookimpl
        def saywell_voices(self):
            return {"stub": StubVoice}

    return Engine(Settings(pipeline={"voice": "stub"}), plugins=[StubPlugin()])


@pytest.mark.parametrize("format", ["mp3", "ogg"])
def test_stream_synthesizes_only_consumed_sentences_and_caches_each(tmp_path, format):
    synthesized_texts = []
    model_audio = ModelAudio(create_stub_engine(synthesized_texts.append), tmp_path)
    stream = model_audio.stream_text_audio("One cat. Two dogs. Three pigs.", format=format)
    assert next(stream)
    stream.close()
    assert synthesized_texts == ["One cat"]
    audio = model_audio.get_text_audio("Four hens. One cat. Two dogs.", format=format)
    assert synthesized_texts == ["One cat", "Four hens", "Two dogs"]
    assert get_duration_seconds(audio) == pytest.approx(3, abs=0.15)


def test_unpunctuated_text_is_split_into_bounded_segments(tmp_path):
    synthesized_texts, text = [], " ".join(f"the {number} ships left" for number in range(20, 60))
    ModelAudio(create_stub_engine(synthesized_texts.append), tmp_path).get_text_samples(text)
    assert " ".join(synthesized_texts) == text
    assert max(len(segment.split()) for segment in synthesized_texts) <= 24


def test_deletion_removes_every_sentence_except_retained_ones(tmp_path):
    model_audio = ModelAudio(create_stub_engine(lambda _: None), tmp_path)
    model_audio.get_text_audio(text := "My secret costs $3.50. Good morning.", slow=True)
    model_audio.delete_cached_audio([text], retained_texts=["Hello! Good morning."])
    assert len(list(tmp_path.iterdir())) == len(model_audio.list_cached_audio("Good morning.")) == 1


def test_voice_selects_a_listed_speaker(engine, tmp_path):
    model_audio = ModelAudio(engine, tmp_path)
    default_audio, other_audio, unlisted_audio = (
        model_audio.get_text_audio("ship", voice=voice)
        for voice in (None, model_audio.list_voices("us")[1], "../x")
    )
    assert default_audio == unlisted_audio != other_audio


def test_concurrent_requests_share_one_synthesis_without_blocking_other_texts(tmp_path):
    synthesized_texts, started_event, release_event = [], threading.Event(), threading.Event()

    def block_on_passage(text):
        synthesized_texts.append(text)
        if text == "a passage":
            started_event.set()
            release_event.wait(120)

    engine = create_stub_engine(block_on_passage)
    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(ModelAudio(engine, tmp_path).get_text_audio, "a passage") for _ in range(3)]
        assert started_event.wait(120)
        assert ModelAudio(engine, tmp_path).get_text_audio("a word")
        assert not any(future.done() for future in futures)
        release_event.set()
    assert len({future.result() for future in futures}) == 1
    assert synthesized_texts == ["a passage", "a word"]


def test_cache_evicts_the_least_recently_used_entry(engine, tmp_path):
    model_audio, long_text = ModelAudio(engine, tmp_path), "seventy-seven thousand and seven"
    model_audio.get_text_audio("one")
    model_audio.get_text_audio(long_text)
    total_bytes = sum(path.stat().st_size for path in tmp_path.iterdir())
    model_audio.get_text_audio("one")
    ModelAudio(engine, tmp_path, max_bytes=total_bytes).get_text_audio("two")
    assert [bool(model_audio.list_cached_audio(text)) for text in ("one", long_text, "two")] == [
        True,
        False,
        True,
    ]


def test_unwritable_cache_still_returns_audio(engine, tmp_path):
    (tmp_path / "file").touch()
    assert get_duration_seconds(ModelAudio(engine, tmp_path / "file").get_text_audio("ship")) > 0.2


@pytest.mark.parametrize("phones", ["W IH1 N D", "W AY1 N D"])
def test_heteronym_is_spoken_with_the_assessed_pronunciation(engine, tmp_path, phones):
    overridden_text = f"wind{{{phones}}}"
    word = build_assessment(engine, overridden_text).words[0].model_copy(update={"span": (0, 4)})
    model_audio = ModelAudio(engine, tmp_path)
    audio = model_audio.get_word_audio(
        build_assessment(engine, "wind").model_copy(update={"words": (word,)}), 0
    )
    default_phones = " ".join(engine.parse_text("wind").words[0].pronunciations[0].phones)
    assert model_audio.get_text_audio("wind" if phones == default_phones else overridden_text) == audio


def test_word_clip_and_comparison_contain_the_learners_word(engine, tmp_path):
    assessment = build_assessment(engine, "I think so", omitted=[2])
    word, times = assessment.words[1], np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    frequencies = np.where((word.start <= times) & (times < word.end), 1000, 300)
    recording = encode_audio((0.05 * np.sin(2 * np.pi * frequencies * times)).astype(np.float32))
    clip = decode_audio(extract_word_clip(recording, assessment, 1)).samples
    assert len(clip) / SAMPLE_RATE == pytest.approx(word.end - word.start + 0.12, abs=0.03)
    assert np.abs(np.fft.rfft(clip)).argmax() * SAMPLE_RATE / len(clip) == pytest.approx(1000, abs=10)
    assert extract_word_clip(recording, assessment, 2) is None
    assert (
        get_duration_seconds(ModelAudio(engine, tmp_path).build_comparison_audio(recording, assessment, 1))
        > 1.2
    )
