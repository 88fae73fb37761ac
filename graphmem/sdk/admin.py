"""`mem.admin`: the only calls that reach across spaces."""

from functools import partial
from typing import Any

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.evolve import kinds
from graphmem.evolve.reembed import Progress, reembed
from graphmem.ingest import scrubbing
from graphmem.ingest.delete import delete_all
from graphmem.model.filters import Listing
from graphmem.model.llm import LlmLimits
from graphmem.model.records import Deleted, Job, Memory, Stats
from graphmem.model.reports import Disagreement, Merge, Report
from graphmem.model.scope import Scope, Space
from graphmem.model.scrubbing import Scrubbed
from graphmem.model.values import NOT_GIVEN, Input, NotGiven, QueryText, checked, flag
from graphmem.runtime import Runtime
from graphmem.sdk.backup import Backups
from graphmem.store import erasure, jobs, learning, memories, metering, reports, reviews, spaces, statistics, threads
from graphmem.store.database import Connection


class _Query(Input):
    query: QueryText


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
        """Set any of calls_per_minute, tokens_per_minute, calls_per_day and tokens_per_day. None lifts one."""
        new = checked(LlmLimits, dict(self.llm_limits()) | limits)
        metering.set_limits(self._runtime.db, new)
        return new

    def unreviewed(self, *, limit: int = 100) -> list[Memory]:
        """The Q&A that wait for a review in all spaces of this namespace, the oldest first."""
        limit = checked(Listing, {"limit": limit}).limit
        return learning.unreviewed(self._runtime.running.backend.db, self._namespace, None, limit)

    def conflicts(self, *, limit: int = 100) -> list[Disagreement]:
        """The open contradictions in all spaces of this namespace."""
        limit = checked(Listing, {"limit": limit}).limit
        return reviews.conflicts(self._runtime.running.backend.db, self._namespace, None, limit)

    def merges(self, *, limit: int = 100) -> list[Merge]:
        """The merges in all spaces of this namespace."""
        limit = checked(Listing, {"limit": limit}).limit
        return reviews.merges(self._runtime.running.backend.db, self._namespace, None, limit)

    def cypher(self, query: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """Read any part of the store. The server refuses a write. `pandas.DataFrame` takes the rows as they are."""
        query = checked(_Query, {"query": query}).query
        return reports.rows(self._runtime.running.backend.db, query, parameters)

    def reports(self) -> list[Report]:
        """The ready-made queries, each with its question and parameters."""
        return list(reports.available().values())

    def report(self, name: str, /, **parameters: Any) -> list[dict[str, Any]]:
        """Run one of them, over the whole store unless a `user` or `namespace` is given."""
        self._runtime.running.worker.save_recalls()
        return reports.run(self._runtime.db, checked(_Query, {"query": name}).query, parameters)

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
                scrubbing.discard_all_media(backend, space)
                backend.change(space, erasure.remove_empty_space, repeatable=True)
        return deleted

    def scrub(self, *, progress: Progress | None = None) -> Scrubbed:
        """Rewrite the private server's files, so that nothing that was deleted is left in them. Other calls wait."""
        if self._runtime.settings.neo4j_uri:
            raise InvalidInput(
                "neo4j_uri names your own server, whose files graphmem can't reach. Export the store, restore it "
                "into a new database, and remove the old one with its transaction logs."
            )
        return scrubbing.scrub(self._runtime.running.backend, progress)

    def reembed(self, *, progress: Progress | None = None) -> int:
        """Embed the whole store with this client's embedder. Returns the number of passages."""
        runtime = self._runtime
        runtime.restart()
        return reembed(Backend(runtime.settings, runtime.db, None), runtime.new_encoder(), progress)
