"""The practice pages. Endpoint names are set explicitly and kept stable, because they label the HTTP metrics."""

from flask import Blueprint

from saywell.coach import Coach
from saywell.settings import Settings
from saywell_adapters.web.cookie_host import CookieHost
from saywell_adapters.web.guards import is_public
from saywell_adapters.web.language import apply_learner_language
from saywell_adapters.web.pages import account, admission, exercises, lessons, progress
from saywell_adapters.web.practice import create_practice_blueprint


def create_pages_blueprint(coach: Coach, settings: Settings, link_origin: str | None) -> Blueprint:
    """`settings` decides who is admitted. `link_origin` is the origin that other devices use, if there is one."""
    blueprint, host = Blueprint("pages", __name__), CookieHost(coach, is_public=is_public(settings))
    blueprint.register_blueprint(create_practice_blueprint("practice", host))
    blueprint.before_request(lambda: apply_learner_language(coach.store, host.find_learner()))
    blueprint.after_request(host.set_cookie)
    admission.add_routes(blueprint, host, is_open=settings.server.practice == "open")
    account.add_routes(blueprint, host, link_origin)
    for module in (exercises, lessons, progress):
        module.add_routes(blueprint, host)
    return blueprint
