"""Parses the query string and the `Pronunciation-Assessment` header of an Azure Speech request."""

import base64
from collections.abc import Mapping
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_pascal
from werkzeug.exceptions import BadRequest

from saywell.errors import one_line
from saywell.text.script import Accent

_ACCENT_BY_LANGUAGE: dict[str, Accent] = {"en-us": "us", "en-gb": "uk"}


class AssessmentParameters(BaseModel):
    """The JSON object in the `Pronunciation-Assessment` header, with Azure's defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_pascal)

    #: None requests an unscripted assessment.
    reference_text: str | None = None
    grading_system: Literal["FivePoint", "HundredMark"] = "FivePoint"
    granularity: Literal["Phoneme", "Word", "FullText"] = "Phoneme"
    dimension: Literal["Basic", "Comprehensive"] = "Basic"
    enable_miscue: bool = False
    enable_prosody_assessment: bool = False
    phoneme_alphabet: Literal["SAPI", "IPA"] = "SAPI"
    n_best_phoneme_count: int = Field(default=0, ge=0)

    @model_validator(mode="before")
    @classmethod
    def normalize_parameters(cls, data: object) -> object:
        """Match names and enum values case-insensitively, and treat null and "" as absent."""
        if not isinstance(data, dict):
            return data
        fields = {to_pascal(name).lower(): field for name, field in cls.model_fields.items()}
        normalized = {}
        for name, value in data.items():
            if value in (None, ""):
                continue
            if (field := fields.get(name.lower())) is None:
                raise BadRequest(f"Pronunciation-Assessment: Saywell does not support the parameter {name}.")
            choices = {choice.lower(): choice for choice in get_args(field.annotation) if type(choice) is str}
            normalized[field.alias] = choices.get(str(value).lower(), value)
        return normalized


def parse_assessment_header(header: str | None) -> AssessmentParameters:
    """Decode the value of the `Pronunciation-Assessment` header. Raises `BadRequest`."""
    if not header:
        raise BadRequest(
            "The Pronunciation-Assessment header is required: Saywell does not support plain speech to text."
        )
    try:
        return AssessmentParameters.model_validate_json(base64.b64decode(header, validate=True))
    except ValidationError as error:
        raise BadRequest(f"Pronunciation-Assessment: {one_line(error)}.") from error
    except ValueError as error:
        raise BadRequest("Pronunciation-Assessment: the value must be Base64-encoded JSON.") from error


def parse_query_accent(query: Mapping[str, str]) -> Accent:
    """Validate the query parameters, and return the accent that `language` selects. Raises `BadRequest`."""
    accent = _ACCENT_BY_LANGUAGE.get(query.get("language", "").lower())
    if accent is None:
        raise BadRequest("The query parameter 'language' must be en-US or en-GB.")
    if query.get("format", "simple").lower() not in ("simple", "detailed"):
        raise BadRequest("The query parameter 'format' must be simple or detailed.")
    if query.get("profanity", "raw").lower() != "raw":
        raise BadRequest("The query parameter 'profanity' must be raw or absent: Saywell has no such filter.")
    if query.get("cid"):
        raise BadRequest("Remove the query parameter 'cid': Saywell does not support custom speech models.")
    return accent
