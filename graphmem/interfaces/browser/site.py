"""Browser's pages, and the tickets that log one tab in."""

import json
import mimetypes
import re
import secrets
import time
import zipfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from graphmem.client import GraphMem
from graphmem.local import browser_jar
from graphmem.store import reports
from graphmem.store.schema import CYPHER

_OURS = CYPHER / "browser"
_TICKET_SECONDS = 300
_PATCHES = {
    # Browser can't read the month of a version such as 2026.08, and would find no database.
    b"t.version=n.versions[0])": rb't.version=n.versions[0].replace(/\.0(\d)/,".$1"))',
    # It opens with the guide, where it would show the connection's status.
    b'n.dispatch(f.executeSystemCommand(":server status"))': b"window.guide&&n.dispatch(f.executeSystemCommand(guide))",
}
_SCRIPT = re.compile(r'<script src="([^"]+)"></script>')


class Page(NamedTuple):
    status: int
    content: bytes
    headers: dict[str, str]


class Site:
    """`bolt` is the database's address as the user's browser reaches it, if that differs from ours."""

    def __init__(self, mem: GraphMem, bolt: str | None = None) -> None:
        self._mem, self._bolt = mem, bolt
        self._tickets: dict[str, float] = {}

    @cached_property
    def _jar(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(browser_jar.fetch(self._mem.settings.cache, self._mem.settings.maven_mirror))

    @property
    def _address(self) -> str:
        return self._bolt or self._mem.admin.connection.uri

    def ticket(self) -> str:
        """Good for one login, so that a link which others can see, as in a process list, never holds the password."""
        _ = self._jar
        now, ticket = time.monotonic(), secrets.token_urlsafe(24)
        self._tickets = {each: until for each, until in self._tickets.copy().items() if until > now}
        self._tickets[ticket] = now + _TICKET_SECONDS
        return ticket

    def login(self, authorization: str) -> Page:
        if self._tickets.pop(authorization.removeprefix("Bearer "), 0) < time.monotonic():
            return self._page("", b"This ticket is not valid.", 403)
        _, username, password, database = self._mem.admin.connection
        login = {"host": self._address, "username": username, "password": password or ""}
        login |= {} if database == "neo4j" else {"requestedUseDb": database}
        return self._page("login.json", json.dumps(login).encode())

    def get(self, path: str) -> Page:
        """`path` is what follows /browser/."""
        name = path or "index.html"
        # Until someone has been given a ticket there is nothing to show, and no stranger can start a download.
        content = self._own_files.get(name) or self._packed(name) if "_jar" in vars(self) else None
        return self._page("", b"Not found.", 404) if content is None else self._page(name, content)

    def _packed(self, name: str) -> bytes | None:
        try:
            content = self._jar.read(f"browser/{name}")
        except KeyError:
            return None
        for old, new in _PATCHES.items() if name.startswith("app-") else ():
            content = content.replace(old, new)
        return content

    @cached_property
    def _own_files(self) -> dict[str, bytes]:
        index = self._jar.read("browser/index.html").decode()
        saved = [
            {"id": f"graphmem-{r.name}", "folder": "graphmem", "content": r.query} for r in reports.available().values()
        ]
        setup = {name: (_OURS / f"{name}.cypher").read_text("utf-8").partition("\n")[2] for name in ("first", "around")}
        return {
            "index.html": _SCRIPT.sub("", index)
            .replace("</body>", '<script src="graphmem/boot.js"></script></body>')
            .encode(),
            "graphmem/boot.js": Path(__file__).with_name("boot.js").read_bytes(),
            "graphmem/guide.html": (_OURS / "guide.html").read_bytes(),
            "graphmem/setup.json": json.dumps(
                setup | {"style": _style(), "saved": saved, "scripts": _SCRIPT.findall(index)}
            ).encode(),
        }

    def _page(self, name: str, content: bytes, status: int = 200) -> Page:
        address = urlsplit(self._address)
        sockets = " ".join(f"{scheme}://{address.hostname}:{address.port or 7687}" for scheme in ("ws", "wss"))
        policy = (
            f"default-src 'self'; connect-src 'self' {sockets}; img-src 'self' data:; font-src 'self' data:; "
            "style-src 'self' 'unsafe-inline'; object-src 'none'; frame-ancestors 'none'; form-action 'none'"
        )
        headers = {"Content-Type": mimetypes.guess_type(name)[0] or "text/plain", "Content-Security-Policy": policy}
        is_fixed = re.search(r"[0-9a-f]{20}", name)
        return Page(status, content, headers | {"Cache-Control": "max-age=86400" if is_fixed else "no-store"})


def _style() -> dict[str, dict[str, str]]:
    """style.grass, in the form in which Browser keeps it."""
    rules = re.findall(r"^(\S+) \{\n(.*?)^\}", (_OURS / "style.grass").read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return {selector: dict(re.findall(r"([\w-]+): '?(.*?)'?;", body)) for selector, body in rules}
