"""Selects the language of each request.

In order of precedence: the `lang` parameter of the language switch, the learner's stored choice, the switch's
cookie, the `locale` parameter that an LTI launch starts, and `Accept-Language`. The API is always in English.
"""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, g, request

from saywell.i18n import languages
from saywell.i18n.engine_messages import translate_engine_message
from saywell.i18n.messages import format_text
from saywell.store import Learner, Store

_COOKIE_NAME = "saywell_language"
_COOKIE_MAX_AGE = timedelta(days=400)


def install_languages(app: Flask) -> None:
    """Set the current language for each request of `app`, and register the template helpers."""
    app.before_request(_select_language)
    app.url_defaults(_add_platform_locale)
    app.after_request(_set_language_headers)
    # The server reuses the thread for other requests.
    app.teardown_request(lambda _error: languages.set_language())
    app.jinja_env.filters.update(translate_engine_message=translate_engine_message)
    app.jinja_env.globals.update(
        languages=languages, build_language_url=_build_language_url, has_image_labels=_has_image_labels
    )


def apply_learner_language(store: Store, learner: Learner | None) -> None:
    """Store the request's use of the switch as `learner`'s choice, or else apply their stored choice."""
    if not learner:
        return
    if (selected := _get_selected_language()) and selected != learner.language:
        store.learners.update(learner.id, language=selected)
    _select_language(learner.language)


def apply_platform_locale(locale: object) -> None:
    """Prefer `locale`, the claim of an LTI launch, to `Accept-Language`, here and in every generated URL."""
    g.platform_locale = locale if isinstance(locale, str) else None
    _select_language()


def _get_selected_language() -> str | None:
    language = request.args.get("lang")
    return language if language in languages.list_languages() else None


def _get_platform_locale() -> str | None:
    return g.get("platform_locale") or request.args.get("locale")


def _list_browser_languages() -> list[str]:
    return [tag for tag, quality in request.accept_languages if quality > 0]


def _select_language(learner_language: str | None = None) -> None:
    if not request.path.startswith("/api/"):
        languages.set_language(
            _get_selected_language(),
            learner_language,
            request.cookies.get(_COOKIE_NAME),
            _get_platform_locale(),
            *_list_browser_languages(),
        )


def _add_platform_locale(endpoint: str, values: dict[str, Any]) -> None:
    if request and (locale := _get_platform_locale()) and not endpoint.endswith("static"):
        browser_languages = _list_browser_languages()
        language = languages.negotiate_language(locale, *browser_languages)
        if language != languages.negotiate_language(*browser_languages):
            values.setdefault("locale", language)


def _set_language_headers(response: Response) -> Response:
    if response.mimetype == "text/html":
        response.vary.add("Accept-Language")
    if language := _get_selected_language():
        response.set_cookie(
            _COOKIE_NAME,
            language,
            max_age=_COOKIE_MAX_AGE,
            secure=request.is_secure,
            httponly=True,
            samesite="Lax",
        )
    return response


def _build_language_url(language: str) -> str:
    """Return the relative URL of the current page in `language`."""
    return "?" + urlencode(request.args.to_dict() | {"lang": language})


def _has_image_labels() -> bool:
    """Whether the current language labels images with words. It uses symbols if the font lacks its script."""
    return any(map(str.isalpha, format_text("pictures.pitch.learner")))
