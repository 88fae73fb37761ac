"""The kinds of job, and how one claim is carried out."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.errors import GraphMemError
from graphmem.evolve import forgetting
from graphmem.evolve.indexing import embed_job
from graphmem.evolve.link import link_job
from graphmem.store import jobs, lineage
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change

log = logging.getLogger("graphmem")

MOST_MEMORIES = 50
_FIRST_PAUSE_SECONDS = 1.0


class Kind(NamedTuple):
    lease_seconds: float
    # Does the slow part with no lock held, and returns the part that writes.
    plan: Callable[[Backend, Claim], Callable[[Change], None]]


KINDS = {
    "link": Kind(15, lambda backend, claim: link_job(backend, claim.space, claim.memories)),
    "embed": Kind(120, lambda backend, claim: embed_job(backend, claim.memories)),
    "refresh": Kind(15, lambda _, claim: lambda change: lineage.refresh_status(change, claim.memories)),
    "forget": Kind(120, lambda _, __: forgetting.sweep),
}


def claim_next(backend: Backend, *, own_only: bool) -> Claim | None:
    leases = {name: kind.lease_seconds for name, kind in KINDS.items()}
    return jobs.claim(backend.db, leases, backend.embedder, backend.client if own_only else None, MOST_MEMORIES)


def drain(backend: Backend) -> int:
    """Run jobs until none is due. Returns how many were taken."""
    taken = 0
    while claim := claim_next(backend, own_only=False):
        carry_out(backend, claim)
        taken += len(claim.ids)
    return taken


def carry_out(backend: Backend, claim: Claim) -> None:
    try:
        apply = KINDS[claim.kind].plan(backend, claim)

        def finish(change: Change) -> None:
            jobs.complete(change, claim)
            change.client = claim.client
            apply(change)

        backend.change(claim.space, finish, repeatable=True)
    except jobs.LeaseLost:
        pass
    except Exception as error:
        log.info("A %s job failed.", claim.kind, exc_info=True)
        cause = str(error) if isinstance(error, GraphMemError) else f"{type(error).__name__}: {error}"
        jobs.fail(backend.db, claim, cause[:1000], _FIRST_PAUSE_SECONDS)
