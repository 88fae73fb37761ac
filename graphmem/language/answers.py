"""The JSON that a model is asked for: its shape in few words, and its place in what the model wrote."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

_THINKING = re.compile(r"\A.*</(?:think|thinking|reasoning)>", re.DOTALL)
_OPENING = re.compile(r"[{\[]")
_MOST_TRIES = 200
_DEEPEST = 8


def shape(schema: Schema, root: Schema | None = None, depth: int = 0) -> str:
    """A JSON Schema at a fraction of its length, for endpoints that don't show it to the model."""
    root = root or schema
    if depth > _DEEPEST:
        return "any"
    if "$ref" in schema:
        return shape(root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}), root, depth + 1)
    if "enum" in schema:
        return "|".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return "|".join(shape(choice, root, depth) for choice in choices)
    if "properties" in schema:
        fields = (
            f'"{name}": {shape(field, root, depth + 1)}'
            + (f" ({field['description']})" if "description" in field else "")
            for name, field in schema["properties"].items()
        )
        return "{" + ", ".join(fields) + "}"
    if isinstance(schema.get("items"), Mapping):
        return f"[{shape(schema['items'], root, depth)}]"
    return str(schema.get("type", "any"))


def find_answer(text: str, schema: Schema) -> dict[str, Any]:
    """The last JSON value that is of the schema's sort. A bare array stands for the schema's first list."""
    fields = schema.get("properties", {})
    first_list = next((name for name, field in fields.items() if field.get("type") == "array"), None)
    whole = text.strip().removeprefix("```json").strip("`\n ")
    # A string in the answer itself may hold a closing tag.
    text = whole if whole.startswith(("{", "[")) else _THINKING.sub("", text)
    for value, before, after in reversed(list(_values(text))):
        if isinstance(value, dict) and "properties" in value.keys() - fields.keys():
            raise ValueError("only repeats the schema")
        if isinstance(value, dict) and (value.keys() & fields.keys() or not fields):
            return value
        # Not the inner list of an object that was cut off.
        if isinstance(value, list) and first_list and not after.strip("`\n ") and not re.search(r'"\s*:\s*$', before):
            return {first_list: value}
    raise ValueError("holds no JSON of the shape asked for")


def _values(text: str) -> Iterator[tuple[object, str, str]]:
    """The outermost JSON objects and arrays, each with some text on either side."""
    decoder, place = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_TRIES):
        if (opening := _OPENING.search(text, place)) is None:
            return
        try:
            value, place = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            place = max(error.pos, opening.end())
        except RecursionError:
            return
        else:
            yield value, text[max(opening.start() - 40, 0) : opening.start()], text[place:]
