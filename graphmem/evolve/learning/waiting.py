"""The idle trigger: a job in the graph that each new message of its thread puts off."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from graphmem.model.rules import MOST_MESSAGES, PROFILE, Rule, Setup
from graphmem.model.scope import Space
from graphmem.store import config, learning
from graphmem.store.database import Reader
from graphmem.store.spaces import Change
from graphmem.store.threads import thread_token

TOPIC = "rules"
RULE_JOB = "rule"


class Wait(NamedTuple):
    """Messages for a job of this kind, once their thread has been idle."""

    kind: str
    rule: str
    about: str | None
    thread: str | None
    ids: list[str]
    idle: float
    longest: float

    def slot(self, space: Space) -> str:
        return thread_token(space.key, repr((self.rule, self.about, self.thread)))


def setup_of(reader: Reader, space: Space) -> Setup:
    return Setup(config.applying(reader, space, TOPIC))


def applies(rule: Rule, space: Space, user: str | None) -> bool:
    """A profile needs a user to be about. An agent's shared knowledge has none, and neither may a group's writer."""
    return rule.name != PROFILE or bool(user if space.group else space.user or not space.agent)


def about(rule: Rule, space: Space, user: str | None) -> str | None:
    return Space(namespace=space.namespace, user=user).key if space.group and rule.name == PROFILE else None


def hold(change: Change, waits: Sequence[Wait], needs: str) -> None:
    """A job that has as many messages as one call reads does not wait."""
    held = learning.take_back(change, [wait.slot(change.space) for wait in waits]) if waits else {}
    for wait in waits:
        slot, fresh = wait.slot(change.space), _after(change, wait.longest)
        ids, deadline = held.get(slot, ([], fresh))
        ids = ids + wait.ids
        while len(ids) >= MOST_MESSAGES:
            change.enqueue(wait.kind, ids[:MOST_MESSAGES], needs=needs, rule=wait.rule, about=wait.about)
            ids, deadline = ids[MOST_MESSAGES:], fresh
        if ids:
            waiting = {"slot": slot, "deadline": deadline, "held_by": change.client}
            due = min(_after(change, wait.idle), deadline)
            change.enqueue(wait.kind, ids, needs=needs, due=due, rule=wait.rule, about=wait.about, **waiting)


def _after(change: Change, seconds: float) -> datetime:
    return change.now + timedelta(seconds=seconds)
