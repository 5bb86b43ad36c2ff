"""Repository of teachers' saved assignments."""

from typing import Annotated

from pydantic import Field

from saywell.results import Record
from saywell.store.classroom.assignment_config import AssignmentConfig
from saywell.store.columns import JsonColumn
from saywell.store.database import Database


class LibraryEntry(Record):
    id: int
    #: The course that has its model recordings; None if it was imported.
    course: int | None
    config: Annotated[AssignmentConfig, JsonColumn] = Field(validation_alias="plan")


class LibraryRepository:
    """An `owner` is a value of `CourseService.get_user_key`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list_entries(self, owner: str) -> list[LibraryEntry]:
        sql = "SELECT id, course, plan FROM library_entries WHERE owner = ? ORDER BY id"
        return [LibraryEntry(**row) for row in self._database.fetch_all(sql, owner)]

    def add(self, owner: str, course_id: int | None, config: AssignmentConfig) -> None:
        """Store `config`, unless the owner already has an identical entry."""
        self._database.execute(
            """INSERT INTO library_entries (owner, course, plan) SELECT ?1, ?2, ?3
            WHERE NOT EXISTS (SELECT 1 FROM library_entries WHERE owner = ?1 AND plan = ?3)""",
            *(owner, course_id, config.model_dump_json()),
        )

    def delete(self, owner: str, entry_id: int) -> None:
        self._database.execute("DELETE FROM library_entries WHERE owner = ? AND id = ?", owner, entry_id)
