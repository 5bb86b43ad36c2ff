"""Platform registration: the tool's configuration documents, default endpoints and dynamic registration."""

from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import requests

from saywell.errors import SaywellError, one_line
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti import constants
from saywell_adapters.lti.provisioning import CUSTOM_PARAMETERS
from saywell_adapters.lti.services import describe_request_error
from saywell_adapters.lti.urls import ToolUrls, get_origin

if TYPE_CHECKING:
    from saywell_adapters.lti.tool import LtiTool

_TITLE = "Saywell"
_DESCRIPTION = "Students read aloud, and get pronunciation coaching and a mark."
_SCOPES = [*constants.GRADEBOOK_SCOPES, constants.ROSTER_SCOPE]
#: Maps a Canvas placement to the message type that it sends.
_CANVAS_PLACEMENTS = {
    "assignment_selection": "LtiDeepLinkingRequest",
    "course_navigation": "LtiResourceLinkRequest",
}
_DIALOG_WIDTH, _DIALOG_HEIGHT = 900, 700


def get_default_endpoints(family: str, issuer: str, host: str | None = None) -> dict[str, str]:
    """Return the `auth_url`, `token_url` and `jwks_url` of a Moodle or Canvas; empty for other families.

    `host` is the base URL of a self-hosted Canvas.
    """
    if family == "moodle":
        base_url, paths = issuer, ("mod/lti/auth.php", "mod/lti/token.php", "mod/lti/certs.php")
    elif family == "canvas":
        base_url = host or issuer.replace("//canvas.", "//sso.").replace(".instructure.com", ".canvaslms.com")
        paths = ("api/lti/authorize_redirect", "login/oauth2/token", "api/lti/security/jwks")
    else:
        return {}
    urls = (f"{base_url.rstrip('/')}/{path}" for path in paths)
    return dict(zip(("auth_url", "token_url", "jwks_url"), urls, strict=True))


def build_canvas_config(urls: ToolUrls) -> dict[str, Any]:
    """Return the JSON configuration of a Canvas developer key, for manual registration."""
    launch_url = urls.build_url("launch")
    placements: list[dict[str, Any]] = [
        {"placement": placement, "message_type": message_type, "target_link_uri": launch_url, "text": _TITLE}
        for placement, message_type in _CANVAS_PLACEMENTS.items()
    ]
    placements[0] |= {"selection_width": _DIALOG_WIDTH, "selection_height": _DIALOG_HEIGHT}
    # Otherwise the menu entry appears in every course of the account.
    placements[1] |= {"default": "disabled"}
    extension = {
        "platform": "canvas.instructure.com",
        "domain": urlsplit(launch_url).netloc,
        "tool_id": "saywell",
        "privacy_level": "name_only",
        "settings": {"text": _TITLE, "placements": placements},
    }
    return {
        "title": _TITLE,
        "description": _DESCRIPTION,
        "oidc_initiation_url": urls.build_url("login"),
        "target_link_uri": launch_url,
        "public_jwk_url": urls.build_url("jwks"),
        "scopes": _SCOPES,
        "custom_fields": CUSTOM_PARAMETERS,
        "extensions": [extension],
    }


def _build_registration_request(urls: ToolUrls, *, is_canvas: bool) -> dict[str, Any]:
    launch_url = urls.build_url("launch")
    message_fields = {"target_link_uri": launch_url, "label": _TITLE}
    messages: list[dict[str, Any]]
    if is_canvas:
        messages = [
            {"type": message_type, **message_fields, "placements": [placement]}
            for placement, message_type in _CANVAS_PLACEMENTS.items()
        ]
        prefix = constants.CANVAS_EXTENSION_PREFIX
        messages[0] |= {f"{prefix}launch_width": _DIALOG_WIDTH, f"{prefix}launch_height": _DIALOG_HEIGHT}
        messages[1] |= {f"{prefix}course_navigation/default_enabled": False}
    else:
        messages = [{"type": "LtiDeepLinkingRequest", **message_fields}]
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "client_name": _TITLE,
        "initiate_login_uri": urls.build_url("login"),
        "redirect_uris": [launch_url],
        "jwks_uri": urls.build_url("jwks"),
        "token_endpoint_auth_method": "private_key_jwt",
        "scope": " ".join(_SCOPES),
        constants.TOOL_CONFIGURATION: {
            "domain": urlsplit(launch_url).netloc,
            "target_link_uri": launch_url,
            "description": _DESCRIPTION,
            "claims": ["iss", "sub", "name", "given_name", "family_name"],
            "custom_parameters": CUSTOM_PARAMETERS,
            "messages": messages,
            f"{constants.CANVAS_EXTENSION_PREFIX}privacy_level": "name_only",
        },
    }


def register_platform(
    tool: LtiTool, invitation: str, configuration_url: str, registration_token: str | None
) -> Platform:
    """Run dynamic registration and store the platform.

    No request is sent without a valid `invitation`. A failed registration does not consume it.
    """
    with tool.tickets.reserve_ticket("invitation", invitation) as is_valid:
        if not is_valid:
            raise SaywellError("This invitation has been used or is too old. Run `saywell lti invite` again.")
        try:
            return tool.platforms.add(_request_registration(tool, configuration_url, registration_token))
        except requests.RequestException as error:
            raise SaywellError(f"The registration failed. {describe_request_error(error)}") from error
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise SaywellError(f"The platform's answer is incomplete: {one_line(error)}.") from error


def _request_registration(tool: LtiTool, configuration_url: str, registration_token: str | None) -> Platform:
    headers = {"Accept": "application/json"}
    if registration_token:
        headers["Authorization"] = f"Bearer {registration_token}"

    def request_json(method: str, url: str, body: object = None) -> Any:
        response = tool.http_client.request(method, url, headers=headers, json=body)
        response.raise_for_status()
        return response.json()

    configuration = request_json("GET", configuration_url)
    issuer = configuration["issuer"]
    family = configuration[constants.PLATFORM_CONFIGURATION].get("product_family_code", "")
    is_canvas = family == "canvas"
    is_shared_issuer = issuer == constants.BLACKBOARD_ISSUER or (
        is_canvas and issuer in constants.CANVAS_ISSUERS
    )
    if not is_shared_issuer and not _is_under_issuer(configuration_url, issuer):
        raise SaywellError(
            f"The platform at {get_origin(configuration_url)} cannot speak for the issuer {issuer}."
        )
    endpoints = {
        "auth_url": tool.urls.validate_platform_url(configuration["authorization_endpoint"]),
        "token_url": tool.urls.validate_platform_url(configuration["token_endpoint"]),
        "jwks_url": tool.urls.validate_platform_url(configuration["jwks_uri"]),
    }
    request_body = _build_registration_request(tool.urls, is_canvas=is_canvas)
    registration = request_json("POST", configuration["registration_endpoint"], request_body)
    deployment_id = registration.get(constants.TOOL_CONFIGURATION, {}).get("deployment_id")
    return Platform(
        issuer=issuer,
        client_id=str(registration["client_id"]),
        audience=None if is_canvas else configuration.get("authorization_server"),
        # A Canvas developer key gets a new deployment in each account or course that adds it.
        deployments=(str(deployment_id),) if deployment_id and not is_canvas else (),
        family=family,
        **endpoints,
    )


def _is_under_issuer(url: str, issuer: str) -> bool:
    return url.startswith(issuer.rstrip("/") + "/") and get_origin(issuer) == get_origin(url)
