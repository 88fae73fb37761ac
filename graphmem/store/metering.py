"""Calls to the LLM: counted by day and kind, and paced for all processes together."""

import time
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from graphmem.model.llm import LlmLimits
from graphmem.model.records import LlmUsage
from graphmem.store.database import Database, Reader, Transaction, value

_LOCKED = "MATCH (g:GraphMem) SET g.locked = true REMOVE g.locked"


class Turn(NamedTuple):
    """When a call may be made. One that is refused has not been counted."""

    wait: float
    refusal: str | None = None


def limits(reader: Reader) -> LlmLimits:
    return LlmLimits.model_validate_json(value(reader, "MATCH (g:GraphMem) RETURN coalesce(g.llm_limits, '{}')"))


def set_limits(db: Database, new: LlmLimits) -> None:
    """Jobs that the old limits put off are tried again."""
    query = """MATCH (g:GraphMem) SET g.llm_limits = $limits, g.llm_free_at = null
    WITH g MATCH (j:Job) WHERE j.put_off IS NOT NULL SET j.due = datetime(), j.put_off = null"""
    db.write(lambda tx: tx.run(query, limits=new.model_dump_json()), repeatable=True)


def take_turn(db: Database, kind: str, day: date, tokens: int, patience: float) -> Turn:
    """Count a call of about so many tokens, unless it would break the budget or wait more than `patience` seconds."""

    def take(tx: Transaction) -> Turn:
        free_at = value(tx, f"{_LOCKED} RETURN coalesce(g.llm_free_at, 0.0)")
        allowed, now = limits(tx), time.time()
        if allowed.is_spent(usage(tx, day), tokens):
            tomorrow = datetime.combine(day + timedelta(days=1), datetime.min.time(), UTC)
            return Turn(tomorrow.timestamp() - now, "the next day's LLM budget")
        wait = max(free_at - now, 0)
        if wait > patience:
            return Turn(wait, "the LLM's limit a minute")
        tx.run("MATCH (g:GraphMem) SET g.llm_free_at = $at", at=now + wait + allowed.seconds_for(tokens))
        _add(tx, kind, day, 1, tokens, 0)
        return Turn(wait)

    return db.write(take)


def settle(db: Database, kind: str, day: date, prompt_tokens: int, completion_tokens: int) -> None:
    """Add the tokens that a call took beyond its estimate."""

    def add(tx: Transaction) -> None:
        free_at = value(tx, f"{_LOCKED} RETURN coalesce(g.llm_free_at, 0.0)")
        if per_minute := limits(tx).tokens_per_minute:
            owed = 60 * (prompt_tokens + completion_tokens) / per_minute
            tx.run("MATCH (g:GraphMem) SET g.llm_free_at = $at", at=free_at + owed)
        _add(tx, kind, day, 0, prompt_tokens, completion_tokens)

    db.write(add)


def _add(tx: Transaction, kind: str, day: date, calls: int, prompt_tokens: int, completion_tokens: int) -> None:
    tx.run(
        """MERGE (u:LlmUsage {day: $day, kind: $kind})
        ON CREATE SET u.calls = 0, u.prompt_tokens = 0, u.completion_tokens = 0
        SET u.calls = u.calls + $calls, u.prompt_tokens = u.prompt_tokens + $prompt,
            u.completion_tokens = u.completion_tokens + $completion""",
        day=day,
        kind=kind,
        calls=calls,
        prompt=prompt_tokens,
        completion=completion_tokens,
    )


def usage(reader: Reader, since: date = date.min) -> list[LlmUsage]:
    rows = reader.run(
        """MATCH (u:LlmUsage) WHERE u.day >= $since
        RETURN u.kind AS kind, sum(u.calls) AS calls, sum(u.prompt_tokens) AS prompt_tokens,
            sum(u.completion_tokens) AS completion_tokens ORDER BY kind""",
        since=since,
    )
    return [LlmUsage(**row) for row in rows]
