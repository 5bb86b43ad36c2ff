"""The `[cluster]` settings."""

from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator

from saywell.results import Record


class ClusterSettings(Record):
    #: A Redis URL. If it is set, `saywell worker` nodes do all the scoring.
    broker_url: SecretStr | None = None
    #: The maximum number of jobs that a server has in flight: the total process count of all worker nodes.
    jobs: int = Field(default=8, ge=1, le=256)

    @field_validator("broker_url")
    @classmethod
    def _validate_broker_url(cls, secret: SecretStr | None) -> SecretStr | None:
        if not (url := secret.get_secret_value().strip() if secret else ""):
            return None
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
        except ValueError:  # Its message would quote part of the password.
            is_valid = False
        if not is_valid or parts.fragment or not (parts.path.strip("/") or "0").isdecimal():
            raise ValueError("write it like redis://:PASSWORD@host:6379/0, with the password percent-encoded")
        if parts.scheme == "rediss" and "ssl_cert_reqs=" not in parts.query:
            # Celery does not verify certificates by default.
            url += f"{'&' if parts.query else '?'}ssl_cert_reqs=required"
        return SecretStr(url)
