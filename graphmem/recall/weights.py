"""The ranking's weights. benchmarks/fit.py writes the fitted ones."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from graphmem.errors import InvalidInput

FITTED = Path(__file__).with_name("weights.json")

# Set by what they mean rather than by data: an exact copy wins, and `recency` is the caller's wish.
FIXED = {"verbatim": 8.0, "identifier": 4.0, "recency": 3.0, "newer_first": 1.0}


@cache
def _fitted() -> dict[str, float]:
    return dict(json.loads(FITTED.read_text("utf-8")))


def weights(overrides: Mapping[str, float]) -> dict[str, float]:
    known = _fitted() | FIXED
    if unknown := overrides.keys() - known.keys():
        raise InvalidInput(f"ranking has no signal {min(unknown)!r}. The signals are {', '.join(known)}.")
    return known | dict(overrides)


def signals() -> list[str]:
    return [name for name in weights({}) if not name.startswith("topic_")]
