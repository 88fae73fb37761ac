"""Download one URL, within limits on size, time and redirects."""

import ipaddress
import socket
import threading
import time
from concurrent.futures import Future
from email.message import Message
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

import requests
import urllib3

from graphmem.errors import InvalidInput, NotFound, Unreachable
from graphmem.ingest.documents.raw import Raw, require_small
from graphmem.model import limits

_CHUNK_BYTES = 65_536


def fetch(url: str) -> Raw:
    """In a thread, since the library times each wait and a server may keep sending a byte at a time."""
    deadline = time.monotonic() + limits.FETCH_SECONDS
    result: Future[Raw] = Future()

    def download() -> None:
        try:
            result.set_result(_download(url, deadline))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=download, name="graphmem-fetch", daemon=True).start()
    # The library's messages quote the URL, which may hold a credential.
    try:
        return result.result(limits.FETCH_SECONDS)
    except (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError):
        raise Unreachable(f"It took longer than the limit of {limits.FETCH_SECONDS} s to fetch.") from None
    except requests.TooManyRedirects:
        raise InvalidInput(f"It redirects more than {limits.REDIRECTS} times.") from None
    except InvalidInput:
        raise
    except ValueError as error:
        raise InvalidInput(f"It is, or redirects to, no valid http or https URL ({type(error).__name__}).") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise Unreachable(f"It could not be fetched ({type(error).__name__}).") from None


def _download(url: str, deadline: float) -> Raw:
    with requests.Session() as client:
        client.max_redirects = limits.REDIRECTS
        client.headers["User-Agent"] = "graphmem"
        hooks = {"response": partial(_vet_redirect, url)}
        with client.get(url, stream=True, timeout=limits.FETCH_SECONDS, hooks=hooks) as response:
            _require_success(response.status_code)
            kind = Message()
            kind["Content-Type"] = response.headers.get("Content-Type", "application/octet-stream")
            final = urlsplit(response.url)
            name = PurePosixPath(unquote(final.path)).name or f"{final.hostname}."
            return Raw(_body(response, deadline), name, kind.get_content_type(), kind.get_content_charset())


def _vet_redirect(asked: str, response: requests.Response, **_: object) -> None:
    if response.is_redirect:
        response.close()  # or the library would read its body, however long
        target = urljoin(response.url, response.headers["Location"])
        if _is_private(target) and not _is_private(asked):
            raise InvalidInput("It redirects from a public address to a private one.")


def _is_private(url: str) -> bool:
    try:
        addresses = socket.getaddrinfo(urlsplit(url).hostname, None)
    except OSError:
        return False  # only a proxy can know it
    return not all(ipaddress.ip_address(address[4][0]).is_global for address in addresses)


def _require_success(status: int) -> None:
    if status in (404, 410):
        raise NotFound(f"The server has no such page (HTTP {status}).")
    if status != 200:
        raise (Unreachable if status >= 500 or status == 429 else InvalidInput)(f"The server answered HTTP {status}.")


def _body(response: requests.Response, deadline: float) -> bytes:
    require_small(response.raw.length_remaining or 0)
    body = bytearray()
    while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
        body += chunk
        require_small(len(body))
        if time.monotonic() > deadline:
            raise TimeoutError
    return bytes(body)
