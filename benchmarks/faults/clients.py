"""A process with one client in it, which makes the calls that it is sent. One that is sent none is a worker."""

import contextlib
import faulthandler
import logging
import multiprocessing
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from benchmarks.faults.history import SPACES, Call, marks_in
from graphmem import GraphMem, InvalidInput, Memory, NotFound, Unavailable

_STALL_SECONDS = 55
_processes = multiprocessing.get_context("forkserver")
# So that a new process spends its short life on calls, not on imports.
_processes.set_forkserver_preload([__name__, "graphmem.client", "neo4j", "openai"])


class Client:
    def __init__(self, settings: dict[str, Any], log: Path) -> None:
        self.was_killed = False
        self._pipe, theirs = _processes.Pipe()
        self.process = _processes.Process(target=_serve, args=(theirs, settings, log), daemon=True)
        self.process.start()
        theirs.close()

    def make(self, call: Call) -> bool:
        """Fills in the call. False if the process has died."""
        call.began = time.monotonic()
        try:
            self._pipe.send(call)
            vars(call).update(self._pipe.recv())
        except (EOFError, OSError):
            return False
        finally:
            call.ended = time.monotonic()
        return True

    def kill(self) -> None:
        self.was_killed = True
        self.process.kill()


def _serve(pipe: Connection, settings: dict[str, Any], log: Path) -> None:
    logging.basicConfig(filename=log, format="%(asctime)s %(process)d %(message)s")
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    logging.getLogger("graphmem").setLevel(logging.INFO)
    with GraphMem(lazy=True, **settings) as root, log.open("a") as stacks, contextlib.suppress(EOFError):
        while not pipe.poll(0.2):  # until its first call
            with contextlib.suppress(Unavailable):
                root.open()
        while call := pipe.recv():
            faulthandler.dump_traceback_later(_STALL_SECONDS, file=stacks)
            answer = _answer(root.scope(**SPACES[call.space]), call)
            faulthandler.cancel_dump_traceback_later()
            pipe.send(answer)


def _answer(mem: GraphMem, call: Call) -> dict[str, Any]:
    try:
        result = _make(mem, call)
    except Exception as error:
        is_refusal = isinstance(error, NotFound) or (isinstance(error, InvalidInput) and "merge" in str(error).lower())
        outcome = "refused" if is_refusal else "unknown" if isinstance(error, Unavailable) else "crashed"
        logging.log(logging.DEBUG if is_refusal else logging.WARNING, "%s failed.", call.kind, exc_info=True)
        return {"outcome": outcome, "error": f"{type(error).__name__}: {error}"}
    records = result if isinstance(result, list) else [result]
    found = {"found_id": result.id, "found_text": result.text} if isinstance(result, Memory) else {}
    return {"outcome": "acknowledged", "seen": marks_in(" ".join(r.model_dump_json() for r in records)), **found}


def _make(mem: GraphMem, call: Call) -> Any:
    match call.kind:
        case "add" if "role" in call.details:
            return mem.add_messages([{"role": "user", "content": call.text}], thread=call.details["thread"])[0]
        case "add":
            return mem.add(call.text, **call.details)
        case "update":
            return mem.update(call.ids[0], call.text)
        case "merge":
            return mem.merge(call.ids)
        case "search" if call.ids:
            return mem.search(call.text, mode="keyword", status="any")
        case "search":
            return mem.search(call.text)
        case "trespass":
            return mem.delete(call.ids[0])
    return getattr(mem, call.kind)(call.ids[0])
