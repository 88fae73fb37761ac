"""The JSON Schemas of rules. They are kept in the graph, so a process needs no class of the user's to run one."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from graphmem.model.values import storable

Schema = Mapping[str, Any]

SCHEMA_CHARACTERS = 20_000
_LOCAL = "#/$defs/"


def usable(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema, if it describes an object and is complete in itself."""
    from jsonschema import Draft202012Validator, SchemaError

    if len(json.dumps(schema)) > SCHEMA_CHARACTERS:
        raise ValueError(f"is longer than {SCHEMA_CHARACTERS:,} characters as JSON")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"is not a JSON Schema: {storable(error.message)[:200]}") from None
    known = {_LOCAL + name for name in schema.get("$defs", {})}
    references = [*_under(schema, "$ref"), *_under(schema, "$dynamicRef")]
    if any(isinstance(reference, str) and reference not in known for reference in references):
        raise ValueError("may refer only to its own $defs")
    # pydantic gives a model that holds itself as a reference.
    if "$ref" in schema:
        schema = {"$defs": schema["$defs"]} | schema["$defs"][schema["$ref"].removeprefix(_LOCAL)]
    fields = schema.get("properties")
    if not fields or not all(isinstance(field, dict) for field in fields.values()):
        raise ValueError("must describe an object with at least one field")
    return schema


def fits(value: Any, part: Schema, whole: Schema) -> bool:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    # With a registry of its own, the library fetches no reference.
    return bool(Draft202012Validator(beside(part, whole), registry=Registry()).is_valid(value))


def beside(part: Schema, whole: Schema) -> dict[str, Any]:
    """A schema with the definitions that it needs from another."""
    return dict(part) | ({"$defs": whole["$defs"]} if "$defs" in whole else {})


def an_object(fields: Schema) -> dict[str, Any]:
    return {"type": "object", "properties": dict(fields), "required": list(fields)}


def for_a_model(schema: Any) -> Any:
    """Without what only makes a request longer, or a server's grammar huge."""
    if isinstance(schema, list):
        return list(map(for_a_model, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: for_a_model(item)
        for key, item in schema.items()
        if isinstance(item, dict) or key not in ("title", "default", "maxLength")
    }


def choices(schema: Schema) -> set[str]:
    """The texts that the schema itself offers."""
    listed = [choice for options in _under(schema, "enum") if isinstance(options, list) for choice in options]
    return {choice for choice in (*listed, *_under(schema, "const")) if isinstance(choice, str)}


def _under(value: Any, key: str) -> Iterator[Any]:
    if isinstance(value, Mapping) and key in value:
        yield value[key]
    for inner in value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ():
        yield from _under(inner, key)
