"""Time what MCP, HTTP and the OpenAI wrapper add to a search, on one conversation. Use an idle machine."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import httpx
from mcp import Client, StdioServerParameters
from openai import OpenAI

from benchmarks import loading
from benchmarks.timing import seconds, spread
from graphmem import GraphMem, wrap
from graphmem.interfaces.tokens import owners_token
from tests.chatting import chat_partner
from tests.support import free_port, serving

LIMIT = 8
GRAPHMEM = [sys.executable, "-m", "graphmem"]


async def side_by_side(mem: GraphMem, flags: list[str], port: int, queries: Sequence[str]) -> None:
    """They take turns with each query, so that all meet the same machine."""
    stdio = StdioServerParameters(command=GRAPHMEM[0], args=[*GRAPHMEM[1:], "mcp", *flags], env=dict(os.environ))
    headers = {"Authorization": f"Bearer {owners_token(mem.settings)}"}
    times: dict[str, list[float]] = {"SDK": [], "MCP over stdio": [], "HTTP": []}
    with httpx.Client(base_url=f"http://localhost:{port}", headers=headers, params={"user": mem.space.user}) as http:
        async with Client(stdio) as client:
            await client.list_tools()
            for query in (*queries[:50], *queries):
                asked = {"query": query, "limit": LIMIT}
                times["SDK"] += seconds([partial(mem.search, **asked)])
                start = time.perf_counter()
                assert not (await client.call_tool("search-memory", asked)).is_error
                times["MCP over stdio"].append(time.perf_counter() - start)
                times["HTTP"] += seconds([lambda asked=asked: http.post("/v1/search", json=asked).raise_for_status()])
    for name, own in times.items():
        print(f"Search, {name}: {spread(own[50:])}")


def wrapper(mem: GraphMem, queries: Sequence[str]) -> None:
    """Until the request leaves, in one growing chat, so that every search follows a write."""
    sent: list[float] = []
    with chat_partner() as partner:
        plain = OpenAI(base_url=partner.url, api_key="none")
        plain._client.event_hooks["request"].append(lambda _: sent.append(time.perf_counter()))
        for name, client in (("plain", plain), ("wrapped", wrap(plain, mem, thread="timed"))):
            history, times = [], []
            for query in queries:
                history = [*history[-10:], {"role": "user", "content": query}]
                start = time.perf_counter()
                answer = client.chat.completions.create(model="any", messages=history).choices[0].message
                times.append(sent[-1] - start)
                history.append({"role": "assistant", "content": answer.content})
                time.sleep(0.2)  # a person's pause, in which the jobs run
            print(f"Before a request is sent, {name}: {spread(times[5:])}")
    mem.thread("timed").delete()


def start_up() -> None:
    """With an empty home and cache. A closed port stands for the repository, so that nothing is fetched."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "timer", "version": "1"}}
    with tempfile.TemporaryDirectory() as folder:
        empty = {
            "GRAPHMEM_HOME": folder,
            "GRAPHMEM_CACHE": folder,
            "GRAPHMEM_MAVEN_MIRROR": f"http://127.0.0.1:{free_port()}",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        start = time.perf_counter()
        with subprocess.Popen([*GRAPHMEM, "mcp"], env=os.environ | empty, **pipes) as server:
            for id, (method, params) in enumerate([("initialize", hello), ("tools/list", {})]):
                print(
                    json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                assert "result" in json.loads(server.stdout.readline())
            print(f"From the MCP server's launch to its list of tools: {time.perf_counter() - start:.2f} s")
            server.kill()


def main() -> None:
    arguments = loading.parser(__doc__).parse_args()
    home: Path = arguments.home
    start_up()
    with GraphMem(home=home) as root:
        loaded = loading.load(root, arguments.data, "locomo")[0]
        mem, port = root.scope(user=loaded.user), free_port()
        queries = [question.text for question in loaded.corpus.questions]
        with serving([*GRAPHMEM, "serve", "--home", str(home), "--port", str(port)], port):
            asyncio.run(side_by_side(mem, ["--home", str(home), "--user", loaded.user], port, queries))
        wrapper(mem, queries[:65])


if __name__ == "__main__":
    main()
