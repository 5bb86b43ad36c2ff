import io
import json
import random
import sqlite3
import stat
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest
import requests

from saywell import SaywellError
from saywell.operations.backup import MANIFEST_NAME, create_backup
from saywell.operations.data_directory import hold_server_lock
from saywell.operations.restore import restore_backup
from saywell.store import Store
from saywell_adapters.lti.signing_keys import SigningKeyStore
from tests.support.processes import allocate_port, start_saywell
from tests.support.waiting import wait_until


def read_contents(data_dir):
    """Return the SQL dump under `rows`, and the bytes of every backed-up file under its relative path."""
    with closing(sqlite3.connect(data_dir / "saywell.db")) as connection:
        contents = {"rows": sorted(connection.iterdump())}
    for name in ("recordings", "lti-keys", "models"):
        paths = (path for path in (data_dir / name).rglob("*") if path.is_file())
        contents |= {path.relative_to(data_dir): path.read_bytes() for path in paths}
    return contents


def rewrite_archive(backup_path, replacements, compression=zipfile.ZIP_DEFLATED):
    """Copy the backup with `replacements` applied by entry name. A value of None removes the entry."""
    output_path = backup_path.with_name("modified.zip")
    with zipfile.ZipFile(backup_path) as source, zipfile.ZipFile(output_path, "w", compression) as output:
        for name, content in ({name: source.read(name) for name in source.namelist()} | replacements).items():
            if content is not None:
                output.writestr(name, content)
    return output_path


def build_database_replacement(backup_path, sql):
    """Return `replacements` for `rewrite_archive`: the backup's database after executing `sql`."""
    with zipfile.ZipFile(backup_path) as archive:
        database_path = Path(archive.extract("saywell.db", backup_path.parent / "extracted"))
    with closing(sqlite3.connect(database_path)) as connection:
        connection.executescript(sql)
    return {"saywell.db": database_path.read_bytes()}


@pytest.fixture
def data_dir(harness):
    """A data directory with two attempts, a reference recording, an LTI key and a retrained model."""
    data_dir = harness.store.data_dir
    assignment = harness.add_assignment()
    for name in ("ana", "bo"):
        harness.submit_reading(harness.add_member(name), assignment)
    harness.classroom.assignments.save_model_recording(harness.course.id, harness.worker.make_recording())
    SigningKeyStore(data_dir).rotate_key()
    (data_dir / "models/rater").mkdir(parents=True)
    (data_dir / "models/rater/our weights.json").write_text("[1]")
    return data_dir


@pytest.fixture
def backup_path(data_dir, tmp_path):
    return create_backup(data_dir, tmp_path / "backup.zip")[0]


def test_round_trip_preserves_contents_with_private_permissions(run_cli, data_dir, tmp_path):
    output = run_cli("backup", f"{tmp_path}/nightly/", data_dir=data_dir).output
    assert "2 attempt(s) and 2 recording(s)" in output
    (backup_path,) = (tmp_path / "nightly").iterdir()
    restored_dir = tmp_path / "restored"
    assert run_cli("restore", backup_path, data_dir=restored_dir).exit_code == 0
    assert read_contents(restored_dir) == read_contents(data_dir)
    assert len(read_contents(data_dir)) == 6
    for path in (backup_path, restored_dir, *restored_dir.glob("lti-keys/*"), restored_dir / "saywell.db"):
        assert not path.stat().st_mode & 0o077


def test_backup_during_concurrent_writes_is_consistent(data_dir, tmp_path):
    store, writes_finished = Store(data_dir), threading.Event()
    learner_id = store.learners.get_or_create("web:busy").id

    def write_attempts():
        for index in range(300):
            store.attempts.add(learner_id, b"reading %d" % index, "text", key=str(index), accent="us")
        writes_finished.set()

    threading.Thread(target=write_attempts).start()
    backup_paths = [
        create_backup(data_dir, tmp_path / f"{index}.zip")[0]
        for index in range(4)
        if not writes_finished.wait(0.02) or index == 0
    ]
    assert writes_finished.wait(120)
    for backup_path in backup_paths:
        restored_dir = backup_path.with_suffix("")
        manifest = restore_backup(backup_path, restored_dir).manifest
        restored_store = Store(restored_dir)
        row_count = restored_store.database.fetch_value("SELECT count(*) FROM attempts")
        assert manifest.attempts == manifest.recordings == row_count
        for attempt in restored_store.attempts.list_recent(learner_id, 1000):
            assert restored_store.recordings.read(attempt.id) == f"reading {attempt.key}".encode()


