"""Clients of the LTI Advantage services: scores and results (AGS), and rosters (NRPS)."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, override
from urllib.parse import urlsplit

import requests
from pydantic import AliasPath, BaseModel, ConfigDict, Field, PositiveFloat, TypeAdapter
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiException, LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector
from urllib3.exceptions import MaxRetryError

from saywell.classroom import Assignment, PlatformUser
from saywell.classroom.outbox import FailureKind, GradeDelivery
from saywell.errors import SaywellError, one_line
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti.constants import (
    CANVAS_EXTENSION_PREFIX,
    CLAIM_PREFIX,
    IAT_BACKDATE_SECONDS,
    ROSTER_SCOPE,
    SCORE_SCOPE,
)
from saywell_adapters.lti.http_client import PlatformHttpClient
from saywell_adapters.lti.provisioning import LtiId, NameClaims, parse_section_names
from saywell_adapters.lti.roles import map_lti_roles
from saywell_adapters.lti.signing_keys import SigningKeyStore
from saywell_adapters.lti.urls import ToolUrls, get_origin

#: A cached access token is discarded this long before it expires.
_TOKEN_EXPIRY_MARGIN_SECONDS = 60
_CLIENT_ASSERTION_LIFETIME_SECONDS = 180
_MAX_PAGE_COUNT = 1000
#: The exceptions that a service call can raise, including those caused by a malformed response.
_SERVICE_CALL_ERRORS = (
    requests.RequestException,
    LtiException,
    SaywellError,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
)


class ServiceError(SaywellError):
    """A service call failed. The message is shown to the teacher."""

    def __init__(self, failure_kind: FailureKind, message: str, status_code: int | None = None) -> None:
        super().__init__(message)
        self.failure_kind = failure_kind
        self.status_code = status_code


def describe_request_error(error: Exception) -> str:
    """Return a message for a teacher or an administrator. It omits the URL, which may contain a token."""
    response = getattr(error, "response", None)
    if response is not None:
        # JSON error bodies differ between platforms, but the last string value is the message.
        is_json = "json" in response.headers.get("Content-Type", "")
        detail = is_json and "".join(re.findall(r':\s*"([^"]*)"', response.text[:2000])[-1:])[:200]
        return f"The platform answered {response.status_code}" + (f": {detail}" if detail else ".")
    if isinstance(error, requests.exceptions.SSLError):
        return "The platform's certificate is not trusted."
    if isinstance(error, requests.Timeout):
        return "The platform took too long to answer."
    if isinstance(error, requests.ConnectionError):
        return "The platform could not be reached."
    return one_line(error) if isinstance(error, SaywellError) else "The platform's answer made no sense."


def _classify_failure(error: Exception) -> FailureKind:
    response = getattr(error, "response", None)
    if response is None:
        is_connect_error = any(isinstance(argument, MaxRetryError) for argument in error.args)
        # In both cases the request was never sent.
        return "outage" if is_connect_error or isinstance(error, SaywellError) else "unanswered"
    status, body = response.status_code, response.text.lower()
    if status == 409 or (status == 400 and "before last updated" in body):
        return "conflict"
    if status in (401, 408, 429, 503) or status < 400 or (status == 403 and "rate limit" in body):
        return "outage"
    return "unanswered" if status >= 500 else "refused"


class _PlatformConnector(ServiceConnector):
    """Caches access tokens per registration. pylti1p3's cache shares them among an issuer's registrations."""

    def __init__(
        self, platform: Platform, signing_keys: SigningKeyStore, http_client: PlatformHttpClient
    ) -> None:
        registration = Registration().set_issuer(platform.issuer).set_client_id(platform.client_id)
        registration.set_auth_token_url(platform.token_url)
        registration.set_auth_audience(platform.audience or platform.token_url)
        # pylti1p3 requires a value here, but `encode_jwt` signs with `signing_keys`.
        registration.set_tool_private_key("unused")
        super().__init__(registration, http_client)
        self._signing_keys = signing_keys
        #: Maps a scope key to (access token, expiry time).
        self.access_tokens: dict[str, tuple[str, float]] = {}

    @override
    def _get_cached_access_token(self, scope_key: str) -> str | None:
        access_token, expires_at = self.access_tokens.get(scope_key, (None, 0))
        return access_token if time.time() < expires_at else None

    @override
    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        expires_at = time.time() + float(expires_in) - _TOKEN_EXPIRY_MARGIN_SECONDS
        self.access_tokens[scope_key] = access_token, expires_at

    @override
    def encode_jwt(self, message: dict[str, Any], private_key: str, headers: dict[str, str]) -> str:
        now = int(time.time())
        validity = {"iat": now - IAT_BACKDATE_SECONDS, "exp": now + _CLIENT_ASSERTION_LIFETIME_SECONDS}
        return self._signing_keys.sign_claims(message | validity)

    @override
    def get_access_token(self, scopes: Any) -> str:
        try:
            return super().get_access_token(scopes)
        except _SERVICE_CALL_ERRORS as error:
            message = describe_request_error(error)
            if isinstance(error, LtiServiceException) and error.response.status_code in (400, 401, 404):
                message = (
                    "The platform gave Saywell no access. Its administrator should check that the service is "
                    f"allowed, and that the platform can fetch Saywell's keys. {message}"
                )
            raise ServiceError("outage", message) from error


class _RosterMember(NameClaims):
    user_id: LtiId
    roles: list[str]
    status: str | None = None
    #: In Canvas's roster of one resource link, this has the member's custom parameters.
    section: Any = Field(None, validation_alias=AliasPath("message", 0, f"{CLAIM_PREFIX}custom", "section"))


class _Result(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    user_id: LtiId = Field(alias="userId")
    score: float | None = Field(None, alias="resultScore")
    maximum: float | None = Field(1, alias="resultMaximum")


def _add_query(url: str, **parameters: str | None) -> str:
    return str(requests.Request("GET", url, params=parameters).prepare().url)


def _format_timestamp(unix_seconds: float) -> str:
    return datetime.fromtimestamp(unix_seconds, UTC).isoformat(timespec="milliseconds")


def _fetch_pages(
    connector: ServiceConnector, url: str, scopes: Sequence[str], media_type: str
) -> Iterator[Any]:
    """Yield the JSON body of each page of a list, starting at `url`."""
    for _ in range(_MAX_PAGE_COUNT):
        response = connector.make_service_request(scopes, url, accept=media_type)
        yield response["body"]
        if not (next_url := response["next_page_url"]):
            return
        # Every page request carries the access token, so it must not leave the platform's origin.
        if next_url == url or get_origin(next_url) != get_origin(url):
            break
        url = next_url
    raise ServiceError("refused", "The pages of the platform's list lead nowhere.")


class PlatformServices:
    def __init__(
        self, signing_keys: SigningKeyStore, http_client: PlatformHttpClient, urls: ToolUrls
    ) -> None:
        self._signing_keys = signing_keys
        self._http_client = http_client
        self._urls = urls
        self._connectors: dict[Platform, _PlatformConnector] = {}

    def post_score(self, platform: Platform, assignment: Assignment, delivery: GradeDelivery) -> None:
        """Send a grade to its line item. Raises `ServiceError`."""
        # Canvas judges lateness by the submission's date, which only a new submission changes.
        is_new_submission = delivery.attempt not in (None, delivery.delivered_attempt)
        try:
            self._send_score(platform, assignment, delivery, is_new_submission=is_new_submission)
        except ServiceError as error:
            # Canvas rejects a new submission beyond its own attempt limit, but accepts a grade update.
            if not (is_new_submission and platform.family == "canvas" and error.status_code == 422):
                raise
            self._send_score(platform, assignment, delivery, is_new_submission=False)

    def _send_score(
        self, platform: Platform, assignment: Assignment, delivery: GradeDelivery, *, is_new_submission: bool
    ) -> None:
        score = Grade().set_user_id(delivery.subject).set_timestamp(_format_timestamp(delivery.timestamp))
        score.set_activity_progress("Completed")
        if delivery.score is None:
            score.set_grading_progress("PendingManual")  # Without `scoreGiven`, this clears the grade.
        else:
            score.set_grading_progress("FullyGraded").set_score_given(delivery.score).set_score_maximum(100)
        if delivery.submitted:
            score.set_submitted_at(_format_timestamp(delivery.submitted))
        is_canvas = platform.family == "canvas"
        # Moodle replaces its feedback on every update, whereas Canvas appends a comment.
        if delivery.comment and not (is_canvas and delivery.comment == delivery.delivered_comment):
            score.set_comment(delivery.comment)
        if is_canvas:
            extension: dict[str, Any] = {"new_submission": is_new_submission}
            if delivery.attempt:
                review_url = self._urls.build_url("launch", attempt=delivery.attempt)
                extension |= {"submission_type": "basic_lti_launch", "submission_data": review_url}
            score.set_extra_claims({f"{CANVAS_EXTENSION_PREFIX}submission": extension})
        endpoint: Any = {
            "scope": list(assignment.gradebook_scopes or [SCORE_SCOPE]),
            "lineitem": delivery.line_item_url,
        }
        with self._use_connector(platform) as connector:
            AssignmentsGradesService(connector, endpoint).put_grade(score)

    def fetch_scores(
        self, platform: Platform, assignment: Assignment, subject: str | None = None
    ) -> dict[str, float]:
        """Return the gradebook's scores as percentages by user id, for `subject` or for all graded users."""
        line_item = urlsplit(assignment.line_item_url or "")
        url = line_item._replace(path=f"{line_item.path.rstrip('/')}/results").geturl()
        with self._use_connector(platform) as connector:
            media_type = "application/vnd.ims.lis.v2.resultcontainer+json"
            pages = _fetch_pages(
                connector, _add_query(url, user_id=subject), assignment.gradebook_scopes, media_type
            )
            results = [
                result for page in pages for result in TypeAdapter(list[_Result]).validate_python(page)
            ]
        return {
            result.user_id: 100 * result.score / result.maximum
            for result in results
            if result.score is not None and result.maximum
        }

    def fetch_max_points(self, platform: Platform, assignment: Assignment) -> float:
        """Return the maximum grade of the assignment's line item. Raises `ServiceError`."""
        with self._use_connector(platform) as connector:
            response: Any = connector.make_service_request(
                assignment.gradebook_scopes,
                assignment.line_item_url or "",
                accept="application/vnd.ims.lis.v2.lineitem+json",
            )
            return TypeAdapter(PositiveFloat).validate_python(response["body"]["scoreMaximum"])

    def fetch_roster(
        self, platform: Platform, roster_url: str, link_id: str | None = None
    ) -> list[PlatformUser]:
        """Return the active members of a course or, with `link_id`, those who can access that resource link.

        Raises `ServiceError` rather than return a partial list.
        """
        with self._use_connector(platform) as connector:
            media_type = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
            pages = _fetch_pages(connector, _add_query(roster_url, rlid=link_id), (ROSTER_SCOPE,), media_type)
            users = [
                PlatformUser(member.user_id, role, member.full_name, parse_section_names(member.section))
                for page in pages
                for member in TypeAdapter(list[_RosterMember]).validate_python(page["members"])
                if member.status in (None, "Active") and (role := map_lti_roles(member.roles))
            ]
        if not users and link_id is None:
            raise ServiceError("refused", "The platform's roster is empty.")
        return users

    @contextmanager
    def _use_connector(self, platform: Platform) -> Iterator[_PlatformConnector]:
        """Yield the platform's connector, and convert errors in the block to `ServiceError`."""
        if platform not in self._connectors:
            self._connectors[platform] = _PlatformConnector(platform, self._signing_keys, self._http_client)
        connector = self._connectors[platform]
        try:
            yield connector
        except ServiceError:
            raise
        except _SERVICE_CALL_ERRORS as error:
            status_code = getattr(getattr(error, "response", None), "status_code", None)
            if status_code == 401:
                connector.access_tokens.clear()
            raise ServiceError(
                _classify_failure(error), describe_request_error(error), status_code
            ) from error
