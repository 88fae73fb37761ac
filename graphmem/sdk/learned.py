"""`mem.profile`, `mem.personality`, `mem.episodes` and `mem.supervision`."""

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from graphmem.errors import InvalidInput
from graphmem.evolve import portraits
from graphmem.evolve.learning import answers, items
from graphmem.evolve.learning.personality import bounded
from graphmem.evolve.portraits import PERSONALITY, PROFILE, Ledger, Portrait
from graphmem.ingest import add, delete, reviewing
from graphmem.ingest.drafting import guarded
from graphmem.language.answers import shape
from graphmem.model import rules, schemas
from graphmem.model.drafts import Draft
from graphmem.model.filters import Listing, Search
from graphmem.model.personalities import Facets, Impression, PersonalityLedger
from graphmem.model.profiles import ProfileLedger
from graphmem.model.records import Deleted, Memory, MemoryOrId
from graphmem.model.rules import Correction, Episode, ProfileFields
from graphmem.model.values import When, checked
from graphmem.recall import context, search
from graphmem.sdk.parts import Part
from graphmem.sdk.rules import Learner
from graphmem.store import config, learning
from graphmem.store.spaces import Change

_BY_HAND_CHARACTERS = 4_000
_LIKE_THE_BEST = 0.6


class _Portrayer(Learner):
    def _current(self, kind: str) -> Memory | None:
        with self._runtime.call() as backend:
            return next((found for found in portraits.current(backend.db, self._scope) if found.kind == kind), None)

    def _edit(self, portrait: Portrait[Ledger], edit: Callable[[Ledger], Ledger]) -> None:
        self._scope.require_writable()
        if self._scope.group:
            raise InvalidInput(f"A {portrait.kind} is set by hand outside the group. Use a handle with no group.")
        with self._runtime.call() as backend:
            backend.change(self._scope.home, portrait.edit(backend, self._scope.home, None, edit), repeatable=True)

    def _delete(self, found: Sequence[Memory | None]) -> Deleted:
        self._scope.require_writable()
        with self._runtime.call() as backend:
            return delete.delete_all(backend, {each.scope: [each.id] for each in found if each}, dry_run=False)


class Profile(_Portrayer):
    def __call__(self) -> Memory | None:
        """What is known of the user, from every space that this handle reads."""
        return self._current(PROFILE.kind)

    def set(self, /, **fields: Any) -> Memory | None:
        """These fields stay as given, whatever is said later. None keeps one empty."""
        given = guarded(checked(ProfileFields, {"values": fields}).values, self._runtime.settings, [])
        schema = self._schema(list(given))
        for field, value in given.items():
            if len(json.dumps(value, ensure_ascii=False)) > _BY_HAND_CHARACTERS:
                raise InvalidInput(f"{field} is longer than {_BY_HAND_CHARACTERS:,} characters as JSON.")
            if value is not None and not schemas.fits(value, schema["properties"][field], schema):
                raise InvalidInput(f"{field} must be shaped as {shape(schema['properties'][field], schema)}.")

        def pin(ledger: ProfileLedger) -> ProfileLedger:
            return ledger.model_copy(update={"by_hand": ledger.by_hand | given})

        self._edit(PROFILE, pin)
        return self()

    def release(self, *fields: str) -> Memory | None:
        """Let fields that were set by hand be learned again."""

        def unpin(ledger: ProfileLedger) -> ProfileLedger:
            if unknown := [field for field in fields if not isinstance(field, str) or field not in ledger.by_hand]:
                raise InvalidInput(f"{unknown[0]!r} was not set by hand in {self._scope.home}.")
            return ledger.model_copy(update={"by_hand": {k: v for k, v in ledger.by_hand.items() if k not in fields}})

        self._edit(PROFILE, unpin)
        return self()

    def delete(self) -> Deleted:
        """Erase it, with its versions, in every space that this handle owns. What was read is not read again."""
        about = portraits.user_key(self._scope)
        return self._delete([PROFILE.stored(self._runtime.db, space, about) for space in self._owned()])

    def _schema(self, fields: Sequence[str]) -> schemas.Schema:
        if self._scope.agent and not self._scope.user:
            raise InvalidInput("A profile is about a user. Name one in the scope.")
        schema: schemas.Schema = self._setup().fields(rules.PROFILE)["json_schema"]
        if unknown := [field for field in fields if field not in schema["properties"]]:
            raise InvalidInput(f"The profile has no field {unknown[0]!r}. It has {', '.join(schema['properties'])}.")
        return schema


