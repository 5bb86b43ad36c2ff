"""Action values learned by feedback policies, shared by all learners."""

from typing import NamedTuple

from saywell.store.database import Database


class PolicyValueRecord(NamedTuple):
    action: str
    value: float
    update_count: int


class PolicyValueRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def list_values(self, policy_name: str, state_key: str) -> list[PolicyValueRecord]:
        sql = "SELECT * FROM policy_values WHERE policy = ? AND key = ?"
        rows = self._database.fetch_all(sql, policy_name, state_key)
        return [PolicyValueRecord(row["action"], row["value"], row["updates"]) for row in rows]

    def save_value(self, policy_name: str, state_key: str, record: PolicyValueRecord) -> None:
        sql = "INSERT OR REPLACE INTO policy_values VALUES (?, ?, ?, ?, ?)"
        self._database.execute(sql, policy_name, state_key, *record)
