"""The result type of the `saywell doctor` checks."""

from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "problem"]


class Finding(NamedTuple):
    level: Level
    message: str
    #: The remedy. Empty if `level` is `ok`.
    advice: str = ""
