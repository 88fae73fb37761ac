"""The kinds of job, and how one claim is carried out."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.errors import GraphMemError
from graphmem.evolve import document_summary, forgetting, summary
from graphmem.evolve.asking import PutOff
from graphmem.evolve.collections.describing import describe_job
from graphmem.evolve.collections.filing import file_job
from graphmem.evolve.enrichment.job import enrich_job
from graphmem.evolve.enrichment.queue import MOST_MEMORIES
from graphmem.evolve.indexing import embed_job, embedder_need
from graphmem.evolve.learning import personality, reflection, running, verdicts
from graphmem.evolve.link import link_job
from graphmem.evolve.media import originals, perceive
from graphmem.providers.llm import ModelFailed
from graphmem.store import jobs, lineage
from graphmem.store.jobs import Claim
from graphmem.store.media import DISCARD
from graphmem.store.spaces import Change

log = logging.getLogger("graphmem")

_ATTEMPTS_AT_A_LASTING_FAULT = 2


class Kind(NamedTuple):
    lease_seconds: float
    # Does the slow part with no lock held, and returns the part that writes.
    plan: Callable[[Backend, Claim], Callable[[Change], None]]
    most: int = 50  # jobs are taken together up to this many memories
    splits: bool = True  # after a failure, each of its memories goes on alone


KINDS = {
    "link": Kind(15, lambda backend, claim: link_job(backend, claim.space, claim.memories)),
    "embed": Kind(120, lambda backend, claim: embed_job(backend, claim.memories)),
    "enrich": Kind(30, lambda backend, claim: enrich_job(backend, claim.memories), MOST_MEMORIES),
    document_summary.KIND: Kind(30, document_summary.plan, most=1),
    "file": Kind(30, lambda backend, claim: file_job(backend, claim.space, claim.memories), most=500),
    "describe_collection": Kind(30, lambda backend, claim: describe_job(backend, claim.space, claim.memories), most=1),
    "refresh": Kind(15, lambda _, claim: lambda change: lineage.refresh_status(change, claim.memories)),
    "summarise": Kind(30, partial(summary.job, with_llm=True), most=1),
    "extract_summary": Kind(30, partial(summary.job, with_llm=False)),
    DISCARD: Kind(15, originals.discard_job),
    "see": Kind(60, perceive.job(perceive.see), most=8),
    "listen": Kind(60, perceive.job(perceive.listen), most=1),
    "describe": Kind(60, perceive.job(perceive.describe), most=1),
    "forget": Kind(120, lambda _, __: forgetting.sweep),
    "rule": Kind(30, running.rule_job, most=1, splits=False),
    "personality": Kind(30, personality.personality_job, most=1, splits=False),
    "reflect": Kind(30, reflection.reflect_job),
    "redraw": Kind(30, reflection.redraw_job, most=1, splits=False),
    "verdict": Kind(30, verdicts.verdict_job),
}


def lanes(backend: Backend) -> list[list[str]]:
    """The needs that this client can meet. The LLM has a lane of its own, so that a slow one holds up nothing else."""
    quick = ["", *([embedder_need(backend.embedder)] if backend.embedder else [])]
    return [quick, *([[backend.llm.name]] if backend.llm else []), *perceive.lanes(backend.settings)]


def claim_next(backend: Backend, lane: list[str], *, own_only: bool) -> Claim | None:
    leases = {name: kind.lease_seconds for name, kind in KINDS.items()}
    most = {name: kind.most for name, kind in KINDS.items()}
    return jobs.claim(backend.db, leases, lane, backend.client if own_only else None, most)


def drain(backend: Backend) -> int:
    """Run jobs until none is due. Returns how many were taken."""
    taken = 0
    while claim := next(filter(None, (claim_next(backend, lane, own_only=False) for lane in lanes(backend))), None):
        carry_out(backend, claim)
        taken += len(claim.ids)
    return taken


def carry_out(backend: Backend, claim: Claim) -> None:
    splits, earlier = KINDS[claim.kind].splits, jobs.in_hand.set(claim)
    try:
        with _lease_renewed(backend, claim):
            apply = KINDS[claim.kind].plan(backend, claim)

        def finish(change: Change) -> None:
            jobs.complete(change, claim)
            change.client = claim.client
            apply(change)

        backend.change(claim.space, finish, repeatable=True)
    except jobs.LeaseLost:
        pass
    except PutOff as delay:
        jobs.hand_back(backend.db, claim, delay.seconds, delay.cause)
    except ModelFailed as error:
        attempts = _ATTEMPTS_AT_A_LASTING_FAULT if error.lasting else jobs.ATTEMPTS
        jobs.fail(backend.db, claim, str(error), attempts=attempts, wait=error.wait, split=splits and not error.busy)
    except Exception as error:
        log.info("A %s job failed.", claim.kind, exc_info=True)
        cause = str(error) if isinstance(error, GraphMemError) else f"{type(error).__name__}: {error}"
        jobs.fail(backend.db, claim, cause[:1000], split=splits)
    finally:
        jobs.in_hand.reset(earlier)


@contextlib.contextmanager
def _lease_renewed(backend: Backend, claim: Claim) -> Iterator[None]:
    """So that a lease can be short enough for another worker to follow a dead one soon, however slow the model."""
    seconds, done = KINDS[claim.kind].lease_seconds, threading.Event()

    def renew() -> None:
        while not done.wait(seconds / 3):
            with contextlib.suppress(GraphMemError):
                jobs.renew(backend.db, claim, seconds)

    threading.Thread(target=renew, name="graphmem-lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
