"""Video assessment end to end, with the `default` and `audiovisual` presets."""

import base64
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from saywell import Engine, Settings
from saywell.audio import encode_audio
from saywell.corpus.augmentation import add_white_noise
from saywell.corpus.grid import read_grid
from saywell.store.privacy import strip_video
from saywell_plugins.vision.face_landmarks import FaceLandmarker
from tests.support.classic import list_flagged_phones
from tests.support.faces import alter_appearance, track_landmarks
from tests.support.video import encode_video, make_blank_frames


@pytest.fixture(scope="module")
def landmarks(grid_clip):
    return track_landmarks(grid_clip.frames, FaceLandmarker())


@pytest.fixture(scope="module")
def audiovisual_engine():
    return Engine(Settings(), preset="audiovisual")


def test_video_adds_a_lips_report_and_changes_no_score(engine, grid_clip):
    video = grid_clip.path.read_bytes()
    with_video, audio_only = (
        engine.assess(video, grid_clip.text),
        engine.assess(strip_video(video), grid_clip.text),
    )
    assert (with_video.scores, with_video.words) == (audio_only.scores, audio_only.words)
    assert audio_only.lips is None
    assert (with_video.lips["seen"], with_video.lips["advice"]) == (True, [])
    times, points = (
        np.frombuffer(base64.b64decode(packed), "<i2") for packed in with_video.lips["track"].values()
    )
    assert times.tolist() == list(range(0, 3000, 40))
    assert points.size == 75 * 20 * 2


def test_missing_closure_produces_advice_and_a_png(engine, grid_clip):
    words = engine.assess(encode_audio(grid_clip.samples), grid_clip.text).words
    bilabial, times = words[2].phones[0], np.arange(75) / 25
    frames = grid_clip.frames.copy()
    # Frame 42 has the widest mouth opening.
    frames[(times > bilabial.start - 0.1) & (times < bilabial.end + 0.06)] = frames[42]
    lips = engine.assess(encode_video(frames, grid_clip.samples), grid_clip.text).lips
    assert lips["faults"] == [{"kind": "closure", "word": 2, "phone": 0, "sound": "B"}]
    assert lips["advice"] == ["Your lips did not close for /b/ in “by”. Press them together."]
    assert Image.open(io.BytesIO(base64.b64decode(lips["picture"]))).format == "PNG"


def test_other_speakers_are_tracked_with_at_most_one_false_positive(engine, grid_directory):
    utterances = [utterance for utterance in read_grid(grid_directory) if utterance.speaker != "s1"]
    reports = [engine.assess(utterance.path, utterance.text).lips for utterance in utterances]
    assert [report["seen"] for report in reports] == [True] * 10
    assert sum(bool(report["advice"]) for report in reports) <= 1


@pytest.mark.parametrize(
    "appearance",
    [
        {"skin_gain": 0.35},
        {"skin_gain": 0.35, "light_gain": 0.5},
        {"skin_gain": 0.5, "hair": "moustache"},
        {"hair": "beard"},
    ],
)
def test_dark_skin_and_facial_hair_are_tracked_without_advice(engine, grid_clip, landmarks, appearance):
    frames = alter_appearance(grid_clip.frames, landmarks, **appearance)
    lips = engine.assess(encode_video(frames, grid_clip.samples), grid_clip.text).lips
    assert (lips["seen"], lips["advice"]) == (True, [])


@pytest.mark.usefixtures("grid_directory")
def test_audio_is_scored_when_the_video_codec_is_unknown(engine, say):
    video = (
        encode_video(make_blank_frames(), say("I think so"))
        .replace(b"avc1", b"zzzz")
        .replace(b"avcC", b"zzzz")
    )
    result = engine.assess(video, "I think so")
    assert (result.status, result.lips["reason"]) == ("scored", "unreadable")
    assert "sound alone" in result.lips["message"]


def test_video_is_scored_without_dlib_and_audio_does_not_import_the_tracker(say, tmp_path):
    (tmp_path / "audio").write_bytes(encode_audio(say("I think so")))
    (tmp_path / "video").write_bytes(encode_video(make_blank_frames(), say("I think so")))
    program = (
        "import sys, saywell; sys.modules['dlib'] = None; engine = saywell.Engine()\n"
        "assert engine.assess('audio', 'I think so').status == 'scored'\n"
        "assert 'saywell_plugins.vision.face_landmarks' not in sys.modules\n"
        "print(engine.assess('video', 'I think so').to_json())"
    )
    result = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path))
    assert (result["status"], result["lips"]["reason"]) == ("scored", "missing_extra")


def test_audiovisual_preset_detects_an_injected_substitution(audiovisual_engine, grid_clip):
    result = audiovisual_engine.assess(grid_clip.path, grid_clip.text.replace("red", "red{L EH1 D}"))
    assert result.extras["audiovisual"]["fused"]
    assert list_flagged_phones(result) == [("L", "R")]


def test_gate_increases_the_video_weight_in_noise(audiovisual_engine, grid_clip):
    noisy_samples = add_white_noise(grid_clip.samples, 0, np.random.default_rng(0))
    clean, noisy = (
        audiovisual_engine.assess(encode_video(grid_clip.frames, samples / 2), grid_clip.text)
        for samples in (grid_clip.samples, noisy_samples)
    )
    assert noisy.extras["audiovisual"]["lip_weight"] > clean.extras["audiovisual"]["lip_weight"]
    assert len(list_flagged_phones(noisy)) <= 2


def test_gate_accepts_the_neural_posteriors_as_its_audio_stream(grid_clip):
    engine = Engine(Settings(components={"fused": {"audio": "posteriors"}}), preset="audiovisual")
    result = engine.assess(grid_clip.path, grid_clip.text)
    assert result.extras["audiovisual"]["fused"]
    assert "mfcc" not in result.models


@pytest.mark.parametrize("has_video", [True, False])
def test_audiovisual_preset_falls_back_to_the_default_pipeline(
    audiovisual_engine, engine, grid_clip, say, has_video
):
    text = "Those children should watch the ships"
    recording = encode_video(grid_clip.frames, say(text)) if has_video else encode_audio(say(text))
    result = audiovisual_engine.assess(recording, text)
    assert result.extras["audiovisual"] == {"fused": False}
    assert result.words == engine.assess(strip_video(recording), text).words


def test_experiment_returns_one_row_per_condition(audiovisual_engine, grid_directory, tmp_path, monkeypatch):
    pytest.importorskip("pocketsphinx")
    monkeypatch.setattr("saywell_plugins.training.audiovisual.grid.get_cache_directory", lambda: tmp_path)
    for name in ("s1", "other_speakers"):
        (tmp_path / name).symlink_to(grid_directory / name)
    lines = ["s1/bbal8p.mp4\tbin blue at l eight please", "other_speakers/lbax4n.mp4\tlay blue at x four now"]
    (tmp_path / "transcripts.tsv").write_text("\n".join(lines))
    rows = audiovisual_engine.registry.get_component("fused").experiment(tmp_path, [0])
    accuracies = {(row["faces"], row["noise"], row["streams"]): row["phone_accuracy"] for row in rows}
    assert len(accuracies) == 2 * 2 * 5
    assert accuracies["training speaker", "clean", "both"] > 85
