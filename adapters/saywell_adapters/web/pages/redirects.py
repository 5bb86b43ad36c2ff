"""Redirects that follow a form submission."""

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from saywell.store import Exercise


def redirect_to_exercise(exercise: Exercise | None = None) -> ResponseReturnValue:
    """Redirect to the page that displays `exercise`; by default, to the home page."""
    return redirect(url_for("pages.speak" if exercise and exercise.kind == "free" else "pages.home"), 303)
