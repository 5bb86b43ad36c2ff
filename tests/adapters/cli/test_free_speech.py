"""Free speech through `saywell assess` and `saywell batch`."""

import json

import pytest
from click.testing import CliRunner

from saywell_adapters.cli.assess import assess
from saywell_adapters.cli.batch import batch

TEXT = "We walked home through the park."


@pytest.fixture
def audio_path(tmp_path, voice_note):
    path = tmp_path / "note.oga"
    path.write_bytes(voice_note(TEXT))
    return path


def test_assess_without_text_prints_the_transcript_and_measures(audio_path):
    lines = CliRunner().invoke(assess, [str(audio_path)], catch_exceptions=False).stdout.splitlines()
    assert lines[0] == TEXT.rstrip(".")
    assert lines[-2].startswith("Words a minute")
    assert lines[-1] == "Different words 6 of 6"


def test_batch_line_without_text_is_free_speech(audio_path):
    lines = [
        {"question": "How did you get home?"},
        {"text": None, "transcript": "we walked home through the park"},
        {"text": TEXT, "question": 7},
        {"Text": TEXT},
        {"text": 7},
    ]
    manifest = audio_path.with_name("batch.jsonl")
    manifest.write_text("\n".join(json.dumps({"audio": audio_path.name, **line}) for line in lines))
    output = CliRunner().invoke(batch, [str(manifest), "--jobs", "1"], catch_exceptions=False).stdout
    results = map(json.loads, output.splitlines())
    assert [(result.get("mode"), result.get("text") or result["reason"]) for result in results] == [
        ("free", TEXT),
        ("free", "we walked home through the park"),
        ("read", TEXT),
        (None, "bad_text"),
        (None, "bad_text"),
    ]
