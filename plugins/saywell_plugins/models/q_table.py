"""The Q-table: its state keys and its file format."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import FiniteFloat, TypeAdapter

from saywell.coach.history import Action, State

FILENAME = "table.json"
#: Q-values by state key, then by action.
type QTable = Mapping[str, Mapping[Action, float]]


def get_state_key(state: State) -> str:
    """Return the row key of `state`. Learned values are persisted by key, so never change a key's meaning."""
    exercise = "drill" if state.drill else "sentence"
    detail = exercise if state.error == "none" else f"suits={state.suits or 'unknown'}"
    return f"{state.stage} {state.severity} {state.error} {state.trend} {detail} tries={min(state.tries, 2)}"


def load_q_table(directory: Path) -> QTable:
    adapter = TypeAdapter(dict[str, dict[Action, FiniteFloat]])
    return adapter.validate_json((directory / FILENAME).read_bytes())


def save_q_table(table: QTable, directory: Path) -> None:
    """Write `table` into `directory` as JSON, one row per line, sorted by key."""
    rows = (
        f"{json.dumps(key)}:{json.dumps(row, separators=(',', ':'))}" for key, row in sorted(table.items())
    )
    (directory / FILENAME).write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
