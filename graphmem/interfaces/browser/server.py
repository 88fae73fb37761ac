"""A small server for the site, on loopback."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from graphmem.interfaces.browser.site import Page, Site

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_NOT_FOUND = Page(404, b"", {})


def server_for(site: Site, port: int) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            before, found, path = urlsplit(self.path).path.partition("/browser/")
            self._send(site.get(path) if found and not before else _NOT_FOUND)

        def do_POST(self) -> None:
            is_login = self.path == "/browser/graphmem/login"
            self._send(site.login(self.headers.get("Authorization", "")) if is_login else _NOT_FOUND)

        def _send(self, page: Page) -> None:
            # Under any other name, a web page has pointed its own domain at this machine.
            page = page if self.headers.get("Host", "").rpartition(":")[0] in LOOPBACK_NAMES else _NOT_FOUND
            self.send_response(page.status)
            for name, text in {**page.headers, "Content-Length": str(len(page.content))}.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(page.content)

        def log_message(self, *_: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