def test_backup_excludes_unrecognised_files(data_dir, tmp_path):
    expected = read_contents(data_dir)
    for name in ("recordings/references/.DS_Store", "recordings/0/1.draft", "lti-keys/1 copy.pem"):
        (data_dir / name).write_text("x")
    restore_backup(create_backup(data_dir, tmp_path)[0], tmp_path / "restored")
    assert read_contents(tmp_path / "restored") == expected


def test_backup_strips_video_from_pending_recording(data_dir, tmp_path):
    with av.open(video := io.BytesIO(), "w", "matroska") as container:
        video_stream = container.add_stream("mpeg4", width=64, height=64)
        audio_stream = container.add_stream("flac", 16_000)
        audio_frame = av.AudioFrame.from_ndarray(np.ones((1, 16_000), np.int16), layout="mono")
        audio_frame.sample_rate = 16_000
        for stream, frame in ((video_stream, av.VideoFrame(64, 64)), (audio_stream, audio_frame)):
            frame.pts = 0
            container.mux([*stream.encode(frame), *stream.encode()])
    attempt = Store(data_dir).attempts.add(1, video.getvalue(), "text", accent="us")
    restore_backup(create_backup(data_dir, tmp_path)[0], tmp_path / "restored")
    with av.open(Store(tmp_path / "restored").recordings.get_path(attempt.id)) as container:
        assert [stream.type for stream in container.streams] == ["audio"]


def test_backup_and_restore_never_overwrite(run_cli, harness, data_dir, backup_path, tmp_path):
    old_contents = read_contents(data_dir)
    harness.submit_reading(harness.add_member("cy"), harness.add_assignment())
    new_contents = read_contents(data_dir)
    assert "already exists" in run_cli("backup", backup_path, data_dir=data_dir).output
    assert "no Saywell data" in run_cli("backup", tmp_path, data_dir=tmp_path / "mistyped").output
    result = run_cli("restore", backup_path, data_dir=data_dir)
    assert (result.exit_code, "--replace" in result.output, read_contents(data_dir)) == (
        1,
        True,
        new_contents,
    )

    other_dir = tmp_path / "other"
    restore_backup(create_backup(data_dir, tmp_path / "new.zip")[0], other_dir)
    output = run_cli("restore", backup_path, "--replace", data_dir=other_dir).output
    (replaced_dir,) = other_dir.glob("replaced-*")
    assert str(replaced_dir) in output
    assert (read_contents(other_dir), read_contents(replaced_dir)) == (old_contents, new_contents)


def test_running_server_restarts_on_restored_data(run_cli, tmp_path, voice_note):
    data_dir, port, audio = tmp_path / "data", allocate_port(), voice_note("I think so")
    jwks_url, backup_path = f"http://127.0.0.1:{port}/lti/jwks", tmp_path / "live.zip"
    with start_saywell(
        tmp_path / "log", "serve", data_dir=data_dir, server_port=port, coach_workers=1
    ) as server:
        server.wait_for_log("Saywell is at")
        store = Store(data_dir)
        learner_id = store.learners.get_or_create("web:one").id
        store.attempts.add(learner_id, audio, "I think so", accent="us")
        requests.get(jwks_url)
        assert run_cli("backup", backup_path, data_dir=data_dir).exit_code == 0
        store.attempts.add(learner_id, b"later", "I think so", accent="us")
        store.database.connection.close()
        SigningKeyStore(data_dir).rotate_key(revoke=True)
        rotated_jwks = requests.get(jwks_url).json()

        assert "starting again" in run_cli("restore", backup_path, "--replace", data_dir=data_dir).output
        server.wait_for_log("Saywell is at", occurrence=2)
        assert requests.get(jwks_url).json() == rotated_jwks
        store = Store(data_dir)
        wait_until(lambda: store.attempts.get(1).status == "scored")
        assert (store.recordings.read(1), store.recordings.read(2)) == (audio, None)
        assert server.stop() == 0
    assert "Traceback" not in server.log


