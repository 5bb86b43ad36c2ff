"""The store keeps the audio of an uploaded video, and discards its video stream."""

import numpy as np
import pytest

from saywell import Settings
from saywell.application import Application
from saywell.audio import decode_audio, encode_audio
from saywell.jobs import ScoringQueue
from saywell.store.privacy import strip_video
from tests.support.grid import grid_clip, grid_directory  # noqa: F401
from tests.support.video import VIDEO_FORMATS, encode_video, has_video_stream, make_blank_frames

CHIRP = (0.3 * np.sin(np.linspace(0, 70, 16000) ** 2)).astype(np.float32)
SCORING_TIMEOUT_SECONDS = 120


@pytest.mark.parametrize("kind", VIDEO_FORMATS)
def test_strip_video_preserves_the_audio_samples(kind):
    video = encode_video(make_blank_frames(), CHIRP, kind=kind)
    audio = strip_video(video)
    assert not has_video_stream(audio)
    expected, actual = decode_audio(video).samples, decode_audio(audio).samples
    # A fragmented MP4 decodes with the encoder's end padding, which an ordinary MP4 trims.
    sample_count = len(CHIRP) + 1024 if kind == "safari" else len(expected)
    assert len(actual) >= sample_count
    np.testing.assert_array_equal(actual[:sample_count], expected[:sample_count])


@pytest.mark.parametrize(
    "content", [encode_audio(CHIRP), b"", b"not a recording"], ids=["ogg", "empty", "invalid"]
)
def test_strip_video_returns_other_files_unchanged(content):
    assert strip_video(content) is content


def test_strip_video_returns_empty_bytes_without_an_audio_stream_or_an_mp4_index():
    assert strip_video(encode_video(make_blank_frames(), None)) == b""
    assert strip_video(encode_video(make_blank_frames(), CHIRP)[:2000]) == b""


@pytest.mark.parametrize("kind", ["safari", "chrome", "ts"])
def test_strip_video_preserves_the_decodable_audio_of_a_corrupted_file(kind):
    video, rng = encode_video(make_blank_frames(50), np.tile(CHIRP, 2), kind=kind), np.random.default_rng(0)
    for _ in range(8):
        corrupted = np.frombuffer(video, np.uint8)[: int(len(video) * rng.uniform(0.7, 1))].copy()
        corrupted[rng.integers(len(video) // 2, len(corrupted), 10)] = 255
        expected, audio = decode_audio(corrupted.tobytes()).samples, strip_video(corrupted.tobytes())
        assert not has_video_stream(audio)
        assert len(decode_audio(audio).samples) >= len(expected) - 1024


@pytest.fixture
def coach(engine, tmp_path):
    queue = ScoringQueue.with_thread_workers(engine)
    with Application(Settings(data_dir=tmp_path), engine=engine, queue=queue) as application:
        yield application.coach


def submit_and_score(coach, video, text):
    attempt = coach.submit_attempt(coach.store.learners.get_or_create("web:test").id, video, text=text)
    return coach.score_attempt(attempt.id).result(SCORING_TIMEOUT_SECONDS)


def read_stored_recordings(coach):
    return [path.read_bytes() for path in coach.store.recordings.directory.rglob("*") if path.is_file()]


def test_only_audio_is_stored_and_rescoring_preserves_the_lip_track(coach, grid_clip):  # noqa: F811
    turn = submit_and_score(coach, grid_clip.path.read_bytes(), grid_clip.text)
    assert turn.assessment.lips["track"]
    (recording,) = read_stored_recordings(coach)
    assert not has_video_stream(recording)
    rescored = coach.rescore_attempt(turn.attempt.id).result(SCORING_TIMEOUT_SECONDS).assessment
    assert (rescored.lips, rescored.scores) == (turn.assessment.lips, turn.assessment.scores)


def test_video_is_stripped_from_rejected_attempts_and_reference_recordings(coach):
    silent_video = encode_video(make_blank_frames(), np.zeros(16000))
    assert submit_and_score(coach, silent_video, "I think so").attempt.status == "rejected"
    coach.store.recordings.save_reference(encode_video(make_blank_frames(), CHIRP))
    assert [has_video_stream(recording) for recording in read_stored_recordings(coach)] == [False, False]
