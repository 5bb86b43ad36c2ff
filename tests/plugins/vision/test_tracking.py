"""Video decoding and lip tracking."""

import numpy as np
import pytest
from PIL import Image

from saywell_plugins.vision.frames import MAX_VIDEO_SECONDS, read_frames
from saywell_plugins.vision.lip_geometry import compute_height, compute_lip_features, resample_track
from saywell_plugins.vision.tracking import track_video
from tests.support.video import encode_video, make_blank_frames

SPEECH_FRAMES = slice(12, 52)
SILENT_AUDIO = np.zeros(16000)


def track_frames(frames, **options):
    return track_video(encode_video(frames, SILENT_AUDIO, **options))


def assert_tracks_match(track, expected):
    points, is_visible = resample_track(track, expected.times)
    heights, expected_heights = compute_height(points), compute_height(expected.points)
    assert is_visible.mean() > 0.9
    assert abs(heights.mean() / expected_heights.mean() - 1) < 0.08
    assert np.corrcoef(heights, expected_heights)[0, 1] > 0.9


def occlude_mouth(frames, grey_level):
    frames = frames.copy()
    frames[:, 195:250, 115:205] = grey_level
    return frames


@pytest.fixture(scope="module")
def frames(grid_clip):
    return grid_clip.frames[SPEECH_FRAMES]


@pytest.fixture(scope="module")
def baseline_track(frames):
    return track_frames(frames)


def test_each_frame_has_46_features(baseline_track):
    assert compute_lip_features(baseline_track.points).shape == (40, 46)


def test_track_is_invariant_to_translation_scale_and_roll(frames, baseline_track):
    transformed = [
        Image.fromarray(frame).rotate(15, 2, translate=(40, -10)).resize((720, 576)) for frame in frames
    ]
    assert_tracks_match(track_frames(np.array(transformed)), baseline_track)


@pytest.mark.parametrize("rotation", [90, -90])
def test_display_rotation_is_applied(frames, baseline_track, rotation):
    rotated = np.rot90(frames, -rotation // 90, axes=(1, 2))
    assert_tracks_match(track_frames(rotated, rotation=rotation), baseline_track)


@pytest.mark.parametrize(("kind", "start"), [("chrome", 0), ("ts", 7)])
def test_frame_times_come_from_timestamps(frames, kind, start):
    indices = np.r_[0:20:2, 20:40]
    track = track_frames(frames[indices], times=indices / 25, kind=kind, start=start)
    # MPEG-TS cannot signal the audio encoder's 64 ms of priming, so the priming counts as audio.
    np.testing.assert_allclose(track.times, indices / 25 + (0.064 if kind == "ts" else 0), atol=0.02)


def test_tracking_works_at_a_third_of_the_brightness(frames, baseline_track):
    assert_tracks_match(track_frames(frames // 3), baseline_track)


@pytest.mark.parametrize(
    ("degrade_frames", "reason"),
    [
        (lambda frames: frames[:, :80], "no_face"),
        (lambda frames: np.concatenate([frames, frames], axis=2), "two_faces"),
        (lambda frames: occlude_mouth(frames, 150), "covered"),
        (lambda frames: occlude_mouth(frames, 0), "covered"),
        (lambda frames: frames // 10, "dark"),
        (lambda frames: frames[[0] * len(frames)], "still"),
    ],
)
def test_tracking_failure_returns_its_reason(frames, degrade_frames, reason):
    assert track_frames(degrade_frames(frames[:16])) == reason


def test_occluded_frames_are_marked_not_visible(frames):
    track = track_frames(np.concatenate([frames[:20], occlude_mouth(frames[20:26], 150), frames[26:]]))
    assert resample_track(track, np.array([0.4, 0.9, 1.4]))[1].tolist() == [True, False, True]


@pytest.mark.usefixtures("grid_directory")
def test_oversized_frames_are_not_decoded():
    assert track_frames(np.zeros((1, 2400, 4200), np.uint8)) == "too_large"


def test_high_frame_rate_is_reduced_and_long_video_is_truncated():
    times = np.r_[np.arange(120) / 120, np.arange(1, 600, 5)]
    video = encode_video(make_blank_frames(len(times)), SILENT_AUDIO, times=times)
    decoded_times = [time for time, _ in read_frames(video)]
    assert sum(time < 1 for time in decoded_times) == 30
    assert MAX_VIDEO_SECONDS - 5 < decoded_times[-1] <= MAX_VIDEO_SECONDS
