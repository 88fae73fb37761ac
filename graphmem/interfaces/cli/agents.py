"""`graphmem mcp`."""

import asyncio
import sys
from typing import Annotated

from typer import Option

from graphmem.interfaces.cli import extras
from graphmem.interfaces.cli.options import Common, without_json

Freedom = Annotated[str, Option(help="Which parameters the agent gets: minimal, standard or full.")]
Single = Annotated[bool, Option("--single", help="Offer all of memory as one tool.")]
Erase = Annotated[bool, Option("--erase", help="Let the agent's delete erase, where it would archive.")]
Hidden = Annotated[list[str] | None, Option("--hide-kind", help="Keep this kind from the agent. Repeatable.")]


@without_json
def mcp(
    common: Common,
    freedom: Freedom = "standard",
    single: Single = False,
    erase: Erase = False,
    hidden: Hidden = None,
    knowledge: Annotated[
        bool, Option("--knowledge", help="Add tools for conversations, concepts and documents.")
    ] = False,
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP, with a token, instead of stdio.")] = False,
    host: Annotated[str, Option(help="The address to listen on, with --http.")] = "127.0.0.1",
    port: Annotated[int, Option(help="The port to listen on, with --http.", min=1, max=65535)] = 8765,
) -> None:
    """Serve this scope's memory to an agent over MCP."""
    extras.require("mcp", "mcp")
    from graphmem.interfaces import mcp, tokens
    from graphmem.interfaces.tools.toolbox import Tools

    # Not closed here: a set-up that is still running would hold up the exit. An open client closes itself then.
    mem = common.open(lazy=True)
    options = {"freedom": freedom, "single": single, "erase": erase, "knowledge": knowledge}
    server = mcp.server_for(mem, Tools(mem, hidden_kinds=hidden or (), **options))  # type: ignore[arg-type]
    if not mem.writable:
        print("An agent with no user can only read. Add --user, or --shared.", file=sys.stderr)
    if not http:
        asyncio.run(mcp.over_stdio(server))
        return
    import uvicorn

    secret = tokens.owners_token(mem.settings)
    own = tokens.issue(secret, tokens.Grant(service="mcp", scope=common.scope))
    print(f"Serving {mem.space} at http://{host}:{port}/mcp", file=sys.stderr)
    print(
        f"Authorization: Bearer {own}" if sys.stderr.isatty() else "`graphmem token --mcp` prints its token.",
        file=sys.stderr,
    )

    def admits(token: str) -> bool:
        grant = tokens.grant_of(secret, token)
        return tokens.is_owners(secret, token) or bool(grant and (grant.service, grant.scope) == ("mcp", common.scope))

    uvicorn.run(mcp.over_http(server, host, admits), host=host, port=port, log_level="warning", interface="asgi3")
