"""A client for an OpenAI-compatible endpoint that takes nothing meant for OpenAI to anyone else."""

import os
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from openai import OpenAI

OPENAI = "https://api.openai.com/v1"


def connect(base_url: str, api_key: str | None, timeout: float) -> "OpenAI":
    """It never retries: jobs do, on one budget of attempts."""
    from openai import OpenAI, omit

    address = urlsplit(base_url)
    if (address.scheme, address.hostname) == ("https", "api.openai.com"):
        key, headers = api_key or os.environ.get("OPENAI_API_KEY"), {}
    else:
        key, headers = api_key, {"OpenAI-Organization": omit, "OpenAI-Project": omit}
    return OpenAI(
        base_url=base_url,
        api_key=key or "none",
        timeout=timeout,
        max_retries=0,
        default_headers=headers,  # type: ignore[arg-type]
    )
