"""`graphmem browser` and `graphmem serve`."""

import contextlib
import sys
import threading
import webbrowser
from typing import Annotated

from typer import Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import extras, output
from graphmem.interfaces.cli.options import Common, without_json


def browser(
    common: Common,
    port: Annotated[
        int, Option(help="The port to listen on. Browser keeps your styles and queries for each.", min=0, max=65535)
    ] = 7480,
    open: Annotated[bool, Option(help="Whether to open your web browser, or only print the link.")] = True,
) -> None:
    """Explore the graph in Neo4j Browser, logged in, with a style, a guide and saved queries."""
    from graphmem.interfaces.browser.server import server_for
    from graphmem.interfaces.browser.site import Site

    with common.open_without_model() as mem:
        site = Site(mem)
        try:
            server = server_for(site, port)
        except OSError as error:
            raise InvalidInput(f"Port {port} can't be used: {error.strerror}. Choose another with --port.") from None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print("Each link logs one tab in. Press Enter for another, or Ctrl+C to stop.", file=sys.stderr)
        with server, contextlib.suppress(KeyboardInterrupt):
            while True:
                link = f"http://localhost:{server.server_port}/browser/#ticket={site.ticket()}"
                output.show(common.as_json, {"url": link}, [link])
                if open:
                    webbrowser.open(link)
                if not sys.stdin.readline():
                    while not threading.Event().wait(1):  # in short waits, which Windows can interrupt
                        pass


@without_json
def serve(
    common: Common,
    host: Annotated[str, Option(help="The address to listen on. Beyond loopback, put TLS in front.")] = "127.0.0.1",
    port: Annotated[int, Option(help="The port to listen on.", min=1, max=65535)] = 7481,
    bolt: Annotated[
        str | None, Option(help="Neo4j's address as a web browser reaches it, if neo4j_uri is an inner one.")
    ] = None,
) -> None:
    """Serve the HTTP API and the console."""
    extras.require("server", "fastapi", "uvicorn", "prometheus_client")
    import uvicorn

    from graphmem.interfaces import tokens
    from graphmem.interfaces.http.app import create_app

    with common.open() as mem:
        app = create_app(mem, host=host, bolt=bolt)
        address = f"http://{'localhost' if host in ('127.0.0.1', '0.0.0.0') else host}:{port}/"
        # The token goes to a terminal, and never to a log.
        login = f"#token={tokens.owners_token(mem.settings)}" if sys.stderr.isatty() else ""
        print(
            f"Console: {address}{login}\nAPI: {address}openapi.json. `graphmem token` prints the token.",
            file=sys.stderr,
        )
        uvicorn.run(app, host=host, port=port, log_level="warning")
