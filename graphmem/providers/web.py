"""Web search through SearXNG's JSON API."""

from collections.abc import Mapping
from typing import Any

from graphmem.errors import Unavailable

_TIMEOUT_SECONDS = 15


def searxng(base_url: str, query: str) -> list[Mapping[str, Any]]:
    import requests

    try:
        asked = {"q": query, "format": "json"}
        answer = requests.get(f"{base_url.rstrip('/')}/search", params=asked, timeout=_TIMEOUT_SECONDS)
        if answer.status_code == requests.codes.forbidden:
            raise Unavailable("SearXNG refused the request. Add json to search.formats in its settings.yml.")
        answer.raise_for_status()
        return list(answer.json()["results"])
    except (requests.RequestException, LookupError, TypeError) as error:
        raise Unavailable(f"The web search failed: {type(error).__name__}. Check searxng_url.") from None
