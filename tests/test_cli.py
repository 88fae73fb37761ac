import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from graphmem import GraphMem
from graphmem.interfaces.cli import app


def invoke(*arguments, **options):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


@pytest.fixture
def cli(root, namespace):
    def run(*arguments, scoped=True, **options):
        return invoke(*arguments, *["--namespace", namespace, "--user", "ana"] * scoped, **options)

    return run


def test_a_memory_from_add_to_delete(cli):
    old = cli("add", "My locker is 12", "--key", "locker", "--at", "2026-01-10", "--tag", "gym", "--json")
    new = cli("add", "-", "--key", "locker", "--metadata", '{"site": "north"}', "--json", input="My locker is 40")
    assert "replaces: My locker is 12" in cli("search", "which locker?", "--where", '{"site": "north"}')
    assert [hit["memory"]["id"] for hit in cli("search", "locker", "--as-of", "2026-02", "--json")] == [old["id"]]
    assert "My locker is 41" in cli("update", new["id"], "My locker is 41")
    assert "key: locker" in cli("get", new["id"])
    assert len(cli("history", new["id"]).splitlines()) == 3
    assert "--after" in cli("list", "--limit", "1", "--status", "any")
    assert "Current again" in cli("delete", new["id"])
    assert cli("clear", "--dry-run", "--tag", "gym") == "Would delete 1 memory.\n"
    assert cli("clear", "--yes", "--json")["count"] == 1
    assert cli("list").startswith("No memories") and "--user" not in cli("list")
    assert "add --user" in cli("list", scoped=False)


@pytest.mark.parametrize("command", ["mcp", "chat", "serve"])
def test_a_command_with_no_result_does_not_offer_json(command):
    shown = CliRunner().invoke(app, [command, "--help"]).output
    assert "The folder" in shown and "Print JSON" not in shown


def test_stored_text_can_not_drive_the_terminal(cli):
    cli("add", "red \x1b]0;title\x07 [bold]alert")
    assert "red \\x1b]0;title\\x07 [bold]alert" in cli("list")


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["get", "nope"], "Check the id"),
        (["add", "x", "--agent", "bot"], "--shared"),
        (["list", "--since", "soonish"], "soonish"),
        (["list", "--where", "site=north"], "JSON"),
        (["clear", "--user", "ana"], "--yes"),
        (["list", "--user", ""], "empty"),
    ],
)
def test_errors_name_the_remedy(mem, namespace, arguments, remedy):
    mem.add("A note")
    command = [sys.executable, "-m", "graphmem", *arguments, "--namespace", namespace]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert result.returncode != 0 and remedy in result.stderr and "Traceback" not in result.stderr
    assert mem.count() == 1


@pytest.mark.private_server
@pytest.mark.restarts_spare(4)
def test_looking_after_a_store(spare):
    def run(*arguments):
        return invoke(*arguments, "--home", str(spare), "--json")

    with GraphMem(home=spare, worker=False) as mem:
        mem.add("A note")
    assert [run("worker", "--drain", "--retry") for _ in range(2)] == [{"jobs": 1}, {"jobs": 0}]
    assert run("reembed", "--model", "none") == {"passages": 1}
    assert run("status")["embedder"] is None
    assert run("reembed") == {"passages": 1}
    assert (run("stop"), run("status")["running"], run("stop")) == ({"stopped": True}, False, {"stopped": False})
    assert run("start")["memories"] == 1


def test_the_demo_shows_what_it_says(cli, root):
    cli("demo", scoped=False)
    shown = cli("demo", "--json", scoped=False)
    by_meaning, two_hops, corrected = (scene["hits"] for scene in shown["searches"])
    assert "cycle" in by_meaning[0]["memory"]["text"]
    assert ["tallow mill", "oriel vance"] in [[step["name"] for step in hit["why"]["path"]] for hit in two_hops]
    assert "6:30" in corrected[0]["memory"]["text"] and "7:00" in corrected[0]["replaces"][0]["text"]
    assert {link["relation"] for link in shown["relations"]} == {"extends", "defines", "merged_from"}
    assert root.count() == 0


def test_it_tells_its_version(cli):
    assert cli("--version", scoped=False).strip() == version("graphmem")
