"""A clear error for a command whose extra is not installed."""

from importlib.util import find_spec

from graphmem.errors import InvalidInput


def require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InvalidInput(f"This needs `pip install 'graphmem[{extra}]'`.")
