"""The deep linking response, which adds an assignment to a platform's course."""

import secrets
import time
from typing import Any

from saywell.classroom import AssignmentConfig, Course
from saywell.store.classroom.records import Schedule
from saywell.store.lti.platforms import Platform
from saywell_adapters.lti.constants import CLAIM_PREFIX, DEEP_LINKING_CLAIM_PREFIX, IAT_BACKDATE_SECONDS
from saywell_adapters.lti.tool import LtiTool

_RESPONSE_LIFETIME_SECONDS = 300


def create_deep_link_response(
    tool: LtiTool,
    platform: Platform,
    course: Course,
    deep_link_settings: dict[str, Any],
    config: AssignmentConfig,
    max_points: float,
    schedule: Schedule,
) -> str:
    """Store `config` and `schedule` as a template and return a signed JWT with one resource link to it.

    `max_points` is the maximum grade of the line item. Moodle also applies it to an existing activity.
    pylti1p3's response is not used, because it contains nulls and has no frame size or description.
    """
    token = tool.classroom.assignments.create_template(course.id, config, schedule)
    resource_link = {
        "type": "ltiResourceLink",
        "title": config.title,
        "text": "A speaking assignment with pronunciation feedback.",
        "url": tool.urls.build_url("launch", reading=token),
        "custom": {"reading": token},
        # Without a line item the activity is ungraded. `submissionReview` links each grade to its work.
        "lineItem": {
            "scoreMaximum": max_points,
            "label": config.title,
            "resourceId": token,
            "submissionReview": {},
        },
    }
    if "iframe" in deep_link_settings["accept_presentation_document_targets"]:
        resource_link["iframe"] = {"width": 900, "height": 800}
    else:
        resource_link["window"] = {"targetName": "_blank"}
    now = int(time.time())
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "iat": now - IAT_BACKDATE_SECONDS,
        "exp": now + _RESPONSE_LIFETIME_SECONDS,
        "nonce": secrets.token_urlsafe(24),
        f"{CLAIM_PREFIX}deployment_id": course.deployment,
        f"{CLAIM_PREFIX}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM_PREFIX}version": "1.3.0",
        f"{DEEP_LINKING_CLAIM_PREFIX}content_items": [resource_link],
    }
    if deep_link_settings.get("data") is not None:
        claims[f"{DEEP_LINKING_CLAIM_PREFIX}data"] = deep_link_settings["data"]
    return tool.signing_keys.sign_claims(claims)
