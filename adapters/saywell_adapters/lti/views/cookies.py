"""The tool's cookies. They are partitioned, so that they work in a frame with third-party cookies blocked."""

from flask import Response, current_app, request

#: Holds the secret to which this browser's sessions are bound.
BROWSER_COOKIE = "saywell-browser"
#: Holds this browser's tokens for standalone courses.
CLASSES_COOKIE = "saywell-classes"


def _is_secure() -> bool:
    return bool(current_app.extensions["saywell.lti"].urls.is_secure)


def _add_host_prefix(name: str) -> str:
    return f"__Host-{name}" if _is_secure() else name


def get_cookie(name: str) -> str:
    """Return the cookie's value, or an empty string if the request lacks it."""
    return request.cookies.get(_add_host_prefix(name), "")


def set_cookie(response: Response, name: str, value: str, *, max_age_seconds: int | None = None) -> Response:
    """Set a cookie and return `response`. Without `max_age_seconds` it is an HttpOnly session cookie."""
    is_secure = _is_secure()
    response.set_cookie(
        _add_host_prefix(name),
        value,
        max_age=max_age_seconds,
        httponly=max_age_seconds is None,
        secure=is_secure,
        samesite="None" if is_secure else None,
        partitioned=is_secure,
    )
    return response


def set_first_party_cookie(response: Response, name: str, value: str, *, max_age_seconds: int) -> Response:
    """Set a persistent HttpOnly cookie that a cross-site frame or form does not send, and return `response`."""
    response.set_cookie(
        _add_host_prefix(name),
        value,
        max_age=max_age_seconds,
        httponly=True,
        secure=_is_secure(),
        samesite="Lax",
    )
    return response
