"""The `[coach]` settings."""

from pydantic import Field

from saywell.results import Record


class CoachSettings(Record):
    #: The number of scoring processes. Default: one per core, up to eight, and one reserved for short recordings.
    workers: int | None = Field(default=None, ge=1, le=256)
    #: Seconds after which an unresponsive worker is replaced.
    job_timeout: float = Field(default=300, gt=0)
