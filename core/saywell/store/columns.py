"""Conversion between record fields and table columns."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, BeforeValidator
from pydantic_core import from_json


def _parse_json(value: Any) -> Any:
    return from_json(value) if isinstance(value, str) else value


#: Annotation for a record field whose column holds JSON text.
JsonColumn = BeforeValidator(_parse_json)


def to_columns(record_type: type[BaseModel], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Map field values of `record_type` to column values, encoding records, tuples and dicts as JSON.

    A field's column is its `validation_alias` if it has one, and otherwise its name.
    """
    return {
        str(record_type.model_fields[name].validation_alias or name): _encode_value(value)
        for name, value in fields.items()
    }


def _encode_value(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    return json.dumps(value) if isinstance(value, tuple | dict) else value
