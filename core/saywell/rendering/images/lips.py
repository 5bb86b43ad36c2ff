"""Access to the image that the lips scorer embeds in an assessment."""

import base64

from saywell.results import Assessment


def get_lips_image(assessment: Assessment) -> bytes | None:
    encoded = (assessment.lips or {}).get("picture")
    return base64.b64decode(encoded) if isinstance(encoded, str) else None
