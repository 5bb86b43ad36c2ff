"""Decoding the formats that phones and browsers produce, including truncated and corrupt files."""

import io
from pathlib import Path

import av
import numpy as np
import pytest

from saywell.audio import MAX_FILE_BYTES, SAMPLE_RATE, decode_audio, encode_audio

TEXT = "I think this ship is cheap."


class UnseekableBuffer(io.BytesIO):
    """Prevents the muxer from patching the header afterwards, as in a browser's MediaRecorder."""

    def seekable(self):
        return False


def encode_media(channels, container, codec, *, rate=48_000, video=False, streaming=False, options=None):
    buffer = UnseekableBuffer() if streaming else io.BytesIO()
    with av.open(buffer, "w", format=container, options=options) as output:
        layout = "stereo" if channels is not None and len(channels) == 2 else "mono"
        audio_stream = output.add_stream(codec, rate=rate, layout=layout) if channels is not None else None
        if codec == "libmp3lame":
            # At 44.1 kHz and 128 kbit/s or more, PyAV's LAME overflows its output buffer.
            audio_stream.codec_context.bit_rate = 96_000
        if video:
            video_stream = output.add_stream("mpeg4", rate=5, width=64, height=64)
            for _ in range(10):
                output.mux(video_stream.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
            output.mux(video_stream.encode(None))
        if audio_stream:
            frame = av.AudioFrame.from_ndarray(np.array(channels, np.float32), "fltp", layout)
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            output.mux(audio_stream.encode(frame) + audio_stream.encode(None))
    return buffer.getvalue()


def encode_without_last_ogg_page(samples):
    data = encode_audio(np.concatenate([samples, np.zeros(SAMPLE_RATE, np.float32)]))
    return data[: data.rindex(b"OggS")]


ENCODERS = {
    "voice note": encode_audio,
    "ogg with no final page": encode_without_last_ogg_page,
    "round video": lambda samples: encode_media([samples], "mp4", "aac", video=True),
    "chrome": lambda samples: encode_media(
        [samples], "webm", "libopus", streaming=True, options={"live": "1"}
    ),
    "safari": lambda samples: encode_media(
        [samples], "mp4", "aac", streaming=True, options={"movflags": "frag_keyframe+empty_moov"}
    ),
    "m4a": lambda samples: encode_media([samples], "ipod", "aac", rate=44_100),
    "mp3": lambda samples: encode_media([samples, samples], "mp3", "libmp3lame", rate=44_100),
    "flac": lambda samples: encode_media([samples], "flac", "flac"),
    "amr": lambda _: Path(__file__).with_name("synthetic.amr").read_bytes(),
    "wav 8 kHz": lambda samples: encode_media([samples], "wav", "pcm_s16le", rate=8_000),
    "wav 96 kHz": lambda samples: encode_media([samples], "wav", "pcm_s24le", rate=96_000),
    "streamed wav": lambda samples: encode_media([samples], "wav", "pcm_f32le", streaming=True),
    "silent left channel": lambda samples: encode_media([0 * samples, samples], "wav", "pcm_s16le"),
}


@pytest.mark.parametrize("name", ENCODERS)
def test_format_is_detected_by_content_and_scores_alike(engine, say, voice_note, tmp_path, name):
    path = tmp_path / "recording.txt"
    path.write_bytes(ENCODERS[name](say(TEXT)))
    result = engine.assess(path, TEXT)
    assert [word.error for word in result.words] == [None] * 6
    assert abs(result.scores.overall - engine.assess(voice_note(TEXT), TEXT).scores.overall) <= 4


def test_bytes_path_and_file_object_give_equal_results(engine, voice_note, tmp_path):
    path = tmp_path / "note"
    path.write_bytes(voice_note(TEXT))
    with path.open("rb") as file:
        results = [engine.assess(source, TEXT) for source in (voice_note(TEXT), path, str(path), file)]
    assert results[0].status == "scored"
    assert results == [results[0]] * 4


@pytest.mark.parametrize("name", ["wav 8 kHz", "mp3", "chrome", "flac"])
def test_truncated_file_is_scored_up_to_the_truncation(engine, say, name):
    text = "My brother likes to walk his dog in the park on Sunday afternoon."
    data = ENCODERS[name](say(text))
    result = engine.assess(data[: len(data) * 6 // 10], text)
    assert result.words[0].error is None
    assert result.words[-1].error == "omitted"


def test_video_without_audio_stream_is_rejected(engine):
    result = engine.assess(encode_media(None, "mp4", None, video=True), TEXT)
    assert result.reason == "unreadable"
    assert "no sound" in result.message


@pytest.mark.parametrize(
    "data", [b"", b"hello", b"OggS" + bytes(200), b"RIFF\0\0\0\0WAVE", bytes(range(256)) * 99]
)
def test_non_media_bytes_are_rejected_as_unreadable(engine, data):
    assert engine.assess(data, TEXT).reason == "unreadable"


def test_playlist_referencing_a_local_file_is_rejected(engine, voice_note, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("private.ogg").write_bytes(voice_note(TEXT))
    assert engine.assess(b"ffconcat version 1.0\nfile private.ogg\n", TEXT).reason == "unreadable"


@pytest.mark.parametrize("name", ["voice note", "m4a", "chrome", "mp3", "streamed wav"])
def test_random_corruption_never_raises(engine, say, name):
    original, rng = ENCODERS[name](say(TEXT)), np.random.default_rng(0)
    for max_offset in (64, 600, len(original)) * 3:
        data = np.frombuffer(original, np.uint8).copy()
        data[rng.integers(max_offset, size=6)] = rng.integers(256, size=6)
        result = engine.assess(data.tobytes(), TEXT)
        assert result.scores or result.message


@pytest.mark.parametrize("streaming", [False, True], ids=["length stated", "length unknown"])
def test_audio_above_max_duration_is_rejected(engine, streaming):
    data = encode_media(
        [np.zeros(605 * SAMPLE_RATE)], "matroska", "flac", rate=SAMPLE_RATE, streaming=streaming
    )
    assert engine.assess(data, TEXT).reason == "too_long"


def test_audio_of_max_duration_is_decoded():
    data = encode_media([np.zeros(600 * SAMPLE_RATE)], "flac", "flac", rate=SAMPLE_RATE)
    assert len(decode_audio(data).samples) == 600 * SAMPLE_RATE


def test_oversized_file_and_unusable_text_are_rejected(engine, voice_note):
    assert engine.assess(bytes(MAX_FILE_BYTES + 1), TEXT).reason == "too_long"
    assert engine.assess(voice_note(TEXT), "word " * 2001).reason == "too_long"
    assert engine.assess(voice_note(TEXT), "你好").reason == "bad_text"


def test_mid_stream_sample_rate_change_preserves_duration():
    one_second = [np.sin(np.arange(SAMPLE_RATE) / 5) / 2]
    concatenated = encode_media(one_second, "adts", "aac", rate=44_100) + encode_media(
        one_second * 2, "adts", "aac", rate=22_050
    )
    assert len(decode_audio(concatenated).samples) / SAMPLE_RATE == pytest.approx(2, abs=0.2)
