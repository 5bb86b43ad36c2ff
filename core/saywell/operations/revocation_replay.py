"""Applies later deletions and withdrawals of access to an extracted backup, before it goes into service."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from saywell.classroom import Classroom
from saywell.classroom.assignments import AssignmentService
from saywell.coach import Coach
from saywell.engine import Engine
from saywell.jobs import ScoringQueue
from saywell.operations.data_directory import DATABASE_NAME
from saywell.rendering.model_audio import ModelAudio
from saywell.settings import Settings
from saywell.store import Store
from saywell.store.classroom.assignments import AssignmentRepository
from saywell.store.inspection import read_revocations
from saywell.store.revocation_journal import Revocation, append_to_journal, read_journal
from saywell.store.revocations import RevocationRepository
from saywell.utils.files import atomic_write

_KEY_DIRECTORY_NAME = "lti-keys"


class ReplayResult(NamedTuple):
    erased_learner_count: int
    has_newer_keys: bool


def replay_revocations(restored_dir: Path, data_dir: Path, newer_dir: Path | None) -> ReplayResult:
    """Update `restored_dir` from the live `data_dir` and from `newer_dir`, a newer extracted backup."""
    applied, journaled = read_revocations(restored_dir / DATABASE_NAME), read_journal(data_dir)
    from_newer_backup = read_revocations(newer_dir / DATABASE_NAME) if newer_dir else []
    history = list(dict.fromkeys([*applied, *from_newer_backup, *journaled]))
    pending = history[len(applied) :]
    store = Store(restored_dir)
    with closing(store.database.connection), store.transaction():
        repository, replayer = RevocationRepository(store.database), _Replayer(store, history)
        repository.delete_temporary_credentials()
        for revocation in pending:
            replayer.apply_revocation(revocation)
        repository.add_applied(pending)
    journaled_tokens = {revocation.token for revocation in journaled}
    if missing := [revocation for revocation in history if revocation.token not in journaled_tokens]:
        append_to_journal(data_dir, missing)
    has_newer_keys = _copy_newest_keys(restored_dir, [data_dir, newer_dir or data_dir])
    return ReplayResult(len(replayer.erased_learner_ids), has_newer_keys)


class _Replayer:
    def __init__(self, store: Store, history: Sequence[Revocation]) -> None:
        self.erased_learner_ids: set[int] = set()
        self._store, self._repository = store, RevocationRepository(store.database)
        self._merge_targets = {
            entry.subject: entry.detail for entry in history if entry.kind == "learner_merged"
        }

    def apply_revocation(self, revocation: Revocation) -> None:
        _, kind, subject, detail = revocation
        if kind in ("platform_enabled", "platform_disabled"):
            self._repository.set_platform_enabled(subject, detail, kind == "platform_enabled")
        elif kind == "model_recording_deleted":
            if self._repository.delete_model_recording(subject, detail):
                self._store.recordings.delete_reference(subject)
        elif kind in ("member_removed", "member_readmitted"):
            self._repository.set_member_active(subject, kind == "member_readmitted")
        elif kind == "assignment_deleted":
            if assignment := AssignmentRepository(self._store.database).find_by_link(int(detail), subject):
                AssignmentService(self._store).delete_assignment(assignment.id)
        elif kind == "token_revoked":
            self._repository.delete_token(subject)
        elif kind == "identity_unlinked" and subject not in self._merge_targets:
            for learner_id in self._find_learner_ids(subject):
                for identity in self._store.learners.list_identities(learner_id):
                    if identity.endswith(detail):
                        self._store.learners.unlink_identity(identity)
        elif kind == "chat_unlinked":
            for learner_id in self._find_learner_ids(subject):
                self._repository.delete_chat_link(learner_id, detail)
        elif kind == "learner_forgotten":
            for learner_id in self._find_learner_ids(subject):
                self._coach.forget_learner(learner_id)
                self.erased_learner_ids.add(learner_id)
        elif kind == "learner_deleted":
            for learner_id in self._find_learner_ids(subject):
                self._store.learners.delete(learner_id)
                self.erased_learner_ids.add(learner_id)

    def _find_learner_ids(self, subject: str) -> Iterator[int]:
        """Yield the learner of `subject`, and those that were merged into it after the backup was made."""
        if learner_id := self._repository.find_learner_id(subject):
            yield learner_id
        for source, target in self._merge_targets.items():
            if target == subject:
                yield from self._find_learner_ids(source)

    @cached_property
    def _coach(self) -> Coach:
        """A coach that is never started, with the classroom listening as it does in a server."""
        engine = Engine(Settings())
        return Classroom(
            Coach(engine.settings, engine, self._store, ScoringQueue([]), ModelAudio(engine))
        ).coach


def _copy_newest_keys(restored_dir: Path, other_dirs: Sequence[Path]) -> bool:
    """Replace the restored signing keys if they have since been rotated. Return whether they were replaced."""

    def get_last_sequence_number(directory: Path) -> int:
        paths = (directory / _KEY_DIRECTORY_NAME).glob("*.pem")
        return max((int(path.stem) for path in paths if path.stem.isdecimal()), default=0)

    newest_dir = max([restored_dir, *other_dirs], key=get_last_sequence_number)
    if newest_dir == restored_dir:
        return False
    key_directory = restored_dir / _KEY_DIRECTORY_NAME
    shutil.rmtree(key_directory, ignore_errors=True)
    key_directory.mkdir(mode=0o700)
    for path in (newest_dir / _KEY_DIRECTORY_NAME).glob("[0-9]*.pem"):
        with atomic_write(key_directory / path.name, mode=0o600) as file:
            file.write(path.read_bytes())
    return True
