"""`graphmem chat`."""

import contextlib
import json
import secrets
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from graphmem.errors import GraphMemError, InvalidInput, NeedsLLM
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.agents import Erase, Freedom, Single
from graphmem.interfaces.cli.options import Common, without_json
from graphmem.language import budget
from graphmem.language.messages import call_text, called, calls_of
from graphmem.model.records import Memory
from graphmem.sdk.threads import Thread

if TYPE_CHECKING:
    from graphmem.interfaces.tools.toolbox import Tools

_SYSTEM = "You are a helpful assistant with long-term memory of this user. Use what you recall where it helps."
_MOST_ROUNDS = 6  # of tool calls, for one answer
_LONGEST_ANSWER = 2000
_LEAST_PROMPT = 300
_SHOWN_ON_RESUMING = 6


@without_json
def chat(
    common: Common,
    thread: Annotated[str | None, Option(help="Resume this thread, or begin it.")] = None,
    resume: Annotated[bool, Option("--resume", help="Resume the latest thread.")] = False,
    window: Annotated[int, Option(help="The tokens that the model can take, its answer included.")] = 8000,
    system: Annotated[str, Option(help="The system prompt.", show_default=False)] = _SYSTEM,
    with_tools: Annotated[bool, Option("--tools/--no-tools", help="Whether the model gets the memory tools.")] = True,
    freedom: Freedom = "standard",
    single: Single = False,
    erase: Erase = False,
) -> None:
    """Talk with the LLM, which recalls this scope's memories. End with Ctrl+D or /exit."""
    from graphmem.interfaces.tools.toolbox import Tools

    if not common.settings.llm_model:
        raise NeedsLLM("chat needs an LLM. Set GRAPHMEM_LLM_MODEL, and GRAPHMEM_LLM_BASE_URL unless it is OpenAI's.")
    if thread and resume:
        raise InvalidInput("Give --thread or --resume, not both.")
    with common.open() as mem:
        tools = Tools(mem, freedom=freedom, single=single, erase=erase) if with_tools else None  # type: ignore[arg-type]
        latest = mem.threads(limit=1) if resume else []
        new = f"chat-{datetime.now().astimezone():%Y-%m-%d}-{secrets.token_hex(3)}"
        talk = _Talk(mem.thread(latest[0] if latest else thread or new), tools, system, window)
        _aside(f"Thread {talk.thread.id}, in {mem.space}. `--thread {talk.thread.id}` resumes it.")
        for message in talk.thread.recent(_SHOWN_ON_RESUMING):
            _aside(f"{message.role}: {message.text}")
        for line in _lines():
            talk.thread.append(line)
            try:
                talk.answer()
            except KeyboardInterrupt:
                _aside("Stopped.")
            except GraphMemError as error:
                if not sys.stdin.isatty():
                    raise
                output.warn([str(error)])


class _Talk:
    def __init__(self, thread: Thread, tools: "Tools | None", system: str, window: int) -> None:
        self.thread, self._tools, self._system = thread, tools, system
        self._schemas = tools.schemas() if tools else []
        self._answer_tokens = min(window // 5, _LONGEST_ANSWER)
        self._room = window - self._answer_tokens - budget.estimate(json.dumps(self._schemas))
        if self._room < _LEAST_PROMPT:
            raise InvalidInput("That leaves no room for the conversation. Raise --window, or pass --no-tools.")

    def answer(self) -> None:
        for round in range(_MOST_ROUNDS + 1):
            prompt = self.thread.prompt(system=self._system, max_tokens=self._room)
            output.warn(prompt.warnings)
            for hit in prompt.hits if round == 0 else []:
                _aside(f"recalled {hit.memory.at:%Y-%m-%d}: {hit.passage}")
            offered = self._schemas if round < _MOST_ROUNDS else []
            message = self.thread.reply(prompt, tools=offered, max_tokens=self._answer_tokens, on_text=_say)
            typer.echo()
            if not (results := self._results(message)):
                return
            self.thread.append(results)

    def _results(self, message: Memory) -> list[dict[str, object]]:
        results: list[dict[str, object]] = []
        for call in calls_of(message) if self._tools else []:
            _aside(call_text(call))
            result = json.dumps(self._tools and self._tools.call(*called(call)), ensure_ascii=False)
            results.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return results


def _lines() -> Iterator[str]:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (it gives `input` line editing)
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        while (line := input("> " if sys.stdin.isatty() else "").strip()) != "/exit":
            if line:
                yield line


def _say(text: str) -> None:
    typer.echo(output.inert(text), nl=False)


def _aside(text: str) -> None:
    typer.echo(output.dim(output.brief(text)), err=True)
