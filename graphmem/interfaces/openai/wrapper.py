"""`wrap`: a copy of an OpenAI client whose chat completions and responses remember. docs/agents.md is its manual."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, TypeVar

from openai import AsyncOpenAI, AsyncStream, OpenAI, Stream
from pydantic import BaseModel, Field

from graphmem.async_client import AsyncGraphMem, synchronous
from graphmem.client import GraphMem
from graphmem.errors import InvalidInput, ReadOnly
from graphmem.interfaces.openai.dialects import CHAT, RESPONSES, Dialect
from graphmem.interfaces.openai.turns import Turn, Wrapping
from graphmem.model.values import Input, Name, checked

Client = TypeVar("Client", OpenAI, AsyncOpenAI)


class _Options(Input):
    thread: Name | None
    max_tokens: int = Field(ge=1, strict=True)
    timeout: float = Field(gt=0, le=3600)


def wrap(
    client: Client,
    mem: GraphMem | AsyncGraphMem,
    *,
    thread: str | None = None,
    max_tokens: int = 800,
    timeout: float = 5,
    on_error: Callable[[Exception], object] | None = None,
) -> Client:
    """The copy recalls before each call, and stores the turn after. `client` itself stays as it is."""
    if not isinstance(client, OpenAI | AsyncOpenAI):
        raise InvalidInput(f"Expected an OpenAI or an AsyncOpenAI client, not {type(client).__name__}.")
    options = checked(_Options, {"thread": thread, "max_tokens": max_tokens, "timeout": timeout})
    if not (mem := synchronous(mem)).writable:
        raise ReadOnly("Every user of this agent would read these chats. Name the user.")
    # By the class, so that wrapping a wrapped client does not store each turn twice.
    copy: Client = _wrapped(type(client).copy(client), Wrapping(mem, on_error=on_error, **dict(options)))
    return copy


def _wrapped(client: Any, wrapping: Wrapping) -> Any:
    remembering = _remembering_async if isinstance(client, AsyncOpenAI) else _remembering
    for resource, dialect in ((client.chat.completions, CHAT), (client.responses, RESPONSES)):
        for method in ("create", "parse"):  # `stream` and `with_raw_response` go through these
            setattr(resource, method, remembering(getattr(resource, method), wrapping, dialect))
    client.copy = client.with_options = lambda **options: _wrapped(type(client).copy(client, **options), wrapping)
    return client


def _remembering(call: Callable[..., Any], wrapping: Wrapping, dialect: Dialect) -> Callable[..., Any]:
    @functools.wraps(call)
    def remember(**arguments: Any) -> Any:
        turn = Turn(wrapping, dialect, arguments)
        result = call(**turn.arguments())
        _follow(turn, result)
        return result

    return remember


def _remembering_async(call: Callable[..., Any], wrapping: Wrapping, dialect: Dialect) -> Callable[..., Any]:
    @functools.wraps(call)
    async def remember(**arguments: Any) -> Any:
        turn = Turn(wrapping, dialect, arguments)
        result = await call(**await asyncio.to_thread(turn.arguments))
        await asyncio.to_thread(_follow, turn, result)
        return result

    return remember


def _follow(turn: Turn, result: Any) -> None:
    # A raw response keeps what it has parsed, so its caller gets the very stream that is tapped here.
    answer = result.parse() if type(result).__name__ == "LegacyAPIResponse" else result
    if isinstance(answer, Stream | AsyncStream):
        answer.__class__ = _Tapped if isinstance(answer, Stream) else _AsyncTapped
        answer.tap(turn)  # type: ignore[union-attr]
    elif isinstance(answer, BaseModel):
        turn.answered(answer)
    else:
        turn.store_streamed()  # its caller reads the bytes, so there is only the request to keep


class _Tapped(Stream[Any]):
    """Stores what has come when it ends, fails, is closed or is left."""

    def tap(self, turn: Turn) -> None:
        self._turn, close = turn, self.response.close

        def closing() -> None:
            close()
            turn.store_streamed()

        self.response.close = closing  # type: ignore[method-assign]

    def __next__(self) -> Any:
        try:
            chunk = super().__next__()
        except BaseException:
            self._turn.store_streamed()
            raise
        self._turn.take(chunk)
        return chunk

    def __iter__(self) -> Iterator[Any]:
        try:
            while (chunk := next(self, None)) is not None:
                yield chunk
        finally:
            self._turn.store_streamed()


class _AsyncTapped(AsyncStream[Any]):
    def tap(self, turn: Turn) -> None:
        self._turn, close = turn, self.response.aclose

        async def closing() -> None:
            await close()
            await self._store()

        self.response.aclose = closing  # type: ignore[method-assign]

    async def _store(self) -> None:
        await asyncio.to_thread(self._turn.store_streamed)

    async def __anext__(self) -> Any:
        try:
            chunk = await super().__anext__()
        except BaseException:
            await self._store()
            raise
        self._turn.take(chunk)
        return chunk

    async def __aiter__(self) -> AsyncIterator[Any]:
        try:
            while (chunk := await anext(self, None)) is not None:
                yield chunk
        finally:
            await self._store()
