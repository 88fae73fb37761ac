"""Time the public operations through each interface, on a small and a large store. Use an idle machine."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import httpx
from mcp import Client, StdioServerParameters
from pydantic_core import to_jsonable_python

from benchmarks import loading, operations, scale, synthetic
from benchmarks.timing import table
from graphmem import AsyncGraphMem, GraphMem
from graphmem.interfaces.tokens import owners_token
from graphmem.local import server
from tests.support import free_port, serving

GRAPHMEM = [sys.executable, "-m", "graphmem"]
USER = "user 0"
_as_json = partial(to_jsonable_python, fallback=str)


class Sweep:
    """The times of one interface on one store."""

    def __init__(self, home: Path, rounds: int, texts: Iterator[str], questions: Iterator[str]) -> None:
        self.home, self.rounds, self.texts, self.questions = home, rounds, texts, questions
        self.flags = ["--home", str(home), "--user", USER]
        self.times: dict[str, list[float]] = defaultdict(list)

    def timed(self, label: str, call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = call()
        self.times[label].append(time.perf_counter() - start)
        return result

    def medians(self) -> dict[str, str]:
        """The first of several calls is left out, since Neo4j plans a query then."""
        return {label: f"{1000 * median(times[1:] or times):,.0f}" for label, times in self.times.items()}

    def _rounds(self, send: Callable[[str, dict[str, Any]], Any], as_json: Callable[[Any], Any]) -> None:
        def call(label: str, /, **given: Any) -> Any:
            return as_json(self.timed(label, partial(send, label.partition(":")[0], given)))

        for _ in range(self.rounds):
            operations.round_of(call, self.texts, self.questions)

    def sdk(self) -> None:
        with GraphMem(home=self.home, user=USER) as mem:
            self._rounds(partial(operations.invoke, mem), _as_json)

    def async_sdk(self) -> None:
        with asyncio.Runner() as runner:
            mem = AsyncGraphMem(home=self.home, user=USER)
            self._rounds(lambda *asked: runner.run(operations.invoke(mem, *asked)), _as_json)
            runner.run(mem.close())

    def http(self) -> None:
        port, token = free_port(), owners_token(GraphMem(home=self.home).settings)
        given = {"headers": {"Authorization": f"Bearer {token}"}, "params": {"user": USER}, "timeout": 600}
        with (
            serving([*GRAPHMEM, "serve", "--home", str(self.home), "--port", str(port)], port),
            httpx.Client(base_url=f"http://localhost:{port}/v1", **given) as client,
        ):
            self._rounds(lambda path, body: client.post(path, json=body).raise_for_status(), httpx.Response.json)

    def mcp(self) -> None:
        async def rounds() -> None:
            program, *arguments = [*GRAPHMEM, "mcp", *self.flags]
            stdio = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
            async with Client(stdio) as client:

                async def call(label: str, tool: str, **given: Any) -> Any:
                    start = time.perf_counter()
                    result = await client.call_tool(f"{tool}-memory", given)
                    self.times[label].append(time.perf_counter() - start)
                    assert not result.is_error, result
                    return result.structured_content

                for _ in range(self.rounds):
                    made.append((await call("add", "create", title="Timed", body=next(self.texts)))["id"])
                    for label in ("search: after a write", "search"):
                        await call(label, "search", query=next(self.questions))
                    await call("get", "get", id=made[-1])
                    await call("update", "update", id=made[-1], body=next(self.texts))
                    await call("archive", "delete", id=made[-1])

        made: list[str] = []
        asyncio.run(rounds())
        with GraphMem(home=self.home, user=USER) as mem:
            for id in made:
                mem.delete(id)

    def cli(self) -> None:
        def call(label: str, *words: str, flags: list[str] = self.flags) -> Any:
            command = [*GRAPHMEM, *(words or [label]), *flags, "--json"]
            return self.timed(label, partial(subprocess.run, command, check=True, capture_output=True)).stdout

        id = json.loads(call("add", "add", next(self.texts)))["id"]
        call("search", "search", next(self.questions))
        call("update", "update", id, next(self.texts))
        for name in ("get", "history", "archive", "restore", "delete"):
            call(name, name, id)
        call("list")
        call("collections/tree", "collections")
        call("admin/stats", "status", flags=self.flags[:2])

    def whole_store(self) -> None:
        """What reads or rewrites everything, once."""
        with GraphMem(home=self.home, user=USER) as mem, tempfile.TemporaryDirectory() as folder:
            self.timed("collections/organize", mem.collections.organize)
            self.timed("iter", lambda: sum(1 for _ in mem.iter()))
            self.timed("export", partial(mem.export, Path(folder) / "all.jsonl"))
            self.timed("forgetting/run", partial(mem.forgetting.run, unused_days=30, dry_run=True))

    def cold(self) -> None:
        server.stop(GraphMem(home=self.home).settings)
        command = [*GRAPHMEM, "search", next(self.questions), *self.flags]
        self.timed("search: server stopped", partial(subprocess.run, command, check=True, capture_output=True))


def main() -> None:
    interfaces = ["whole_store", "sdk", "async_sdk", "http", "mcp", "cli", "cold"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the public files")
    parser.add_argument("--work", type=Path, default=loading.WORK / "scale", help="the stores of benchmarks.scale")
    parser.add_argument("--sizes", nargs="+", type=int, default=[scale.SMALL_USER, 100_000])
    parser.add_argument("--interfaces", nargs="+", choices=interfaces, default=interfaces)
    parser.add_argument("--rounds", type=int, default=6)
    arguments = parser.parse_args()
    stock, questions = synthetic.public(arguments.data, arguments.work)
    texts, asked = map(stock.text, stock.pairs(100_000, seed=10**6 + 2)), cycle(questions[::-1])
    for store in (scale.Store(1, size) for size in arguments.sizes):
        scale.fill(store, arguments.work, stock)
        columns, home = {}, store.home(arguments.work)
        with scale.opened(home) as holder:
            holder.open()  # so that the supervisor starts no worker
            for name in arguments.interfaces:
                sweep = Sweep(home, arguments.rounds, texts, asked)
                getattr(sweep, name)()
                columns[name] = sweep.medians()
        print(f"{store} memories, in ms\n\n{table(columns)}\n", flush=True)


if __name__ == "__main__":
    main()
