"""Read system prompts, and an agent's own replies, into its personality."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Annotated, Any

from pydantic import BaseModel, Field

from graphmem.backend import Backend
from graphmem.evolve import asking, derived
from graphmem.evolve.learning import waiting
from graphmem.evolve.learning.answers import is_answer
from graphmem.evolve.learning.reading import Stale
from graphmem.evolve.learning.waiting import Wait
from graphmem.evolve.portraits import PERSONALITY, agent_key
from graphmem.language.personas import facets_of
from graphmem.language.support import without_recalled
from graphmem.model import personalities, profiles, rules
from graphmem.model.personalities import FACETS, MOST_PHRASES, PHRASE_CHARACTERS, Impression, PersonalityLedger
from graphmem.model.records import Memory
from graphmem.model.scope import Scope, Space
from graphmem.model.threads import INSTRUCTING_ROLES
from graphmem.store import learning, memories
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change

JOB = rules.PERSONALITY
_PROMPT_CHARACTERS, _REPLY_CHARACTERS = 6000, 600
_FEWEST_REPLIES, _MOST_REPLIES = 5, 10
_IDLE_SECONDS, _LONGEST_WAIT_SECONDS = 120, 1800
_NO_MOVEMENT = 0.01
_REPEATS = 3
_PORTRAIT = re.compile(rf"(?:{re.escape(personalities.HEADING)}|{re.escape(profiles.HEADING)})(?:\n- .*)*")


_Phrases = Annotated[list[str], Field(json_schema_extra={"maxItems": 4})]


class _Facets(BaseModel):
    traits: _Phrases
    tendencies: _Phrases
    language_style: _Phrases
    response_patterns: _Phrases


def await_prompts(backend: Backend, change: Change, scope: Scope, new: Sequence[Memory]) -> None:
    for memory in new if scope.agent else ():
        if memory.role in INSTRUCTING_ROLES:
            await_prompt(backend, change, memory, agent_key(scope))


def await_prompt(backend: Backend, change: Change, prompt: Memory, agent: str) -> None:
    needs = backend.llm.name if backend.llm and asking.may_read(backend, prompt) else None
    change.enqueue(JOB, [prompt.id], needs=needs, about=agent)


def words_wait(scope: Scope, thread: str | None, ids: list[str]) -> Wait:
    return Wait(JOB, JOB, agent_key(scope), thread, ids, _IDLE_SECONDS, _LONGEST_WAIT_SECONDS)


def personality_job(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    about = learning.purpose(backend.db, claim.ids[0]).get("about")
    messages = sorted(memories.load(backend.db, claim.memories).values(), key=lambda memory: memory.recorded_at)
    if not about or not messages or not waiting.setup_of(backend.db, claim.space).learns_personality:
        return lambda _: None
    own, shared = _ledgers(backend, claim.space, about)
    if (whole := PersonalityLedger.combined([own, shared])).of("hand"):
        return lambda _: None
    if messages[0].role in INSTRUCTING_ROLES:
        impression = _of_prompt(backend, messages[0], own, shared)
    else:
        messages = _replies(backend, claim.space, messages) if whole.is_set else []
        impression = _of_replies(backend, messages) if len(messages) >= _FEWEST_REPLIES else None
    if impression is None:
        return lambda _: None
    edit = PERSONALITY.edit(backend, claim.space, about, lambda ledger: ledger.learning(impression))

    def apply(change: Change) -> None:
        if not derived.unchanged(change, messages):
            raise Stale
        learning.mark(change, impression.sources, JOB)
        if impression.facets:
            edit(change)

    return apply


def _ledgers(backend: Backend, space: Space, agent: str) -> tuple[PersonalityLedger, PersonalityLedger]:
    """The space's own, and the agent's shared one if that is another."""
    shared = learning.portrait(backend.db, agent, PERSONALITY.address(Space(), None)) if agent != space.key else None
    return PERSONALITY.ledger_of(PERSONALITY.stored(backend.db, space, agent)), PERSONALITY.ledger_of(shared)


def _of_prompt(
    backend: Backend, prompt: Memory, own: PersonalityLedger, shared: PersonalityLedger
) -> Impression | None:
    """A prompt that was read before costs no call, and is left out once it can move nothing."""
    if not (text := asking.clipped(_PORTRAIT.sub("", without_recalled(prompt.text)).strip(), _PROMPT_CHARACTERS)):
        return None
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    whole = PersonalityLedger.combined([own, shared])
    if twins := [each for each in whole.impressions if each.digest == digest]:
        facets = twins[-1].facets
    elif asking.may_read(backend, prompt):
        facets = _ask(backend, prompt.scope, {"system_prompt": text})
    else:
        facets = bounded(facets_of(text))
    impression = Impression(origin="prompt", facets=facets, at=prompt.recorded_at, sources=[prompt.id], digest=digest)
    moved = PersonalityLedger.combined([own.learning(impression), shared])
    # A few repeats are kept all the same, so that the personality outlives the first thread that had the prompt.
    is_held = len(twins) >= _REPEATS or any(twin in shared.impressions for twin in twins)
    return None if is_held and personalities.distance(whole.weights, moved.weights) < _NO_MOVEMENT else impression


def _replies(backend: Backend, space: Space, messages: Sequence[Memory]) -> list[Memory]:
    """The latest since it last read any. In a group the earlier ones may be another agent's."""
    earlier = [] if space.group else learning.before(backend.db, messages[0].id, rules.MOST_MESSAGES)
    replies = [m for m in (*earlier, *messages) if is_answer(m) and asking.may_read(backend, m)]
    unread = learning.unread(backend.db, [reply.id for reply in replies], JOB)
    return list(takewhile(lambda reply: reply.id in unread, reversed(replies)))[:_MOST_REPLIES][::-1]


def _of_replies(backend: Backend, replies: Sequence[Memory]) -> Impression:
    texts = [asking.clipped(without_recalled(reply.text), _REPLY_CHARACTERS) for reply in replies]
    facets = _ask(backend, replies[0].scope, {"replies": texts})
    return Impression(origin="words", facets=facets, at=replies[-1].recorded_at, sources=[r.id for r in replies])


def _ask(backend: Backend, space: Space, material: Mapping[str, Any]) -> dict[str, list[str]]:
    return bounded(asking.ask(backend, space, JOB, material, _Facets, max_tokens=600).model_dump())


def bounded(facets: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    lines = {facet: dict.fromkeys(" ".join(phrase.split()) for phrase in facets.get(facet, ())) for facet in FACETS}
    kept = {facet: [line for line in own if 0 < len(line) <= PHRASE_CHARACTERS] for facet, own in lines.items()}
    return {facet: phrases[:MOST_PHRASES] for facet, phrases in kept.items() if phrases}


def without(personality: Memory, lost: set[str]) -> PersonalityLedger:
    impressions = PERSONALITY.ledger_of(personality).impressions
    return PersonalityLedger(impressions=[each for each in impressions if lost.isdisjoint(each.sources)])
