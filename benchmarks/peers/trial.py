"""One system's measurement, in a process of its own so that it can have its own environment."""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from benchmarks.datasets import Item
from benchmarks.peers.system import Setup, System

T = TypeVar("T")
ROOT = Path(__file__).parents[2]
RESULT_FILE = "result.pickle"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GRAPHITI_TELEMETRY_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "false",
    "ORT_DISABLE_TELEMETRY": "1",
}


def run(python: Path, adapter: str, setup: Setup, task: Callable[..., T], *arguments: object) -> T:
    """Return `task(system, *arguments)`. The adapter's environment must be able to import the task."""
    # Some peers would read a .env file from any folder above, and mem0 would write to the user's home.
    isolation = {"PYTHON_DOTENV_DISABLED": "1", "MEM0_DIR": str(setup.scratch)}
    command = [python, "-c", f"import {__name__} as trial; trial.main()"]
    environment = os.environ | NO_TELEMETRY | isolation
    subprocess.run(
        command, input=pickle.dumps((adapter, setup, task, arguments)), cwd=ROOT, env=environment, check=True
    )
    return pickle.loads((setup.scratch / RESULT_FILE).read_bytes())


def converse(python: Path, adapter: str, setup: Setup, turns: list[Item]) -> None:
    """Tell a system each turn, with its LLM on."""
    run(python, adapter, setup, _tell, turns)


def _tell(system: System, turns: list[Item]) -> None:
    for turn in turns:
        system.tell("chat", turn)
    system.settle()


def main() -> None:
    adapter, setup, task, arguments = pickle.load(sys.stdin.buffer)
    # Some peers' queries draw a warning every time, and printing it would count against them.
    logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)
    with import_module(f"benchmarks.peers.adapters.{adapter}").connect(setup) as system:
        result = task(system, *arguments)
    (setup.scratch / RESULT_FILE).write_bytes(pickle.dumps(result))
