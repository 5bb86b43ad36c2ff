"""The options that control which errors are flagged. Settings give defaults, and each assessment can override them."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

Strictness = Literal["lenient", "normal", "strict"]


def normalise_language(tag: str) -> str:
    """Return the lower-case primary subtag of a language tag: `es-MX` -> `es`. Raises `ValueError`."""
    if not (match := re.fullmatch(r"([A-Za-z]{2,3})([-_][A-Za-z0-9]{1,8})*", tag.strip())):
        raise ValueError("expected a language code such as 'es' or 'zh'")
    return match[1].lower()


LanguageCode = Annotated[str, AfterValidator(normalise_language)]
