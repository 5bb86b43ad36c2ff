"""The tool's own URLs, built from the settings and never from a request's Host header."""

from urllib.parse import urlencode, urlsplit

from saywell.errors import SaywellError
from saywell.settings import Settings


def get_origin(url: str) -> str:
    """Return the origin of `url` as browsers serialize it: lowercase, and without a default port."""
    parts = urlsplit(url)
    default_port = {"https": ":443", "http": ":80"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(default_port)}"


class ToolUrls:
    def __init__(self, settings: Settings) -> None:
        self._public_url = settings.public_url

    def build_url(self, path: str, **query: object) -> str:
        """Return the absolute URL of `/lti/<path>`. Raises `SaywellError` if `public_url` is not set."""
        url = f"{self._get_base_url()}/lti/{path}"
        return f"{url}?{urlencode(query)}" if query else url

    def build_class_url(self, path: str) -> str:
        """Like `build_url`, for `/classes/<path>`."""
        return f"{self._get_base_url()}/classes/{path}"

    def _get_base_url(self) -> str:
        if not self._public_url:
            raise SaywellError("Set SAYWELL_PUBLIC_URL to this server's https:// address first.")
        return str(self._public_url).rstrip("/")

    @property
    def is_secure(self) -> bool:
        """False only on a test server whose `public_url` is plain HTTP."""
        return not str(self._public_url).startswith("http://")

    def validate_platform_url(self, url: object) -> str:
        """Return `url` if tokens and grades may be sent to it. Raises `SaywellError` otherwise."""
        try:
            parts = urlsplit(url) if isinstance(url, str) else None
        except ValueError:
            parts = None
        schemes = ("https",) if self.is_secure else ("https", "http")
        if not parts or parts.scheme not in schemes or not parts.hostname or set(parts.netloc) & set("@\\ "):
            raise SaywellError(f"The platform's address {str(url)[:200]!r} is not an https:// URL.")
        return str(url)
