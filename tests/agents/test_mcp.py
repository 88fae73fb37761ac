import json
import os
import subprocess
import sys
import threading

import httpx
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client
from typer.testing import CliRunner

from graphmem import GraphMem, Tools
from graphmem.interfaces import mcp
from graphmem.interfaces.cli import app
from tests.support import free_port, python, serving, texts

NAMES = "create-memory search-memory get-memory update-memory delete-memory list-guides read-guide".split()


async def drive(client, word):
    async def call(name, /, **arguments):
        result = await client.call_tool(name, arguments)
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.is_error == ("error" in result.structured_content)
        return result.structured_content

    tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
    assert list(tools) == NAMES
    assert tools["search-memory"].read_only_hint and tools["delete-memory"].destructive_hint
    assert (
        "Never save a secret"
        in (await call("read-guide", name=(await call("list-guides"))["guides"][0]["name"]))["text"]
    )
    kept, gone = [(await call("create-memory", title=word, body=body))["id"] for body in ("To keep", "A mistake")]
    await call("update-memory", id=kept, body=f"Saved over {word}")
    await call("delete-memory", id=gone)
    assert (await call("get-memory", id=kept))["body"] == f"Saved over {word}"
    assert "query" in (await call("search-memory"))["error"]
    return {result["text"] for result in (await call("search-memory", query="saved"))["results"]}


async def test_two_servers_and_a_script_share_a_store_over_both_transports(mem, namespace, monkeypatch):
    scope, port = ["--namespace", namespace, "--user", "ana"], free_port()
    command, url = [sys.executable, "-m", "graphmem", "mcp", *scope], f"http://127.0.0.1:{port}/mcp"
    mem.add("Saved by a script")

    def token(*arguments):
        return {"Authorization": f"Bearer {CliRunner().invoke(app, ['token', *arguments]).stdout.strip()}"}

    with serving([*command, "--http", "--port", str(port)], port):
        stdio = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
        async with Client(stdio, mode="legacy") as first, create_mcp_http_client(token("--mcp", *scope)) as http:
            assert await drive(first, "stdio") == {"Saved by a script", "Saved over stdio"}
            async with Client(streamable_http_client(url, http_client=http)) as second:
                assert len(await drive(second, "http")) == 3
        refused = [{}, token(*scope), token("--mcp", "--user", "bo"), token("--mcp", "--days", "0", *scope)]
        assert [httpx.post(url, headers=headers, json={}).status_code for headers in refused] == [401] * 4
        assert httpx.post(url, headers=token() | {"Origin": "http://other.example"}, json={}).status_code == 403
    assert {"Saved over stdio", "Saved over http"} < set(texts(mem.list()))


def test_it_answers_with_no_store_and_prints_only_the_protocol(tmp_path):
    script = """
import os, sys
from graphmem import GraphMem, __main__
from graphmem.errors import Unavailable
def noisy(mem):
    print("a library speaks", flush=True)
    os.write(1, b"and so does C")
    raise Unavailable("No network.")
GraphMem.open = noisy
sys.argv[1:] = ["mcp", "--single", "--home", sys.argv[1]]
__main__.main()
"""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    saving = {"name": "memory", "arguments": {"action": "create-memory", "title": "A", "body": "B"}}
    server, answers = python(script, tmp_path, stdin=subprocess.PIPE), []
    for id, (method, params) in enumerate([("initialize", hello), ("tools/list", {}), ("tools/call", saving)]):
        print(
            json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}), file=server.stdin, flush=True
        )
        answers.append(json.loads(server.stdout.readline())["result"])
        if not id:
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin, flush=True)
    assert server.communicate(timeout=30)[0] == ""
    assert [tool["name"] for tool in answers[1]["tools"]] == ["memory"]
    assert answers[2]["isError"] and answers[2]["structuredContent"] == {"error": "No network.", "retry": True}


async def test_a_call_during_set_up_fails_as_worth_a_retry_and_stores_nothing(mem, monkeypatch):
    ready = threading.Event()
    monkeypatch.setattr(GraphMem, "open", lambda _: ready.wait())
    monkeypatch.setattr(mcp, "SET_UP_PATIENCE_SECONDS", 0.2)
    async with Client(mcp.server_for(mem, Tools(mem))) as client:
        assert not (await client.call_tool("list-guides", {})).is_error
        assert (await client.call_tool("create-memory", {"title": "A", "body": "Early"})).structured_content["retry"]
        ready.set()
        monkeypatch.setattr(mcp, "SET_UP_PATIENCE_SECONDS", 60)
        assert not (await client.call_tool("create-memory", {"title": "A", "body": "Later"})).is_error
    assert texts(mem.list()) == ["Later"]
