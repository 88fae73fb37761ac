"""Every error that graphmem raises on purpose, and the wording that many of them share."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_SHOWN_CHARACTERS = 60
_SCOPE_PARTS = ("user", "agent", "group", "groups", "namespace", "project")


class GraphMemError(Exception):
    """The base of all graphmem errors."""


class InvalidInput(GraphMemError, ValueError):
    """An argument or setting is wrong. Nothing was changed."""


class NotFound(GraphMemError, LookupError):
    """There is no such file, or no such id or name among what this handle reads."""


class ReadOnly(GraphMemError):
    """This handle may read that, but not change it."""


class Conflict(GraphMemError):
    """Someone else changed it since it was read. Nothing was changed."""


class Unavailable(GraphMemError):
    """The database, a model or a download did not answer. Worth a retry."""


class NeedsLLM(GraphMemError):
    """This can't be done without an LLM, and the settings name none."""


class Unreachable(Unavailable):
    """A document's URL did not answer."""


class IncompatibleStore(GraphMemError):
    """The database can't be used as it is: a newer format, another embedder, or someone else's nodes."""


def no_such(what: str, name: object, known: Iterable[str]) -> NotFound:
    listed = ", ".join(known)
    others = f"The {what}s are {listed}." if listed else "There are none."
    return NotFound(f"There is no {what} {str(name)[:_SHOWN_CHARACTERS]!r}. {others}")


def closed_client() -> GraphMemError:
    return GraphMemError("This client is closed. Open a new one.")


def missing_extra(what: str, extra: str) -> InvalidInput:
    return InvalidInput(f'{what} needs an extra. Install it with: pip install "graphmem[{extra}]"')


def require_known(given: Iterable[str], known: Collection[str]) -> None:
    """For keyword arguments that no model checks."""
    if unknown := [name for name in given if name not in known]:
        raise InvalidInput(f"{unknown[0][:_SHOWN_CHARACTERS]}: {_unknown(unknown[0], known)}.")


def describe(error: "ValidationError", known: Collection[str] = ()) -> str:
    """A validation error in one line, without the values, which may be secret. `known` are the names it takes."""
    problems = []
    for problem in error.errors()[:3]:
        place = ".".join(str(part)[:_SHOWN_CHARACTERS] for part in problem["loc"][:3])
        if problem["type"] == "extra_forbidden":
            message = _unknown(place, known if len(problem["loc"]) == 1 else ())
        elif problem["type"] == "missing":
            message = "must be given"
        else:
            message = re.sub(r"^\w+ should ", "must ", problem["msg"]).removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)


def _unknown(name: str, known: Collection[str]) -> str:
    if not known:
        return "unknown name"
    part = name.removesuffix("_id")
    if part in _SCOPE_PARTS and part not in known:
        return f"unknown name (the scope belongs to a handle: mem.scope({part}=...))"
    if close := [part] if part in known else get_close_matches(name, known, n=1, cutoff=0.75):
        return f"unknown name (did you mean {close[0]}?)"
    return f"unknown name (the names are {', '.join(known)})"
