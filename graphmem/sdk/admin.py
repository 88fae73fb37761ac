"""`mem.admin`: the only calls that reach across spaces."""

from functools import partial

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.evolve import kinds
from graphmem.evolve.reembed import Progress, reembed
from graphmem.ingest.delete import delete_all
from graphmem.model.filters import Listing
from graphmem.model.llm import LlmLimits
from graphmem.model.records import Deleted, Job, Memory, Stats
from graphmem.model.scope import Scope, Space
from graphmem.model.values import NOT_GIVEN, NotGiven, checked, flag
from graphmem.runtime import Runtime
from graphmem.sdk.backup import Backups
from graphmem.store import erasure, jobs, learning, memories, metering, spaces, statistics, threads
from graphmem.store.database import Connection


class Admin(Backups):
    def __init__(self, runtime: Runtime, scope: Scope) -> None:
        self._runtime = runtime
        self._namespace = scope.namespace

    @property
    def connection(self) -> Connection:
        """What another Neo4j driver needs."""
        return self._runtime.db.connection

    def spaces(self) -> list[Space]:
        """Every space of every namespace."""
        return sorted(spaces.everywhere(self._runtime.running.backend.db), key=str)

    def stats(self) -> Stats:
        return statistics.read(self._runtime.running.backend.db)

    def jobs(self, *, limit: int = 100) -> list[Job]:
        """Unfinished jobs of all spaces, the failed ones first."""
        return jobs.listed(self._runtime.running.backend.db, None, checked(Listing, {"limit": limit}).limit)

    def retry(self) -> int:
        """Give every failed job a new budget of attempts. Returns how many."""
        return self._runtime.running.worker.retry(None)

    def work(self) -> int:
        """Run, in this thread, every job that is due and that this client can do. Returns how many."""
        return kinds.drain(self._runtime.running.backend)

    def llm_limits(self) -> LlmLimits:
        return metering.limits(self._runtime.running.backend.db)

    def limit_llm(self, /, **limits: int | None) -> LlmLimits:
        """Set any of requests_per_minute, tokens_per_minute, calls_per_day and tokens_per_day. None lifts one."""
        new = checked(LlmLimits, dict(self.llm_limits()) | limits)
        metering.set_limits(self._runtime.db, new)
        return new

    def unreviewed(self, *, limit: int = 100) -> list[Memory]:
        """The Q&A that wait for a review in all spaces of this namespace, the oldest first."""
        limit = checked(Listing, {"limit": limit}).limit
        return learning.unreviewed(self._runtime.running.backend.db, self._namespace, None, limit)

    def erase(
        self,
        *,
        user: str | NotGiven = NOT_GIVEN,
        agent: str | NotGiven = NOT_GIVEN,
        group: str | NotGiven = NOT_GIVEN,
        dry_run: bool = False,
    ) -> Deleted:
        """Delete all of one user, agent or group in this namespace, with what they wrote in groups."""
        named = {
            part: name for part, name in (("user", user), ("agent", agent), ("group", group)) if name is not NOT_GIVEN
        }
        if len(named) != 1:
            raise InvalidInput("Name exactly one of user, agent and group.")
        Scope().narrowed(named)
        ((part, name),) = named.items()
        with self._runtime.call() as backend:
            nearby = [space for space in spaces.everywhere(backend.db) if space.namespace == self._namespace]
            theirs = [space for space in nearby if getattr(space, part) == name]
            ids = {space: memories.written_by(backend.db, space, name, part) for space in nearby if space.group}
            ids |= {space: memories.all_ids(backend.db, space) for space in theirs}
            deleted = delete_all(backend, ids, flag("dry_run", dry_run))
            for space in [] if dry_run else (space for space in nearby if space.group):
                backend.change(space, partial(threads.drop_written_by, writer=f"{part} {name}"), repeatable=True)
            for space in [] if dry_run else theirs:
                backend.change(space, erasure.remove_empty_space, repeatable=True)
        return deleted

    def reembed(self, *, progress: Progress | None = None) -> int:
        """Embed the whole store with this client's embedder. Returns the number of passages."""
        runtime = self._runtime
        runtime.restart()
        return reembed(Backend(runtime.settings, runtime.db, None), runtime.new_encoder(), progress)
