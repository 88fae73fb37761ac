import contextlib
import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphmem import InvalidInput, NotFound, Unavailable
from graphmem.ingest.documents import fetching
from graphmem.model import limits
from tests.support import holders_of


def page(body, *headers, status=200):
    return [
        f"HTTP/1.0 {status} X\r\n{''.join(f'{header}{chr(13)}{chr(10)}' for header in headers)}\r\n".encode() + body
    ]


@pytest.fixture(scope="module")
def site():
    """Its URL, and by path the chunks of each answer. None stands for a pause."""
    pages, over = {}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(ConnectionError):
                for chunk in pages.get(self.path, page(b"", status=404)):
                    self.wfile.write(chunk) if chunk else over.wait(0.05)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}", pages
        over.set()
        httpd.shutdown()


def test_a_url_is_added_checked_and_refreshed(mem, site):
    url, pages = site
    pages["/old"] = [*page(b"", "Location: /menu", status=301), *[None, b"an endless body"] * 2000]
    pages["/menu"] = page("<title>Menu</title><p>Crème".encode("latin-1"), "Content-Type: text/html; charset=latin-1")
    document = mem.documents.add(f"{url}/old#top")
    assert (document.title, document.text, document.uri) == ("Menu", "Crème", f"{url}/old")
    pages["/menu"] = page(gzip.compress(b"Soup"), "Content-Type: text/plain", "Content-Encoding: gzip")
    assert mem.documents.check()[0].state == "changed"
    assert mem.documents.add(f"{url}/old").id == document.id
    pages["/menu"] = page(b"", status=503)
    assert mem.documents.refresh()[0].state == "failed"
    del pages["/menu"]
    assert mem.documents.refresh()[0].state == "missing" and mem.get(document).text == "Soup"


def test_a_password_in_the_url_is_not_stored(mem, site, cypher):
    url, pages = site
    pages["/a.txt"] = page(b"Hello.")
    mem.documents.add(url := url.replace("//", "//ana:Zq7quibble9@") + "/a.txt")
    assert "credential" in mem.documents.refresh(url)[0].reason
    assert holders_of(cypher, "Zq7quibble9") == []


@pytest.mark.parametrize(
    ("answer", "error", "says"),
    [
        (page(b"", "Location: /x", status=302), InvalidInput, "more than 5 times"),
        (page(b"", "Location: file:///no-such-file", status=302), InvalidInput, "no valid http"),
        (page(b"", "Content-Length: 9999999999"), InvalidInput, "larger than"),
        (page(b"x" * 200_000), InvalidInput, "larger than"),
        (page(gzip.compress(b"x" * 200_000), "Content-Encoding: gzip"), InvalidInput, "larger than"),
        (page(b"cut", "Content-Length: 9"), Unavailable, "could not be fetched"),
        ([*page(b""), *[None, b"x"] * 100], Unavailable, "longer than"),
        ([b"HTTP/1.0 200 OK\r\nSlow: ", *[None, b"x"] * 100], Unavailable, "longer than"),
        (page(b"", status=403), InvalidInput, "HTTP 403"),
        (page(b"", status=410), NotFound, "HTTP 410"),
    ],
)
def test_fetching_keeps_to_its_limits(mem, site, monkeypatch, answer, error, says):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100_000)
    if says == "longer than":
        monkeypatch.setattr(limits, "FETCH_SECONDS", 0.2)
    site[1]["/x"] = answer
    with pytest.raises(error, match=says):
        mem.documents.add(f"{site[0]}/x")


def test_a_public_page_may_not_redirect_inwards(site, monkeypatch):
    url, pages = site
    pages["/public"], pages["/inner"] = page(b"", "Location: /inner", status=302), page(b"Private.")
    is_private = fetching._is_private
    monkeypatch.setattr(fetching, "_is_private", lambda asked: "public" not in asked and is_private(asked))
    with pytest.raises(InvalidInput, match="to a private one"):
        fetching.fetch(f"{url}/public")
