"""What new memories set off. With no LLM and no supervision, this sends no query."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from graphmem.backend import Backend
from graphmem.evolve import asking
from graphmem.evolve.learning import answers, personality, reflection, waiting
from graphmem.evolve.learning.waiting import Wait
from graphmem.model.records import Memory
from graphmem.model.rules import Setup
from graphmem.model.scope import Scope
from graphmem.model.threads import INSTRUCTING_ROLES
from graphmem.store.spaces import Change


def on_add(backend: Backend, change: Change, scope: Scope, new: Sequence[Memory]) -> None:
    personality.await_prompts(backend, change, scope, new)
    answers.hold_for_review(change, scope, new)
    if backend.llm and (readable := [memory for memory in new if asking.may_read(backend, memory)]):
        setup = waiting.setup_of(change.reader, change.space)
        waiting.hold(change, list(_waits(setup, scope, readable)), backend.llm.name)
        reflection.build_up(change, readable, setup.reflect_after, backend.llm.name)


def _waits(setup: Setup, scope: Scope, new: Sequence[Memory]) -> Iterator[Wait]:
    threads: dict[str | None, list[str]] = defaultdict(list)
    for memory in new:
        if memory.kind == "message" and memory.role not in INSTRUCTING_ROLES:
            threads[memory.thread].append(memory.id)
    for thread, ids in threads.items():
        for rule in setup.triggered_by("idle"):
            if waiting.applies(rule, scope.home, scope.user):
                about = waiting.about(rule, scope.home, scope.user)
                yield Wait(waiting.RULE_JOB, rule.name, about, thread, ids, rule.idle, rule.longest_wait)
        if scope.agent and setup.learns_personality:
            yield personality.words_wait(scope, thread, ids)
