"""One system's measurement, in a process of its own so that it can have its own environment."""

import logging
import os
import pickle
import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from benchmarks.datasets import Item
from benchmarks.peers.measure import Result, measure
from benchmarks.peers.system import Setup, System
from benchmarks.peers.workload import Workload

ROOT = Path(__file__).parents[2]
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "GRAPHITI_TELEMETRY_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "false",
    "ORT_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class Trial:
    adapter: str
    setup: Setup
    workload: Workload

    @property
    def result_file(self) -> Path:
        return self.setup.scratch / "result.pickle"


def run(python: Path, trial: Trial) -> Result:
    _call(python, "main", trial, trial.setup)
    return pickle.loads(trial.result_file.read_bytes())


def converse(python: Path, adapter: str, setup: Setup, turns: list[Item]) -> None:
    """Tell a system each turn, with its LLM on."""
    _call(python, "tell", (adapter, setup, turns), setup)


def _call(python: Path, function: str, argument: object, setup: Setup) -> None:
    # Some peers would read a .env file from any folder above, and mem0 would write to the user's home.
    isolation = {"PYTHON_DOTENV_DISABLED": "1", "MEM0_DIR": str(setup.scratch)}
    command = [python, "-c", f"import {__name__} as trial; trial.{function}()"]
    environment = os.environ | NO_TELEMETRY | isolation
    subprocess.run(command, input=pickle.dumps(argument), cwd=ROOT, env=environment, check=True)


def _connect(adapter: str, setup: Setup) -> AbstractContextManager[System]:
    # Some peers' queries draw a warning every time, and printing it would count against them.
    logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)
    return import_module(f"benchmarks.peers.adapters.{adapter}").connect(setup)


def main() -> None:
    trial: Trial = pickle.load(sys.stdin.buffer)
    with _connect(trial.adapter, trial.setup) as system:
        result = measure(system, trial.workload)
    trial.result_file.write_bytes(pickle.dumps(result))


def tell() -> None:
    adapter, setup, turns = pickle.load(sys.stdin.buffer)
    with _connect(adapter, setup) as system:
        for turn in turns:
            system.tell("chat", turn)
        system.settle()
