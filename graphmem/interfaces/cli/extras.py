"""A clear error for a command whose extra is not installed."""

from importlib.util import find_spec

from graphmem.errors import missing_extra


def require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise missing_extra("This command", extra)