class Personality(_Portrayer):
    def __call__(self) -> Memory | None:
        """The agent's shared personality, with its drift in this space."""
        self._require_agent()
        return self._current(PERSONALITY.kind)

    def set(
        self,
        *,
        traits: Sequence[str] = (),
        tendencies: Sequence[str] = (),
        language_style: Sequence[str] = (),
        response_patterns: Sequence[str] = (),
    ) -> Memory | None:
        """Nothing moves this one until it is deleted."""
        self._require_agent()
        given = {"traits": traits, "tendencies": tendencies, "language_style": language_style}
        facets = checked(Facets, given | {"response_patterns": response_patterns}).model_dump()
        if not (facets := bounded(guarded(facets, self._runtime.settings, []))):
            raise InvalidInput("Give at least one phrase, such as traits=['patient'].")
        ledger = PersonalityLedger(impressions=[Impression(origin="hand", facets=facets, at=datetime.now(UTC))])
        self._edit(PERSONALITY, lambda _: ledger)
        return self()

    def delete(self) -> Deleted:
        """Erase what this handle's space holds of it: a user's drift, or with `shared=True` what all users share."""
        self._require_agent()
        db = self._runtime.running.backend.db
        return self._delete([PERSONALITY.stored(db, self._scope.home, portraits.agent_key(self._scope))])

    def enable(self) -> None:
        self._configure(rules.PERSONALITY, lambda _: True)

    def disable(self) -> None:
        """Stop learning it. What has been learned stays."""
        self._configure(rules.PERSONALITY, lambda _: False)

    def _require_agent(self) -> None:
        if not self._scope.agent:
            raise InvalidInput("A personality belongs to an agent. Name one in the scope.")


class Episodes(Part):
    def record(
        self,
        *,
        context: str,
        actions: str | Sequence[str],
        outcome: str,
        success: bool,
        observations: str | None = None,
        thought_process: str | None = None,
        importance: float = 0.5,
        at: When | None = None,
    ) -> Memory:
        """Store how a task went. It needs no LLM."""
        told = {"context": context, "observations": observations, "thought_process": thought_process}
        done = {"actions": actions, "outcome": outcome, "success": success, "importance": importance}
        fields = items.fields_of(checked(Episode, told | done).model_dump())
        draft = checked(Draft, fields | {"kind": rules.EPISODE, "at": at})
        with self._runtime.call() as backend:
            return add.add(backend, self._scope, [draft])[0]

    def examples(self, task: str, *, limit: int = 3) -> list[Memory]:
        """Successful episodes of a like task, the closest first."""
        only = {"kinds": rules.EPISODE, "where": {"success": True}, "min_score": context.ON_TOPIC, "depth": 0}
        asked = checked(Search, {"query": task, "limit": limit} | only)
        with self._runtime.call() as backend:
            hits = search.search(backend, self._runtime.running.snapshots, self._scope, asked)
        alike = [hit for hit in hits if hit.score >= _LIKE_THE_BEST * hits[0].score]
        self._runtime.running.worker.count_recalls(alike)
        return [hit.memory for hit in alike]


class Supervision(Part):
    def enable(self) -> None:
        """From now on, each answer waits with its question for a review."""
        self._switch(True)

    def disable(self) -> None:
        """What is waiting goes on waiting."""
        self._switch(False)

    def enabled(self) -> bool:
        return answers.is_supervised(self._runtime.running.backend.db, self._scope)

    def pending(self, *, limit: int = 100) -> list[Memory]:
        """The unreviewed Q&A of the spaces that this handle owns, the oldest first."""
        keys, limit = [space.key for space in self._owned()], checked(Listing, {"limit": limit}).limit
        return learning.unreviewed(self._runtime.db, self._scope.namespace, keys, limit)

    def approve(self, id: MemoryOrId) -> Memory:
        with self._runtime.call() as backend:
            return reviewing.approve(backend, self._scope, id, Correction())

    def correct(self, id: MemoryOrId, *, answer: str | None = None, question: str | None = None) -> Memory:
        """Approve it in these words. A new answer retires the assistant's message from search."""
        if answer is None and question is None:
            raise InvalidInput("Give the right answer=, or question=.")
        correction = checked(Correction, {"answer": answer, "question": question})
        with self._runtime.call() as backend:
            return reviewing.approve(backend, self._scope, id, correction)

    def reject(self, id: MemoryOrId) -> Deleted:
        """Erase the Q&A. The transcript stays."""
        with self._runtime.call() as backend:
            return delete.delete(backend, self._scope, reviewing.qa_of(backend, self._scope, id), history=False)

    def _switch(self, on: bool) -> None:
        def work(change: Change) -> None:
            # Nothing is left behind unless it has to overrule a wider space, so that writes need not look.
            config.put(change, answers.SUPERVISION, answers.SUPERVISION, None)
            if on or config.applying(change, change.space, answers.SUPERVISION).get(answers.SUPERVISION):
                config.put(change, answers.SUPERVISION, answers.SUPERVISION, on)

        self._scope.require_writable()
        self._runtime.running.backend.change(self._scope.home, work, repeatable=True)
