"""The HTTP client for requests to platforms."""

import re
from http.cookiejar import DefaultCookiePolicy
from importlib.metadata import version
from typing import Any, override

import requests

from saywell.settings import Settings
from saywell_adapters.lti.urls import ToolUrls


class PlatformHttpClient(requests.Session):
    """Sets a timeout and a User-Agent on every request, requires HTTPS, and raises on a redirect."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings.lti
        self._urls = ToolUrls(settings)
        self.headers["User-Agent"] = f"Saywell/{version('saywell')}"
        # Hosted schools share a host name, so one school's cookies would be sent with another's requests.
        self.cookies.set_policy(DefaultCookiePolicy(allowed_domains=()))

    @override
    def request(self, method: str, url: str, **options: Any) -> requests.Response:  # type: ignore[override]
        options |= {"timeout": self._settings.timeout, "allow_redirects": False}
        if self._settings.ca_bundle:
            options["verify"] = str(self._settings.ca_bundle)
        response = super().request(method, self._urls.validate_platform_url(url), **options)
        if 300 <= response.status_code < 400:
            # `Response.ok` is True for 3xx, so a redirect to a login page would count as a delivered grade.
            raise requests.TooManyRedirects("the platform answered with a redirect", response=response)
        # pylti1p3 paginates only on the exact text rel="next"; platforms also use curly quotes or none.
        for link in requests.utils.parse_header_links(response.headers.pop("Link", "")):
            if "next" in re.findall("[a-z]+", link.get("rel", "").lower()):
                response.headers["Link"] = f'<{link["url"]}>; rel="next"'
        return response
