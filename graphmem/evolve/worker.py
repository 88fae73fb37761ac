"""The threads that run jobs, keeping out of the way of the calls that a user is waiting for."""

import contextlib
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from graphmem.backend import Backend
from graphmem.errors import GraphMemError
from graphmem.evolve import forgetting, kinds
from graphmem.evolve.own_backlog import OwnBacklog
from graphmem.model.records import Flushed, Hit
from graphmem.store import jobs, learning

log = logging.getLogger("graphmem")

_POLL_SECONDS = 2.0
_QUIET_SECONDS = 0.05
_LONGEST_DEFERRAL_SECONDS = 5.0
_FLUSH_POLL_SECONDS = 0.1
_RECALLS_EVERY_SECONDS = 10.0
_CLOSING_SECONDS = 3.0
_RECALLED = 0.3  # a hit that scores less only filled a place in the list


@dataclass
class _Lane:
    """One thread's share of the jobs."""

    needs: list[str]
    wake: threading.Event = field(default_factory=threading.Event)
    claim: jobs.Claim | None = None


class Worker:
    """With `runs_jobs` false there is no thread, and it only keeps count of the client's jobs and recalls."""

    def __init__(self, backend: Backend, runs_jobs: bool) -> None:
        self._backend = backend
        self._state = threading.Condition()
        self._lanes = [_Lane(needs) for needs in kinds.lanes(backend)]
        self._backlog = OwnBacklog(backend, [need for lane in self._lanes for need in lane.needs])
        self._queued = 0
        self._calls = 0
        self._last_call = time.monotonic()
        self._flushes = 0
        self._closing_at: float | None = None
        self._recalls: Counter[str] = Counter()
        self._recalls_saved = time.monotonic()
        self._threads = [
            threading.Thread(target=self._run, args=[lane], name="graphmem-worker", daemon=True)
            for lane in (self._lanes if runs_jobs else [])
        ]
        backend.on_jobs = self.count_jobs
        for thread in self._threads:
            thread.start()

    def _wake(self) -> None:
        for lane in self._lanes:
            lane.wake.set()

    def count_jobs(self, spaces: Sequence[str]) -> None:
        with self._state:
            self._queued += len(spaces)
        self._backlog.watch(spaces)
        self._wake()

    def retry(self, spaces: list[str] | None) -> int:
        count = jobs.retry(self._backend.db, spaces, self._backend.client)
        self._wake()
        return count

    def count_recalls(self, hits: Iterable[Hit]) -> None:
        with self._state:
            self._recalls.update(hit.memory.id for hit in hits if hit.score >= _RECALLED)

    @contextlib.contextmanager
    def standing_back(self) -> Iterator[None]:
        with self._state:
            self._calls += 1
        try:
            yield
        finally:
            with self._state:
                self._calls -= 1
                self._last_call = time.monotonic()

    def flush(self, timeout: float) -> Flushed:
        deadline = time.monotonic() + timeout
        self.save_recalls()
        if self._backend.llm:
            self.count_jobs(learning.hasten(self._backend.db, self._backend.client))
        with self._state:
            self._flushes += 1
            self._state.notify_all()
        try:
            while True:
                left = self._backlog.read(deadline)
                if left.is_over or time.monotonic() >= deadline:
                    break
                self._wake()
                with self._state:
                    self._state.wait(min(_FLUSH_POLL_SECONDS, deadline - time.monotonic()))
        finally:
            with self._state:
                self._flushes -= 1
        with self._state:
            done = max(self._queued - left.waiting - left.failed, 0)
            self._queued -= done
        return Flushed(done=done, failed=left.failed, waiting=left.waiting, partial=left.partial)

    def close(self) -> None:
        """Work off this client's own jobs for a few seconds, then hand back whatever is in hand."""
        with self._state:
            self._closing_at = time.monotonic()
            self._state.notify_all()
        self._wake()
        with contextlib.suppress(GraphMemError):
            for thread in self._threads:
                thread.join(max(self._closing_at + _CLOSING_SECONDS - time.monotonic(), 0))
            for claim in filter(None, [lane.claim for lane in self._lanes]):
                jobs.hand_back(self._backend.db, claim)
            self.save_recalls()

    def _run(self, lane: _Lane) -> None:
        while self._closing_at is None:
            lane.wake.wait(_POLL_SECONDS)
            lane.wake.clear()
            self._work_off(lane, own_only=False)
        if self._queued:
            if lane is not self._lanes[0]:
                self._threads[0].join()  # the LLM's jobs wait for links
            self._work_off(lane, own_only=True)

    def _work_off(self, lane: _Lane, *, own_only: bool) -> None:
        patient_until = time.monotonic() + _LONGEST_DEFERRAL_SECONDS
        try:
            while self._wait_for_turn(own_only, patient_until):
                if self._backend.db.is_stopped_by_hand:
                    return
                lane.claim = kinds.claim_next(self._backend, lane.needs, own_only=own_only)
                if lane.claim is None:
                    break
                kinds.carry_out(self._backend, lane.claim)
                lane.claim = None
                self._wake()
                with self._state:
                    self._state.notify_all()
            if time.monotonic() - self._recalls_saved > _RECALLS_EVERY_SECONDS:
                self.save_recalls()
        except Exception:
            lane.claim = None
            log.info("The worker was interrupted, and will try again.", exc_info=True)

    def _wait_for_turn(self, closing: bool, patient_until: float) -> bool:
        """Wait for a pause between calls, but not for ever. False if it must stop."""
        with self._state:
            while self._closing_at is None and not self._flushes:
                now = time.monotonic()
                is_quiet = not self._calls and now - self._last_call > _QUIET_SECONDS
                # One long call, such as a bulk load, is waited out.
                if is_quiet or (now > patient_until and self._last_call > now - _QUIET_SECONDS):
                    break
                self._state.wait(_QUIET_SECONDS)
            return self._closing_at is None or (closing and time.monotonic() - self._closing_at < _CLOSING_SECONDS)

    def save_recalls(self) -> None:
        with self._state:
            recalls, self._recalls, self._recalls_saved = self._recalls, Counter(), time.monotonic()
        if recalls:
            self._backend.db.write(lambda tx: forgetting.record_recalls(tx, recalls, datetime.now(UTC)))
