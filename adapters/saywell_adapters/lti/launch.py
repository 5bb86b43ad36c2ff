"""The OpenID Connect flow of an LTI launch: login initiation and ID token verification."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jwt
from pylti1p3.exception import LtiException
from pylti1p3.message_validators import get_validators
from requests import Request

from saywell.errors import SaywellError, one_line
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti.constants import CLAIM_PREFIX

if TYPE_CHECKING:
    from saywell_adapters.lti.tool import LtiTool

REPLAY_MESSAGE = "This launch has been used already, or took too long."
_INVALID_SIGNATURE_MESSAGE = "The launch was not signed by the platform."
_WRONG_AUDIENCE_MESSAGE = "The launch was meant for another tool."
_CLOCK_LEEWAY_SECONDS = 60
_LOGIN_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint")
_MAX_LOGIN_CHARACTERS = 16_000
_MESSAGE_TYPES = ("LtiResourceLinkRequest", "LtiDeepLinkingRequest", "LtiSubmissionReviewRequest")


class LaunchError(SaywellError):
    """The launch is rejected. The message is shown to the user."""


@dataclass(frozen=True)
class PendingLogin:
    """A login that awaits its launch. The fields after `state` are stored as JSON in its ticket."""

    platform: Platform
    state: str
    nonce: str
    #: A secret that the browser stores and presents at the launch. Unlike `state`, it is not in the redirect.
    proof: str
    #: The name of the platform's storage frame (`lti_storage_target`), which can store `proof`.
    storage: str | None
    #: The login parameters, for restarting the login in a new tab.
    request: dict[str, str]

    @property
    def proof_key(self) -> str:
        """The cookie name and storage key of `proof`. Unique per login, as a page may embed several."""
        return f"saywell-{self.state[:16]}"


def initiate_login(tool: LtiTool, request_values: Mapping[str, str]) -> tuple[PendingLogin, str]:
    """Store a new login. Return it with the platform's authorization URL, to which the browser is sent."""
    parameters = {name: request_values[name] for name in _LOGIN_PARAMETERS if request_values.get(name)}
    is_too_long = sum(map(len, parameters.values())) > _MAX_LOGIN_CHARACTERS
    if "iss" not in parameters or "login_hint" not in parameters or is_too_long:
        raise LaunchError("This page is opened by a learning platform.")
    platform = tool.platforms.find_by_issuer(parameters["iss"], parameters.get("client_id"))
    if platform is None:
        raise LaunchError("This platform is not registered with Saywell. Tell its administrator.")
    content: dict[str, Any] = {
        "nonce": secrets.token_urlsafe(24),
        "proof": secrets.token_urlsafe(24),
        "storage": request_values.get("lti_storage_target", "")[:200] or None,
        "request": parameters,
    }
    login = PendingLogin(
        platform, tool.tickets.issue_ticket("login", platform=platform.id, **content), **content
    )
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": tool.urls.build_url("launch"),
        "state": login.state,
        "nonce": login.nonce,
        "login_hint": parameters["login_hint"],
        "lti_message_hint": parameters.get("lti_message_hint"),
    }
    return login, str(Request("GET", platform.auth_url, params=query).prepare().url)


def load_pending_login(tool: LtiTool, state: str) -> PendingLogin:
    """Return the login of `state` without consuming it. Raises `LaunchError` if it is used or expired."""
    content = tool.tickets.read_content("login", state)
    platform = content and tool.platforms.get(content.pop("platform"))
    if not content or not platform:
        raise LaunchError(REPLAY_MESSAGE)
    return PendingLogin(platform, state, **content)


def verify_id_token(tool: LtiTool, login: PendingLogin, id_token: str) -> dict[str, Any]:
    """Return the claims of `id_token` if the login's platform issued it for `login`, or raise `LaunchError`.

    pylti1p3 validates only the message structure. Its token checks accept a replay, a token without `exp`
    and one for another party, and reject a token from a clock that is one second ahead.
    """
    platform = login.platform
    claims = _decode_id_token(tool, platform, id_token)
    is_sole_audience = claims["aud"] in (platform.client_id, [platform.client_id])
    if claims.get("azp", platform.client_id if is_sole_audience else None) != platform.client_id:
        raise LaunchError(_WRONG_AUDIENCE_MESSAGE)
    if claims["nonce"] != login.nonce:
        raise LaunchError(REPLAY_MESSAGE)
    deployment_id = claims.get(f"{CLAIM_PREFIX}deployment_id")
    if not deployment_id or (platform.deployments and str(deployment_id) not in platform.deployments):
        raise LaunchError("This deployment is not registered with Saywell. Tell the administrator.")
    if claims.get(f"{CLAIM_PREFIX}message_type") not in _MESSAGE_TYPES:
        raise LaunchError("Saywell does not handle this kind of launch.")
    try:
        next(validator for validator in get_validators() if validator.can_validate(claims)).validate(claims)
    except (LtiException, AttributeError, TypeError) as error:
        raise LaunchError(f"The launch is incomplete: {one_line(error)}.") from error
    return claims


def _decode_id_token(tool: LtiTool, platform: Platform, id_token: str) -> dict[str, Any]:
    """Verify the signature, issuer, audience and validity period, and return the claims."""
    try:
        key = tool.platform_keys.get_key(
            platform.jwks_url, jwt.get_unverified_header(id_token).get("kid", "")
        )
        if key is None:
            raise LaunchError(_INVALID_SIGNATURE_MESSAGE)
        return jwt.decode(
            id_token,
            key,
            algorithms=["RS256", "RS384", "RS512"],
            issuer=platform.issuer,
            audience=platform.client_id,
            leeway=_CLOCK_LEEWAY_SECONDS,
            options={"require": ["exp", "iat", "nonce"]},
        )
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError) as error:
        raise LaunchError(
            "The launch has expired. If it happens again, a server's clock is wrong."
        ) from error
    except (jwt.InvalidAudienceError, jwt.InvalidIssuerError) as error:
        raise LaunchError(_WRONG_AUDIENCE_MESSAGE) from error
    except jwt.MissingRequiredClaimError as error:
        raise LaunchError(f'The launch has no "{error.claim}" claim.') from error
    except jwt.PyJWTError as error:
        raise LaunchError(_INVALID_SIGNATURE_MESSAGE) from error
