"""Neo4j's property values as JSON, and back."""

import math
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any

import numpy as np

from graphmem.model.values import storable
from graphmem.store.database import Row

_VECTOR = "embedding"
_FLOATS = np.dtype("<f4")
_MOST_DIMENSIONS = 4096  # Neo4j's
_LONGEST_NAME = 1000


def written(properties: Mapping[str, Any]) -> Row:
    return {
        name: {"vector": _base64(np.array(item, _FLOATS).tobytes())} if name == _VECTOR else _written(name, item)
        for name, item in properties.items()
        if item is not None
    }


def _written(name: str, item: Any) -> Any:
    match item.to_native() if hasattr(item, "to_native") else item:
        case float() if not math.isfinite(item):
            return {"float": repr(item)}
        case str() | int() | float():
            return item
        case list():
            return [_written(name, each) for each in item]
        case bytes() | bytearray():
            return {"bytes": _base64(item)}
        case datetime() as time:
            return {"datetime": time.isoformat()}
        case date() as day:
            return {"date": day.isoformat()}
    raise ValueError(f"its property {name!r} is a {type(item).__name__}, which an export can't hold")


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def _vector(text: str) -> list[float]:
    vector = np.frombuffer(b64decode(text, validate=True), _FLOATS)
    if not (len(vector) <= _MOST_DIMENSIONS and 0 < np.linalg.norm(vector.astype(float)) < 1e15):
        raise ValueError("it is zero, too long or not a number")
    return list(vector.tolist())


_READERS: dict[str, Callable[[str], Any]] = {
    "float": float,
    "bytes": lambda text: b64decode(text, validate=True),
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
}


def read(properties: Mapping[str, Any]) -> Row:
    """Raises ValueError for whatever Neo4j would refuse."""
    found = {}
    for name, item in properties.items():
        try:
            if not 0 < len(name) <= _LONGEST_NAME or storable(name) != name:
                raise ValueError("that is no name")
            found[name] = _vector(item["vector"]) if name == _VECTOR else _read(item)
        except (ValueError, TypeError, KeyError) as error:
            raise ValueError(f"the property {name[:60]!r} is not valid: {error}") from None
    return found


def _read(item: Any) -> Any:
    match item:
        case int() if not -(2**63) <= item < 2**63:
            raise ValueError("it is too large")
        case str() | int() | float():
            return item
        case list():
            items = [_read(each) for each in item]
            sorts = {(type(each), getattr(each, "tzinfo", None) is None) for each in items}
            if len(sorts) > 1 or any(isinstance(each, list | bytes) for each in items):
                raise ValueError("a list must hold plain values of one type")
            return items
        case dict() if len(item) == 1 and item.keys() <= _READERS.keys():
            ((sort, text),) = item.items()
            return _READERS[sort](text)
    raise ValueError("it is of no known type")
