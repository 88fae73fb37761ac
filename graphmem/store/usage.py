"""How much each memory is used, and the policy that forgets the unused."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.model.records import Forgetting, Memory
from graphmem.model.scope import Space
from graphmem.store.database import Reader, decoded, value
from graphmem.store.memories import IN_SPACE, matching
from graphmem.store.rows import native, utc
from graphmem.store.spaces import Change


class Usage(NamedTuple):
    used_at: datetime
    strength: float  # 1 when new; stretches the time that a memory may go unused
    recalls: int


_USED_AT = "coalesce(m.used_at, m.updated_at, m.recorded_at)"


def read(reader: Reader, ids: Sequence[str]) -> dict[str, Usage]:
    rows = decoded(
        reader,
        lambda row: (row[0], Usage(native(row[1]), *row[2:])),
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
        RETURN collect([id, toString({_USED_AT}), coalesce(m.strength, 1.0), coalesce(m.recalls, 0)])""",
        ids=list(ids),
    )
    return dict(rows)


def write(writer: Reader, usages: Mapping[str, Usage]) -> None:
    writer.run(
        "UNWIND $rows AS row MATCH (m:Memory {id: row.id}) SET m += row.usage",
        rows=[{"id": id, "usage": usage._asdict()} for id, usage in sorted(usages.items())],
    )


def set_liked(change: Change, id: str, liked: bool | None) -> None:
    change.run("MATCH (m:Memory {id: $id}) SET m.liked = $liked", id=id, liked=liked)


def unused(reader: Reader, space: Space, policy: Forgetting, now: datetime) -> list[Memory]:
    return matching(
        reader,
        f"""{IN_SPACE} AND m.status = 'current' AND NOT m.protected
        AND NOT EXISTS {{ (m)-[:MERGED_FROM*0..]->({{liked: true}}) }}
        AND m.importance <= $importance
        AND duration.inSeconds({_USED_AT}, $now).seconds >= $seconds * coalesce(m.strength, 1.0)""",
        space=space.key,
        importance=policy.max_importance,
        seconds=policy.unused_days * 86400,
        now=utc(now),
    )


def policy(reader: Reader, space: Space) -> Forgetting | None:
    stored = value(reader, "MATCH (s:Space {key: $key}) RETURN collect(s.forgetting)", key=space.key)
    return Forgetting.model_validate_json(stored[0]) if stored else None


def set_policy(change: Change, policy: Forgetting | None) -> None:
    change.run(
        """MATCH (s:Space {key: $space}) SET s.forgetting = $policy
        WITH s MATCH (j:Job {kind: 'forget', space: $space}) DELETE j""",
        policy=policy and policy.model_dump_json(),
    )
