"""`graphmem token`."""

import time
from typing import Annotated

from typer import Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common
from graphmem.model.scope import Scope


def token(
    common: Common,
    mcp: Annotated[bool, Option("--mcp", help="For `graphmem mcp --http` with the same scope.")] = False,
    days: Annotated[float | None, Option(help="Let it expire after so many.", min=0, max=36_500)] = None,
) -> None:
    """Print the owner's token or, given a scope, one that is bound to it."""
    from graphmem.interfaces import tokens

    Scope().narrowed(common.scope)
    text = tokens.owners_token(common.settings)
    if mcp or common.scope:
        expires = None if days is None else int(time.time() + days * 86_400)
        text = tokens.issue(text, tokens.Grant(service="mcp" if mcp else "api", scope=common.scope, expires=expires))
    elif days is not None:
        raise InvalidInput("The owner's token does not expire. Bind this one with --user, --agent or --group.")
    output.show(common.as_json, {"token": text}, [text])
