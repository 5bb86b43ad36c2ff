"""Access control and security headers.

They depend on the settings, not on the client address: behind a proxy, every client appears to be local.
"""

import hmac
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from saywell.settings import Settings
from saywell.settings.server import is_loopback

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "media-src 'self' blob:; connect-src 'self'; base-uri 'none'"
)
#: Exempt from the cross-site and framing rules: an LTI launch is a cross-site POST into an iframe, and the
#: LTI tool authenticates every request itself.
_LTI_PATH_PREFIX = "/lti/"
#: Saves ten requests for each page. It is short, because static URLs do not change with an upgrade.
_STATIC_MAX_AGE_SECONDS = 300


def is_public(settings: Settings) -> bool:
    """Return whether other machines can reach the server."""
    return bool(settings.public_url) or not is_loopback(settings.server.host)


def require_api_key(settings: Settings, key: str | None = None) -> None:
    """Raise `Unauthorized` unless `key`, or else the bearer token, is the API key, or a local server has none."""
    api_key = settings.server.api_key
    if api_key is None:
        if not is_public(settings):
            return
        message = "The API is off, because others can reach this server. Set server.api_key to turn it on."
    else:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if key is not None:
            scheme, token = "bearer", key
        expected = api_key.get_secret_value().encode()
        if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), expected):
            return
        message = "Send the API key in the header 'Authorization: Bearer KEY'."
    raise Unauthorized(message, www_authenticate=WWWAuthenticate("bearer"))


def install_guards(app: Flask, settings: Settings) -> None:
    public_hostname = urlsplit(settings.public_url or "").hostname

    @app.before_request
    def validate_host_header() -> None:
        # Prevents DNS rebinding, in which another site resolves its own name to 127.0.0.1.
        hostname = _get_request_hostname()
        if is_loopback(hostname) or hostname in (public_hostname, settings.server.host):
            return
        if not is_public(settings) or (settings.public_url and request.path != "/healthz"):
            abort(400, "Saywell does not answer to this host name. To give it one, set SAYWELL_PUBLIC_URL.")

    @app.before_request
    def reject_cross_site_request() -> None:
        if request.path.startswith(_LTI_PATH_PREFIX) or request.endpoint == "static":
            return
        fetch_site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
        allowed_origins = (None, f"{request.scheme}://{request.host}", settings.public_url)
        is_cross_site = fetch_site not in (None, "same-origin", "none") or origin not in allowed_origins
        is_navigation = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        if is_cross_site and not is_navigation:
            abort(403, "Saywell does not take requests from other sites.")

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        policy = CONTENT_SECURITY_POLICY
        if not request.path.startswith(_LTI_PATH_PREFIX):
            policy += "; form-action 'self'; frame-ancestors 'none'"
        response.headers.setdefault("Content-Security-Policy", policy)
        response.headers.setdefault("X-Content-Type-Options", "nosniff")
        response.headers.setdefault("Referrer-Policy", "same-origin")
        if (request.endpoint or "").endswith("static") and response.status_code < 400:
            response.headers["Cache-Control"] = f"max-age={_STATIC_MAX_AGE_SECONDS}"
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def _get_request_hostname() -> str:
    try:
        return urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        return ""
