"""The classroom's exception type."""

from typing import Self

from saywell.errors import SaywellError
from saywell.i18n import messages


class ClassroomError(SaywellError):
    """A request violates a classroom rule. The message is shown to the user who made the request."""

    @classmethod
    def from_reason(cls, reason: str) -> Self:
        """Create an error for students, with the message `refused.<reason>` of `classroom.toml`."""
        return cls(messages.format_text(f"classroom.refused.{reason}"))


class EditConflictError(ClassroomError):
    """Another user has changed a field since the requester saw it. Nothing was saved."""

    def __init__(self, message: str, current_values: dict[str, str]) -> None:
        super().__init__(message)
        #: Maps each conflicting field to its stored value, formatted as in the form.
        self.current_values = current_values