def test_restore_interrupted_at_any_rename_leaves_consistent_store(
    data_dir, backup_path, harness, tmp_path, monkeypatch
):
    old_contents = read_contents(data_dir)
    harness.submit_reading(harness.add_member("cy"), harness.add_assignment())
    new_contents, new_backup_path = read_contents(data_dir), create_backup(data_dir, tmp_path / "new.zip")[0]
    original_rename, total_rename_count = Path.rename, 10
    for allowed_count in range(total_rename_count + 1):
        target_dir = tmp_path / f"interrupted-{allowed_count}"
        restore_backup(new_backup_path, target_dir)
        allowed_renames = iter(range(allowed_count))

        def rename_or_interrupt(path, target, allowed_renames=allowed_renames):
            if next(allowed_renames, None) is None:
                raise KeyboardInterrupt
            return original_rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", rename_or_interrupt)
            if allowed_count < total_rename_count:
                with pytest.raises(KeyboardInterrupt):
                    restore_backup(backup_path, target_dir, replace=True)
            else:
                restore_backup(backup_path, target_dir, replace=True)
        with hold_server_lock(target_dir):
            actual = [read_contents(path) for path in (target_dir, *target_dir.glob("replaced-*"))]
        assert actual == ([old_contents, new_contents] if allowed_count else [new_contents])


def test_invalid_archive_is_rejected_without_changes(data_dir, backup_path, tmp_path):
    with zipfile.ZipFile(backup_path) as archive:
        manifest = json.loads(archive.read(MANIFEST_NAME))
    outside_path = tmp_path / "outside"
    forbidden_names = (
        "../../../outside",
        str(outside_path),
        "models/../../../../outside",
        "models/..\\x",
        "saywell.db-wal",
    )
    trigger_sql = "CREATE TRIGGER t AFTER INSERT ON outbox BEGIN UPDATE outbox SET mark = 100; END"
    unknown_migration_sql = "UPDATE _sqlite_migrations SET name = name || '_later'"
    cases = [
        *(({name: b"x"}, "did not put there") for name in forbidden_names),
        ({"recordings/0/9": bytes(80 << 20)}, "far more"),
        ({"models/a": b"", "models/a/b": b""}, "Cannot restore"),
        ({"recordings/0/1": None}, "recordings are missing"),
        ({MANIFEST_NAME: None}, "not made by"),
        ({MANIFEST_NAME: b"[]"}, "damaged"),
        ({MANIFEST_NAME: json.dumps(manifest | {"format": 2})}, "newer Saywell"),
        ({"saywell.db": b"not a database" * 99}, "damaged"),
        ({"saywell.db": b""}, "not Saywell's"),
        (build_database_replacement(backup_path, trigger_sql), "triggers"),
        (build_database_replacement(backup_path, unknown_migration_sql), "newer Saywell"),
    ]
    expected = read_contents(data_dir)
    for replacements, message in cases:
        with pytest.raises(SaywellError, match=message):
            restore_backup(rewrite_archive(backup_path, replacements), data_dir, replace=True)
    with pytest.raises(SaywellError, match="did not put there"):
        restore_backup(rewrite_archive(backup_path, {}, zipfile.ZIP_BZIP2), data_dir, replace=True)
    assert read_contents(data_dir) == expected
    assert not outside_path.exists() and not [*data_dir.glob("replaced-*"), *data_dir.glob("unpacking")]


def test_symlink_entry_is_extracted_as_regular_file(backup_path, tmp_path):
    entry = zipfile.ZipInfo("recordings/0/7")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    restore_backup(rewrite_archive(backup_path, {entry: str(backup_path)}), tmp_path / "restored")
    assert (tmp_path / "restored/recordings/0/7").read_text() == str(backup_path)


def test_corrupted_backup_is_rejected_or_fully_restored(data_dir, backup_path, tmp_path):
    original, expected, rng = backup_path.read_bytes(), read_contents(data_dir), random.Random(0)
    for trial_index in range(40):
        # Every second trial corrupts the central directory, at the end of the file.
        offset = len(original) - 1 - rng.randrange(700 if trial_index % 2 else len(original))
        corrupted = bytearray(original)
        corrupted[offset] ^= 1 << rng.randrange(8)
        # Every fifth trial truncates the file instead of flipping a bit.
        backup_path.write_bytes(corrupted if trial_index % 5 else original[:offset])
        target_dir = tmp_path / str(trial_index)
        try:
            restore_backup(backup_path, target_dir)
        except SaywellError:
            assert not (target_dir / "saywell.db").exists()
        else:
            assert read_contents(target_dir) == expected
