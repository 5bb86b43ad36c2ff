"""The `[lti]` settings."""

from pydantic import Field, FilePath

from saywell.results import Record


class LtiSettings(Record):
    #: CA certificates to trust instead of the public roots, for a platform that uses a private CA.
    ca_bundle: FilePath | None = None
    #: The timeout of requests to a platform, in seconds.
    timeout: float = Field(default=15, gt=0)
    #: The idle timeout of a launch session, in minutes.
    idle_minutes: int = Field(default=120, ge=5)
