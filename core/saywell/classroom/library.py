"""A teacher's saved assignments, and their file format."""

from typing import Literal

from pydantic import Field, ValidationError

from saywell.classroom.assignments import AssignmentService
from saywell.classroom.courses import CourseService
from saywell.classroom.errors import ClassroomError
from saywell.classroom.item_matching import assign_item_keys
from saywell.classroom.task_kinds import TASK_KINDS, build_drafts, parse_task
from saywell.results import Record
from saywell.store import Store
from saywell.store.classroom.assignment_config import AssignmentConfig
from saywell.store.classroom.library import LibraryEntry, LibraryRepository
from saywell.store.classroom.records import Member

MAX_FILE_BYTES, MAX_ENTRIES = 10 << 20, 1000
_INVALID_FILE_MESSAGE = "That is not a library file that this version of Saywell can read."


class _LibraryFile(Record):
    format: Literal["saywell-assignments-1"]
    assignments: list[AssignmentConfig] = Field(max_length=MAX_ENTRIES)


class LibraryService:
    """A library belongs to a user, and is the same in all their courses."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries = LibraryRepository(store.database)
        self._courses = CourseService(store)
        self._assignments = AssignmentService(store)

    def list_entries(self, member: Member) -> list[LibraryEntry]:
        return self._entries.list_entries(self._courses.get_user_key(member))

    def save_entry(self, member: Member, config: AssignmentConfig) -> None:
        self._add_entries(member, member.course, [config])

    def delete_entry(self, member: Member, entry_id: int) -> None:
        self._entries.delete(self._courses.get_user_key(member), entry_id)

    def load_entry(self, member: Member, entry_id: int) -> AssignmentConfig:
        """Return an entry's config, and give the member's course access to its model recordings."""
        entry = next((entry for entry in self.list_entries(member) if entry.id == entry_id), None)
        if entry is None:
            raise ClassroomError("That assignment is no longer in your library.")
        if entry.course:
            self._assignments.share_model_recordings(entry.config, entry.course, member.course)
        return entry.config

    def export_file(self, member: Member) -> bytes:
        """Return the library as JSON, without model recordings."""
        configs = [entry.config for entry in self.list_entries(member)]
        file = _LibraryFile(format="saywell-assignments-1", assignments=configs)
        excluded = {"assignments": {"__all__": {"items": {"__all__": {"model"}}}}}
        return file.model_dump_json(indent=1, exclude=excluded).encode()

    def import_file(self, member: Member, data: bytes) -> None:
        """Add all the assignments of an exported file, or none. Raises `ClassroomError`."""
        if len(data) > MAX_FILE_BYTES:
            raise ClassroomError(f"The file is larger than {MAX_FILE_BYTES >> 20} MB.")
        try:
            file = _LibraryFile.model_validate_json(data.decode("utf-8-sig"))
            configs = list(map(_reparse_items, file.assignments))
        except (ValidationError, UnicodeDecodeError) as error:
            raise ClassroomError(_INVALID_FILE_MESSAGE) from error
        self._add_entries(member, None, configs)

    def _add_entries(self, member: Member, course_id: int | None, configs: list[AssignmentConfig]) -> None:
        owner = self._courses.get_user_key(member)
        with self._store.transaction():
            for config in configs:
                self._entries.add(owner, course_id, config)
            if len(self._entries.list_entries(owner)) > MAX_ENTRIES:
                raise ClassroomError(f"A library holds at most {MAX_ENTRIES} assignments. Remove some first.")


def _reparse_items(config: AssignmentConfig) -> AssignmentConfig:
    """Return `config` with its items validated as if they had been typed into the editor."""
    if any(item.kind not in TASK_KINDS for item in config.items):
        raise ClassroomError(_INVALID_FILE_MESSAGE)
    items = [
        item for index, draft in enumerate(build_drafts(config.items)) for item in parse_task(draft, index)
    ]
    return AssignmentConfig.model_validate(dict(config, items=assign_item_keys(items)))
