"""The LTI 1.3 tool, which embeds the classroom in Moodle, Canvas or another learning platform."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flask import Flask

    from saywell.application import Application


def register_routes(app: Flask, application: Application) -> None:
    """Add the tool's routes to `app`, under `/lti`."""
    from saywell_adapters.lti import views
    from saywell_adapters.lti.tool import LtiTool

    views.register_blueprints(app, LtiTool(application))


def create_grade_sender(application: Application) -> AbstractContextManager[object]:
    """Return a context manager that delivers grades in the background.

    If several processes share a data directory, only one of them sends at a time.
    """
    from saywell_adapters.lti.grade_sender import GradeSender
    from saywell_adapters.lti.tool import LtiTool

    return GradeSender(LtiTool(application))
