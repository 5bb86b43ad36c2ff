"""The editor's confirmation step for an uploaded list."""

from collections.abc import Collection
from typing import NamedTuple

from flask import request

from saywell.classroom import ClassroomError, text_lists
from saywell.classroom.text_lists import DELIMITERS, TextTable
from saywell_adapters.lti.views.assignment_form import AssignmentForm


class TableSelection(NamedTuple):
    table: TextTable
    row_indexes: Collection[int]
    column_indexes: Collection[int]


def read_table_selection() -> TableSelection | None:
    """Return the uploaded table with a suggested selection, or the posted table with the teacher's."""
    fields = request.form
    if (upload := request.files.get("list")) and upload.filename:
        table = text_lists.read_table(upload.read(text_lists.MAX_BYTES + 1), upload.filename)
    elif (
        fields.get("table")
        and fields.get("delimiter") in DELIMITERS
        and fields.get("action") != "cancel_list"
    ):
        table = TextTable(fields["table"], fields["delimiter"])
        if fields["delimiter"] == fields.get("previous_delimiter") and table.rows:
            return TableSelection(table, set(fields.getlist("row", int)), set(fields.getlist("column", int)))
    else:
        return None
    return TableSelection(table, *table.suggest_selection())


def append_selection(form: AssignmentForm, selection: TableSelection) -> None:
    if not (texts := selection.table.select_texts(selection.row_indexes, selection.column_indexes)):
        raise ClassroomError("Tick at least one column and one row.")
    form.append_texts(texts)
