"""The `[server]` settings."""

import ipaddress
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationError

from saywell.results import Record


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _normalise_origin(text: str) -> str:
    try:
        url = HttpUrl(text)
    except ValidationError:
        raise ValueError("write it like https://saywell.example.org") from None
    if url.path != "/" or url.query or url.fragment or url.username or url.password:
        raise ValueError("give only the scheme, host and port: Saywell needs a host name of its own")
    return str(url).rstrip("/")


#: An origin (scheme, host and port), normalised as in an `Origin` header, with no trailing slash.
PublicUrl = Annotated[str, AfterValidator(_normalise_origin)]


class GuestLimits(Record):
    """Limits on learners who register without an invitation. `total_` limits apply to all guests together."""

    registrations_per_hour: int = Field(default=60, ge=1)
    recordings_per_hour: int = Field(default=120, ge=1)
    total_recordings_per_hour: int = Field(default=2000, ge=1)
    storage_megabytes: int = Field(default=100, ge=1)
    total_storage_megabytes: int = Field(default=5000, ge=1)


class ServerSettings(Record):
    #: The bind address. A non-loopback address makes the server public, as `public_url` does.
    host: str = Field(default="127.0.0.1", min_length=1)
    #: 0 selects an ephemeral port.
    port: int = Field(default=8000, ge=0, le=65535)
    #: The bearer token of the API. If it is unset, the API is disabled on a public server.
    api_key: SecretStr | None = Field(default=None, min_length=1)
    #: Who may practise on a public server. `invited`: course members and holders of an invitation.
    practice: Literal["invited", "open"] = "invited"
    guests: GuestLimits = GuestLimits()
    #: The maximum number of concurrent requests. Most block on scoring, so it far exceeds the core count.
    threads: int = Field(default=96, ge=8, le=1024)
