"""Identifiers from the LTI specifications and Canvas's extensions, and shared protocol parameters."""

_SPEC_URL = "https://purl.imsglobal.org/spec"
CLAIM_PREFIX = f"{_SPEC_URL}/lti/claim/"
AGS_CLAIM = f"{_SPEC_URL}/lti-ags/claim/endpoint"
NRPS_CLAIM = f"{_SPEC_URL}/lti-nrps/claim/namesroleservice"
DEEP_LINKING_CLAIM_PREFIX = f"{_SPEC_URL}/lti-dl/claim/"
SCORE_SCOPE = f"{_SPEC_URL}/lti-ags/scope/score"
RESULT_SCOPE = f"{_SPEC_URL}/lti-ags/scope/result.readonly"
LINE_ITEM_SCOPE = f"{_SPEC_URL}/lti-ags/scope/lineitem.readonly"
#: The AGS scopes that the tool requests.
GRADEBOOK_SCOPES = (SCORE_SCOPE, RESULT_SCOPE, LINE_ITEM_SCOPE)
ROSTER_SCOPE = f"{_SPEC_URL}/lti-nrps/scope/contextmembership.readonly"
TOOL_CONFIGURATION = f"{_SPEC_URL}/lti-tool-configuration"
PLATFORM_CONFIGURATION = f"{_SPEC_URL}/lti-platform-configuration"

CANVAS_EXTENSION_PREFIX = "https://canvas.instructure.com/lti/"
#: Every Canvas instance uses one of these issuers, regardless of its own URL.
CANVAS_ISSUERS = tuple(f"https://canvas.{stage}instructure.com" for stage in ("", "beta.", "test."))
#: Every Blackboard instance uses this issuer, and registers tools through a gateway on another origin.
BLACKBOARD_ISSUER = "https://blackboard.com"

#: Subtracted from the `iat` of outgoing tokens: Moodle rejects an `iat` even one second ahead of its clock.
IAT_BACKDATE_SECONDS = 60
