"""The database and the models, and the guarantee that the database and the embedder belong together."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from graphmem.errors import IncompatibleStore, NeedsLLM, Unavailable
from graphmem.local import disk
from graphmem.local.home import Home
from graphmem.model.scope import Space
from graphmem.model.vectors import Encoded
from graphmem.providers.encoder import Encoder
from graphmem.providers.llm import LLM
from graphmem.settings import Settings, revealed
from graphmem.side_threads import SideThreads
from graphmem.store import jobs, schema
from graphmem.store.database import Connection, Database, Row
from graphmem.store.spaces import Bet, BetLost, Change, new_id

T = TypeVar("T")

SAME_MODEL = 0.98
_REMEMBERED_SPACES = 2000
# In passages. A plan that was made for a nearly empty store may read all of it.
_REPLANNED_AT = (1000, 30_000)


def locate(settings: Settings) -> Connection:
    """The user's server, or else the private one, started if need be."""
    if settings.neo4j_uri:
        password = revealed(settings.neo4j_password)
        return Connection(settings.neo4j_uri, settings.neo4j_username, password, settings.neo4j_database)
    from graphmem.local.server import ensure_running

    server = ensure_running(settings)
    return Connection(server.uri, server.username, server.password, "neo4j")


class _PrivateServer:
    def __init__(self, settings: Settings) -> None:
        self._home = Home(settings.home)

    @property
    def is_stopped_by_hand(self) -> bool:
        return self._home.stop_mark.exists()

    def require_room(self) -> None:
        disk.require_room(self._home)

    def kill_if_broken(self) -> None:
        from graphmem.local import control

        control.kill_if_broken(self._home)


def database(settings: Settings) -> Database:
    return Database(partial(locate, settings), None if settings.neo4j_uri else _PrivateServer(settings))


class Backend:
    def __init__(self, settings: Settings, db: Database, encoder: Encoder | None) -> None:
        self.settings = settings
        self.db = db
        self.encoder = encoder
        self.llm = LLM(settings) if settings.llm_model else None
        self.client = new_id()
        self.aside = SideThreads(thread_name_prefix="graphmem-aside")  # lets embedding and I/O overlap
        self._left: dict[str, Row | None] = {}  # each space as this client last left it
        self.writes = 0  # how many changes this client has committed
        self.on_jobs: Callable[[Sequence[str]], None] = lambda _: None  # given the space of each
        self.follow_shares: Callable[[Change], None] = lambda _: None
        self.info = schema.set_up(db)
        if encoder:
            self._match(encoder)

    @property
    def embedder(self) -> str | None:
        return self.encoder.name if self.encoder else None

    def close(self) -> None:
        self.aside.shutdown()
        if self.encoder:
            self.encoder.close()
        if self.llm:
            self.llm.close()

    def require_llm(self, purpose: str) -> LLM:
        if self.llm is None:
            raise NeedsLLM(f"{purpose} needs an LLM. Set llm_model, and llm_base_url unless it is OpenAI's.")
        return self.llm

    def change(self, space: Space, work: Callable[[Change], T], *, repeatable: bool = False, bet: bool = False) -> T:
        """With `bet`, repeatable work is first tried in one round trip."""
        left = self._left.pop(space.key, None) if bet else None
        if left:
            with contextlib.suppress(BetLost):
                return self._committed(*self._carry_out(Bet(self.db, space, self.client, left), work))
        # A bet may have been committed unseen, and then lost against itself.
        outcome = self.db.write(
            lambda tx: self._carry_out(Change(tx, space, self.client), work), repeatable=repeatable, is_retry=bool(left)
        )
        return self._committed(*outcome)

    def _carry_out(self, change: Change, work: Callable[[Change], T]) -> tuple[Change, T]:
        self.require_same_embedder(change.embedder, change.generation)
        jobs.require_space(change)
        result = work(change)
        self.follow_shares(change)
        for each in change.everywhere:
            each.finish()
        return change, result

    def _committed(self, change: Change, result: T) -> T:
        if len(self._left) > _REMEMBERED_SPACES:
            self._left.clear()
        left = self._left[change.space.key] = change.left
        self.writes += 1
        if queued := [e.space.key for e in change.everywhere for job in e.jobs if job["job"]["client"] == self.client]:
            self.on_jobs(queued)
        if left and any(0 <= left["all_passages"] - size < change.growth for size in _REPLANNED_AT):
            self.db.drop_plans()
        return result

    def encode(self, texts: list[str]) -> list[Encoded]:
        if self.encoder is None:
            raise Unavailable("This client has no embedder: embedding_model is 'none'.")
        encoded = self.encoder.encode(texts)
        if (probe := self.encoder.probe) is not None:
            if self.info.probe is None:
                schema.record_probe(self.db, probe.tolist())
                self.info = schema.set_up(self.db)
            if not self.has_probe(self.encoder):
                raise self._mismatch(f"another model named {self.info.embedder}")
        return encoded

    def has_probe(self, encoder: Encoder) -> bool:
        """Whether the store's vectors came from this very model, as far as its probe can tell."""
        ours, stored = encoder.probe, self.info.probe
        return ours is None or stored is None or (len(ours) == len(stored) and np.dot(ours, stored) > SAME_MODEL)

    def require_same_embedder(self, embedder: str | None, generation: int) -> None:
        if self.encoder and (embedder, generation) != (self.info.embedder, self.info.generation):
            raise IncompatibleStore(
                f"This store's embedder has become {embedder or 'none'} since this client opened it. "
                "Open it again with that one, or change it back with `graphmem reembed`."
            )

    def _match(self, encoder: Encoder) -> None:
        if self.info.probe and self.info.embedder == encoder.name:
            with contextlib.suppress(Unavailable):  # then the first use that succeeds makes the check
                encoder.encode([])
        if self.info.embedder != encoder.name or not self.has_probe(encoder):
            schema.adopt_embedder(self.db, encoder.name)
            self.info = schema.set_up(self.db)
        if self.info.embedder != encoder.name:
            raise self._mismatch(self.info.embedder or "no model")
        if not self.has_probe(encoder):
            raise self._mismatch(f"another model named {encoder.name}")
        if self.info.reembedding:
            raise IncompatibleStore("This store is part-way through a change of embedder. Run `graphmem reembed`.")

    def _mismatch(self, stored: str) -> IncompatibleStore:
        return IncompatibleStore(
            f"This store was embedded with {stored}, and this client uses {self.embedder}. "
            "Set embedding_model to match, or run `graphmem reembed` to change the store."
        )
