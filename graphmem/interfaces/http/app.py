"""The service: the API under /v1, health, metrics, the console and Neo4j Browser. docs/service.md is its manual."""

from collections.abc import Callable
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import pydantic_core
from fastapi import APIRouter, Body, Depends, FastAPI, Header, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from graphmem import errors
from graphmem.client import GraphMem
from graphmem.interfaces import tokens
from graphmem.interfaces.browser.site import Page, Site
from graphmem.interfaces.http.access import Caller, Gate, caller, refusal
from graphmem.interfaces.http.metrics import Metrics
from graphmem.interfaces.http.operations import Operation, operations
from graphmem.model.records import Memory

Calling = Annotated[Caller, Depends(caller)]

_CONSOLE = Path(__file__).with_name("console")
_STATUSES = {
    errors.InvalidInput: 400,
    errors.ReadOnly: 403,
    errors.NotFound: 404,
    errors.Unavailable: 503,
    errors.GraphMemError: 409,
}
_OWN_FILES_ONLY = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Problem(BaseModel):
    error: str
    message: str


def create_app(mem: GraphMem, *, host: str = "127.0.0.1", bolt: str | None = None) -> FastAPI:
    """`mem` has no scope of its own: each request names one, or its token does."""
    description = "Each operation is the SDK's method of that name, with its arguments as the body."
    app = FastAPI(title="graphmem", version=version("graphmem"), description=description, docs_url=None, redoc_url=None)
    api = APIRouter(
        dependencies=[Depends(HTTPBearer())], responses={"4XX": {"model": Problem}, 503: {"model": Problem}}
    )
    for operation in operations(mem):
        _offer(api, mem, operation)
    _offer_media(api, mem)
    _offer_upkeep(app, api, mem, metrics := Metrics(mem))
    _offer_pages(app, api, Site(mem, bolt))
    app.include_router(api)
    for error in (errors.GraphMemError, HTTPException, RequestValidationError, UnicodeEncodeError):
        app.add_exception_handler(error, _refused)
    app.add_middleware(Gate, secret=tokens.owners_token(mem.settings), host=host)
    app.add_middleware(metrics.timing)
    return app


def _json(result: object) -> Response:
    return Response(pydantic_core.to_json(result), media_type="application/json", headers={"Cache-Control": "no-store"})


def _offer(api: APIRouter, mem: GraphMem, operation: Operation) -> None:
    def run(calling: Calling, body: BaseModel | None = None) -> Response:
        if operation.is_for_the_owner:
            calling.require_owner()
        return _json(operation.run(calling.handle(mem), body or operation.body()))

    def run_with_body(calling: Calling, body: BaseModel) -> Response:
        return run(calling, body)

    needs_body = any(field.is_required() for field in operation.body.model_fields.values())
    endpoint: Callable[..., Response] = run_with_body if needs_body else run
    endpoint.__annotations__["body"] = operation.body if needs_body else operation.body | None
    api.post(
        f"/v1/{operation.path}",
        operation_id=operation.path.replace("/", "_"),
        summary=operation.path.replace("/", "."),
        description=operation.description + " For the owner's token only." * operation.is_for_the_owner,
        tags=[operation.part or "memories"],
        response_model=operation.result,
    )(endpoint)


def _offer_media(api: APIRouter, mem: GraphMem) -> None:
    @api.post("/v1/media/add", tags=["media"], response_model=Memory)
    def add_media(
        calling: Calling, file: Annotated[bytes, Body(media_type="application/octet-stream")], text: str | None = None
    ) -> Response:
        """Keep the picture, sound or video that is the body. `text` is its caption."""
        return _json(calling.handle(mem).media.add(file, text))

    @api.get("/v1/media/get", tags=["media"], response_class=FileResponse)
    def get_media(calling: Calling, id: str) -> Response:
        """A memory's original."""
        media = calling.handle(mem).media.get(id)
        if not media.path.is_file():
            raise errors.NotFound("Its file is not in this service's media folder.")
        return FileResponse(media.path, media_type=media.mime, headers=_OWN_FILES_ONLY | {"Cache-Control": "no-store"})


def _offer_upkeep(app: FastAPI, api: APIRouter, mem: GraphMem, metrics: Metrics) -> None:
    @app.get("/health", tags=["service"], responses={503: {"model": Problem}})
    def health() -> dict[str, str]:
        """Whether the database answers. It needs no token, and tells nothing else."""
        try:
            mem.admin.cypher("RETURN 1")
        except errors.GraphMemError:
            raise errors.Unavailable("The database is not answering.") from None
        return {"status": "ok"}

    @api.get("/metrics", tags=["service"], response_class=Response)
    def read_metrics(calling: Calling) -> Response:
        """For Prometheus, with the owner's token."""
        calling.require_owner()
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    @api.post("/v1/token", tags=["service"])
    def token(calling: Calling) -> dict[str, Any]:
        """The scope that this token is `bound` to, which is null for the owner's."""
        return {"bound": calling.bound}


def _offer_pages(app: FastAPI, api: APIRouter, site: Site) -> None:
    console = {file.name: file for file in _CONSOLE.iterdir()}

    def sent(page: Page) -> Response:
        return Response(page.content, page.status, page.headers)

    @api.post("/v1/admin/browser", tags=["admin"])
    def browser_ticket(calling: Calling) -> dict[str, str]:
        """A ticket that logs one tab in at /browser/#ticket=... For the owner's token only."""
        calling.require_owner()
        return {"ticket": site.ticket()}

    @app.post("/browser/graphmem/login", include_in_schema=False)
    def browser_login(authorization: Annotated[str, Header()] = "") -> Response:
        return sent(site.login(authorization))

    @app.get("/browser/{path:path}", include_in_schema=False)
    def browser_file(path: str) -> Response:
        return sent(site.get(path))

    @app.get("/", include_in_schema=False)
    @app.get("/console/{name}", include_in_schema=False)
    def console_file(name: str = "index.html") -> Response:
        if name not in console:
            raise HTTPException(404)
        return FileResponse(console[name], headers=_OWN_FILES_ONLY)


async def _refused(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problems = (f"{'.'.join(map(str, each['loc'][1:3])) or 'body'}: {each['msg']}" for each in error.errors()[:3])
        return refusal(400, "InvalidInput", "; ".join(problems))
    if isinstance(error, UnicodeEncodeError):
        return refusal(400, "InvalidInput", "A name holds half of a surrogate pair, as when an emoji is cut in two.")
    if isinstance(error, HTTPException):
        response = refusal(error.status_code, HTTPStatus(error.status_code).phrase.replace(" ", ""), error.detail)
        response.headers.update(error.headers or {})
        return response
    status = next(status for sort, status in _STATUSES.items() if isinstance(error, sort))
    return refusal(status, type(error).__name__, str(error))
