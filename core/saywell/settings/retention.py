"""The `[retention]` settings."""

from pydantic import Field

from saywell.results import Record


class RetentionSettings(Record):
    #: Days after which a learner's recording is deleted. Its result and grade are kept. Default: never.
    recording_days: int | None = Field(default=None, ge=1, le=36_500)
