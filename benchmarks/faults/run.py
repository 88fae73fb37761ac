"""One run: clients that call without end, and rounds of kills among them."""

import contextlib
import math
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.faults import checks, ending
from benchmarks.faults.clients import Client
from benchmarks.faults.history import Call
from benchmarks.faults.model import TIMEOUT_SECONDS, UnrulyModel
from benchmarks.faults.workload import Workload
from graphmem import GraphMem
from graphmem.local import processes
from graphmem.local.home import Home
from graphmem.settings import load_settings
from tests.scripted import scripted_model

_ROLES = {"database": processes.is_jvm, "supervisor": processes.is_supervisor}
_MAIN_CALLS = {"add", "update", "merge", "delete", "search"}
_LONGEST_SILENCE_SECONDS = 300
_LONGEST_PAUSE_SECONDS = 0.1  # between a client's calls, which lets its own worker in


@dataclass(frozen=True)
class Plan:
    seed: int
    minutes: float | None  # None for one round, however long it takes
    clients: int = 8
    workers: int = 2
    pace: int = 40  # acknowledged calls between two kills, on average
    rekills: float = 0.4  # the chance that the database is killed again as it recovers


@dataclass
class Result:
    calls: list[Call]
    kills: list[tuple[str, float]]  # what, and when
    model: UnrulyModel
    ending: checks.Ending
    seconds: float

    @property
    def violations(self) -> list[checks.Violation]:
        return checks.violations(self.calls, self.model.prompts, self.ending)

    def count(self, outcome: str) -> Counter[str]:
        return Counter(call.kind for call in self.calls if call.outcome == outcome)


def run(home: Path, plan: Plan) -> Result:
    """The store at `home` must be empty. Its server is left running."""
    if load_settings(home=home).neo4j_uri:
        raise ValueError("A fault run needs the private server. Unset neo4j_uri.")
    with scripted_model(UnrulyModel(plan.seed)) as model:
        settings = {"home": home, "llm_model": "unruly", "llm_base_url": model.url, "llm_timeout": TIMEOUT_SECONDS}
        with GraphMem(**settings, worker=False) as root:
            if root.admin.spaces():
                raise ValueError(f"The store at {home} is not empty.")
            began, storm = time.monotonic(), _Storm(root.settings.home, plan, settings)
            storm.rage()
            seconds, model.behaves = time.monotonic() - began, True
            root.admin.stats()  # brings the server back, if need be
            ending.settle(root)
            return Result(storm.workload.calls, storm.kills, model, ending.read(root), seconds)


class _TimeIsUp(Exception):
    pass


class _Storm:
    def __init__(self, home: Path, plan: Plan, settings: dict[str, Any]) -> None:
        self.workload = Workload()
        self.kills: list[tuple[str, float]] = []
        self._home, self._plan, self._settings = Home(home), plan, settings
        self._chance = random.Random(plan.seed)
        self._until = math.inf if plan.minutes is None else time.monotonic() + 60 * plan.minutes
        self._over = threading.Event()
        self._clients = [self._spawn() for _ in range(plan.clients)]
        self._workers = [self._spawn() for _ in range(plan.workers)]

    def rage(self) -> None:
        with ThreadPoolExecutor(self._plan.clients) as pool:
            driving = [pool.submit(self._drive, place) for place in range(self._plan.clients)]
            try:
                with contextlib.suppress(_TimeIsUp):
                    self._rounds()
            finally:
                self._over.set()
                while not all(each.done() for each in driving):
                    for client in self._clients:
                        client.kill()
                    time.sleep(0.05)
                for each in (*self._clients, *self._workers):
                    each.kill()
                    each.process.join()
            for each in driving:
                each.result()

    def _spawn(self) -> Client:
        return Client(self._settings, self._home.root / "faults.log")

    def _drive(self, place: int) -> None:
        chance = random.Random(f"{self._plan.seed} {place}")
        while not self._over.wait(chance.uniform(0, _LONGEST_PAUSE_SECONDS)):
            client, call = self._clients[place], self.workload.next(chance)
            if client.make(call):
                self.workload.learn(call)
            elif not self._over.is_set():
                if not client.was_killed:
                    call.outcome, call.error = "crashed", "the process died by itself"
                self._clients[place] = self._spawn()

    def _rounds(self) -> None:
        self._round()
        while self._plan.minutes is not None:
            self._round()
        self._await_calls(self._plan.pace)
        while _MAIN_CALLS - {call.kind for call in self.workload.calls if call.acknowledged}:
            self._await_calls(1)

    def _round(self) -> None:
        victims = ["client"] * (self._plan.clients // 2) + ["worker"] * self._plan.workers + list(_ROLES)
        for victim in self._chance.sample(victims, len(victims)):
            self._await_calls(self._chance.randint(1, 2 * self._plan.pace))
            self._kill(victim)
            if victim == "database":  # then a client, which may be the one that is starting it again
                for victim in ["client", *["database"] * (self._chance.random() < self._plan.rekills)]:
                    time.sleep(self._chance.uniform(0, 3 if victim == "client" else 12))
                    self._kill(victim)

    def _await_calls(self, count: int) -> None:
        goal = self.workload.acknowledged + count
        while self.workload.acknowledged < goal:
            if time.monotonic() > self._until:
                raise _TimeIsUp
            if time.monotonic() > self.workload.last_heard + _LONGEST_SILENCE_SECONDS:
                raise TimeoutError(f"The store has stopped answering. See {self._home.root / 'faults.log'}.")
            time.sleep(0.01)

    def _kill(self, victim: str) -> None:
        now = time.monotonic()
        if victim == "client":
            self._chance.choice(self._clients).kill()
        elif victim == "worker":
            place = self._chance.randrange(len(self._workers))
            self._workers[place].kill()
            self._workers[place] = self._spawn()
        elif found := processes.find_all(_ROLES[victim], self._home):
            processes.kill(found)
        else:
            return
        self.kills.append((victim, now))
        print(f"Killed a {victim} after {self.workload.acknowledged} calls.", file=sys.stderr)
