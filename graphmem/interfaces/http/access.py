"""Who is calling, and for which scope."""

from typing import Annotated, Any, NamedTuple

from fastapi import HTTPException, Query, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from graphmem.client import GraphMem
from graphmem.interfaces import tokens
from graphmem.interfaces.browser.server import LOOPBACK_NAMES
from graphmem.model.values import storable

LARGEST_BODY_BYTES = 64_000_000
_GUARDED = ("/v1/", "/metrics")


def refusal(status: int, error: str, message: str) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}.get(status)
    return JSONResponse({"error": error, "message": storable(message)}, status, headers)


class Gate:
    """Turns a request away before its body is read. No cookie is ever set, so no other page has a login to ride on."""

    def __init__(self, app: ASGIApp, secret: str, host: str) -> None:
        self._app, self._secret, self._on_loopback = app, secret, host in LOOPBACK_NAMES

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._refusal(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        name = (host if host.endswith("]") else host.rsplit(":", 1)[0]).strip("[]")
        if self._on_loopback and name not in LOOPBACK_NAMES:
            return refusal(403, "Forbidden", "This service answers only as localhost. See --host.")
        if headers.get("origin", f"://{host}").partition("://")[2] != host:
            return refusal(403, "Forbidden", "Pages of another origin may not call this service.")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LARGEST_BODY_BYTES:
            return refusal(413, "InvalidInput", f"Send a Content-Length, of {LARGEST_BODY_BYTES:,} bytes at most.")
        if scope["path"].startswith(_GUARDED):
            scheme, _, token = headers.get("authorization", "").partition(" ")
            grant = tokens.grant_of(self._secret, token)
            if scheme.lower() != "bearer" or not (
                tokens.is_owners(self._secret, token) or (grant and grant.service == "api")
            ):
                return refusal(401, "Unauthorized", "Send Authorization: Bearer TOKEN. `graphmem token` prints one.")
            scope["state"]["bound"] = grant and grant.scope
        return None


class Caller(NamedTuple):
    bound: dict[str, Any] | None  # the scope of its token, unless that is the owner's
    asked: dict[str, Any]

    def require_owner(self) -> None:
        if self.bound is not None:
            raise HTTPException(403, "This reaches across spaces, and needs the owner's token.")

    def handle(self, root: GraphMem) -> GraphMem:
        """A user's token may add an agent. Nothing else can be added to a bound token's scope, or changed."""
        if self.bound is not None:
            allowed = {"namespace": root.space.namespace} | self.bound
            allowed |= {"agent": self.asked.get("agent")} if "user" in allowed and "agent" not in allowed else {}
            if beyond := [part for part, name in self.asked.items() if name != allowed.get(part)]:
                raise HTTPException(403, f"This token is not good for that {beyond[0]}.")
        return root.scope(**(self.bound or {}) | self.asked)


async def caller(
    request: Request,
    user: Annotated[str | None, Query(description="Whose memories.")] = None,
    agent: Annotated[str | None, Query(description="With which agent.")] = None,
    group: Annotated[str | None, Query(description="Write to this group.")] = None,
    groups: Annotated[list[str] | None, Query(description="Also read these groups.")] = None,
    namespace: str | None = None,
    shared: Annotated[bool, Query(description="Change what all of an agent's users read.")] = False,
) -> Caller:
    asked = {
        "user": user,
        "agent": agent,
        "group": group,
        "groups": groups,
        "namespace": namespace,
        "shared": shared or None,
    }
    # A misspelt `user` would otherwise mean the default space.
    if unknown := request.query_params.keys() - {
        *asked,
        *(each.name for each in request.scope["route"].dependant.query_params),
    }:
        raise HTTPException(400, f"There is no query parameter {min(unknown)!r}. The scope is: {', '.join(asked)}.")
    return Caller(request.state.bound, {part: name for part, name in asked.items() if name is not None})
