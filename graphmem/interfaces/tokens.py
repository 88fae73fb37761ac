"""Bearer tokens. The owner's opens everything; others are signed by it, and bound to a scope and a service."""

import hashlib
import hmac
import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any, Literal

from filelock import FileLock
from pydantic import BaseModel

from graphmem.local.files import read_or_empty, write_atomically
from graphmem.settings import Settings, revealed

_PREFIX = "gm_"


class Grant(BaseModel):
    service: Literal["api", "mcp"]
    scope: dict[str, Any]
    expires: int | None = None  # in Unix time


def owners_token(settings: Settings) -> str:
    """The `token` setting, or else one that is made once and kept in the home."""
    if token := revealed(settings.token):
        return token
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = settings.home / "token"
    with FileLock(settings.home / "token.lock"):
        if not read_or_empty(path).strip():
            write_atomically(path, secrets.token_urlsafe(32).encode(), durable=True)
        return read_or_empty(path).strip()


def issue(secret: str, grant: Grant) -> str:
    claims = urlsafe_b64encode(grant.model_dump_json(exclude_none=True).encode()).decode().rstrip("=")
    return f"{_PREFIX}{claims}.{_signature(secret, claims)}"


def is_owners(secret: str, token: str) -> bool:
    return hmac.compare_digest(secret.encode(), token.encode())


def grant_of(secret: str, token: str) -> Grant | None:
    """None if it is forged or has expired."""
    claims, _, signature = token.removeprefix(_PREFIX).partition(".")
    if not hmac.compare_digest(_signature(secret, claims).encode(), signature.encode()):
        return None
    grant = Grant.model_validate_json(urlsafe_b64decode(f"{claims}=="))
    return grant if grant.expires is None or time.time() < grant.expires else None


def _signature(secret: str, claims: str) -> str:
    return hmac.new(secret.encode(), claims.encode(), hashlib.sha256).hexdigest()[:40]
