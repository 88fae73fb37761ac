"""Every error that graphmem raises on purpose."""


class GraphMemError(Exception):
    """The base of all graphmem errors."""


class InvalidInput(GraphMemError, ValueError):
    """An argument or setting is wrong. Nothing was changed."""


class NotFound(GraphMemError, LookupError):
    """No such id among the spaces that this handle reads."""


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
