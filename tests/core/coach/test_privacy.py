"""Video streams and deleted learners' speech must not remain on disk."""

import sys

import numpy as np
import pytest

from saywell import SaywellError
from saywell.audio import decode_audio, encode_audio
from saywell.coach.scoring import MAX_RESUME_COUNT
from saywell.store import privacy_subprocess
from tests.support.scripted_worker import make_recording
from tests.support.video import encode_video, has_video_stream, make_blank_frames

TONE = np.sin(np.arange(16000) / 5, dtype=np.float32) / 3


@pytest.fixture
def score_past_resume_limit(coach, learner_id, create_coach):
    """Submit a recording with no resumes left, score it in a new coach, and return (attempt id, future)."""

    def score_past_resume_limit(recording):
        attempt = coach.submit_attempt(learner_id, recording, text="I think so")
        coach.store.database.update_row("attempts", attempt.id, tries=MAX_RESUME_COUNT)
        return attempt.id, create_coach().score_attempt(attempt.id)

    return score_past_resume_limit


def test_failed_attempt_has_its_video_stream_removed(coach, score_past_resume_limit):
    attempt_id, future = score_past_resume_limit(encode_video(make_blank_frames(), TONE))
    assert future.result(60).attempt.status == "failed"
    stored = coach.store.recordings.read(attempt_id)
    assert not has_video_stream(stored)
    assert len(decode_audio(stored).samples) >= len(TONE)


@pytest.mark.parametrize("is_video", [True, False])
def test_file_that_crashes_the_demuxer_is_retained_only_in_an_audio_only_format(
    coach, score_past_resume_limit, monkeypatch, is_video
):
    crashing_command = (sys.executable, "-c", "print('!'); raise SystemExit(139)")
    monkeypatch.setattr(privacy_subprocess, "_COMMAND", crashing_command)
    recording = encode_video(make_blank_frames(), TONE) if is_video else encode_audio(TONE)
    attempt_id, future = score_past_resume_limit(recording)
    assert future.result(60).attempt.status == "failed"
    assert coach.store.recordings.read(attempt_id) == (b"" if is_video else recording)


def test_subprocess_startup_failure_preserves_the_recording(coach, score_past_resume_limit, monkeypatch):
    monkeypatch.setattr(privacy_subprocess, "_COMMAND", (sys.executable, "-c", "import broken_installation"))
    recording = encode_audio(TONE, container="webm")
    attempt_id, future = score_past_resume_limit(recording)
    assert isinstance(future.exception(60), SaywellError)
    assert coach.store.recordings.read(attempt_id) == recording
    assert coach.store.attempts.list_pending_ids(before=float("inf")) == [attempt_id]


def test_forget_learner_deletes_cached_speech_of_custom_texts(
    coach, learner_id, play_turn, speech_cache_directory
):
    model_audio = coach.model_audio
    model_audio.get_text_audio(coach.start_practice(learner_id).text)
    (lesson_path,) = speech_cache_directory.iterdir()
    exercise = coach.start_custom_text(learner_id, "Ask Zoë{Z OW1 IY0} about £40.")
    model_audio.get_text_audio(exercise.text, slow=True, format="mp3")
    assessment = play_turn(exercise).assessment
    for word_index in (1, 3):
        model_audio.get_word_audio(assessment, word_index)
    model_audio.get_text_audio(coach.submit_attempt(learner_id, make_recording(), text="Not yet scored").text)
    assert len(list(speech_cache_directory.iterdir())) == 5
    coach.forget_learner(learner_id)
    assert list(speech_cache_directory.iterdir()) == [lesson_path]
