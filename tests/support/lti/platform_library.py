"""Implementations of `lti1p3platform`'s abstract classes, which add the checks that the library omits."""

import functools
import time
from types import SimpleNamespace

import flask
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from lti1p3platform.exceptions import LtiException
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService

SPEC_URL = "https://purl.imsglobal.org/spec"
CLAIM_PREFIX = f"{SPEC_URL}/lti/claim/"
SCORE_SCOPE = f"{SPEC_URL}/lti-ags/scope/score"
RESULT_SCOPE = f"{SPEC_URL}/lti-ags/scope/result.readonly"
LINE_ITEM_SCOPE = f"{SPEC_URL}/lti-ags/scope/lineitem.readonly"
ROSTER_SCOPE = f"{SPEC_URL}/lti-nrps/scope/contextmembership.readonly"
TOOL_CONFIGURATION = f"{SPEC_URL}/lti-tool-configuration"
LIS_PREFIX = "http://purl.imsglobal.org/vocab/lis/v2/"
#: Values of the roles claim.
TEACHER, STUDENT = [f"{LIS_PREFIX}membership#Instructor"], [f"{LIS_PREFIX}membership#Learner"]


@functools.cache
def get_private_key(key_id):
    """Return one RSA key per `key_id`, generated on first use."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class CachedKeyRegistration(Registration):
    """Returns key objects, because parsing a PEM for every token would dominate the test time."""

    kid = "first"

    def get_kid(self):
        return self.kid

    def get_platform_private_key(self):
        return get_private_key(self.kid)

    def get_platform_public_key(self):
        return get_private_key(self.kid).public_key()


class PlatformConfig(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, platform, audience=None):
        self._platform, self._registration, self._audience = platform, platform.registration, audience

    def get_registration_by_params(self):
        return self._registration

    def get_tool_key_set(self):
        with self._platform.create_session() as session:
            return session.get(self._platform.tool_metadata["jwks_uri"], timeout=30).json()

    def tool_validate_and_decode(self, token):
        """Also check the audience, the issuer and replay. Like Moodle, allow no clock leeway."""
        super().tool_validate_and_decode(token)
        claims = jwt.decode(token, options={"verify_signature": False})
        token_id = claims.get("jti") or claims["nonce"]
        if claims["iss"] != self._registration.get_client_id() or claims["aud"] != self._audience:
            raise LtiException("invalid iss or aud")
        if claims["iat"] > time.time() + self._platform.clock_skew_seconds or "exp" not in claims:
            raise LtiException("iat is in the future, or exp is missing")
        if token_id in self._platform.used_token_ids:
            raise LtiException("jti or nonce was used before")
        self._platform.used_token_ids.add(token_id)
        return claims


class OidcLogin(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class MessageLaunch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


class ScoreService(AssignmentsGradesService):
    find_lineitems = find_lineitem = create_lineitem = update_lineitem = delete_lineitem = get_results = None
    allowed_scopes = (SCORE_SCOPE,)

    def __init__(self, platform, course):
        request = SimpleNamespace(headers=flask.request.headers, method="POST", json=flask.request.json)
        super().__init__(request, PlatformConfig(platform=platform), platform.url)
        self._gradebook, self._course = platform.gradebook, course

    def update_score(self, line_item_id, score):
        is_student = STUDENT[0] in self._course.members.get(score.get("userId"), ())
        self._gradebook.post_score(line_item_id, score, is_student=is_student)
        return UpdateScoreStatus.SUCCESS
