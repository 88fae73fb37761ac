"""NamedEntity nodes, the memories that mention them, and their aliases."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from graphmem.language.names import plain_aliases, surname
from graphmem.model.records import Entity
from graphmem.model.relations import BY_USER, BY_WORDING
from graphmem.model.scope import Space
from graphmem.store.database import Reader, decoded, value
from graphmem.store.spaces import Change

# The key under which a name and all its aliases are walked.
MAIN_KEY = "coalesce([(e)-[:ALIAS_OF]->(main) | main.key][0], e.key)"


class Namesake(NamedTuple):
    key: str
    alias_of: str | None
    settled: bool  # a person has joined or split it


def mention(change: Change, names: Mapping[str, Mapping[str, str]]) -> None:
    """Link each memory to its names, given by key with their spelling."""
    rows = [
        {"memory": id, "key": key, "name": name, "surname": surname(key)}
        for id, found in names.items()
        for key, name in found.items()
    ]
    if not rows:
        return
    surnames = value(
        change,
        """UNWIND $rows AS row
        MERGE (e:NamedEntity {space: $space, key: row.key})
        ON CREATE SET e += $scope, e.name = row.name, e.surname = row.surname, e.recorded_at = $now
        WITH e, row MATCH (m:Memory {id: row.memory}) MERGE (m)-[r:MENTIONS]->(e) SET r.name = row.name
        RETURN collect(DISTINCT CASE WHEN e.recorded_at = $now THEN e.surname END)""",
        rows=rows,
        scope=dict(change.space),
        now=change.now,
    )
    change.touch(id for id, found in names.items() if found)
    _settle_aliases(change, surnames)


def classify(change: Change, types: Mapping[str, str]) -> None:
    """Give names, by key, their type. The first that one is given stays."""
    if types:
        query = """UNWIND $types AS pair MATCH (e:NamedEntity {space: $space, key: pair[0]}) WHERE e.type IS NULL
        SET e.type = pair[1]"""
        change.run(query, types=list(types.items()))


def unmention(change: Change, ids: Sequence[str]) -> None:
    """A name lasts only as long as a memory mentions it, and is spelled as one of them spells it."""
    surnames = value(
        change,
        """UNWIND $ids AS id MATCH (:Memory {id: id})-[r:MENTIONS]->(e:NamedEntity) DELETE r
        WITH DISTINCT e
        WITH e, e.surname AS surname, COLLECT { MATCH (e)<-[r:MENTIONS]-() RETURN r.name LIMIT 1 } AS spellings
        SET e.name = CASE WHEN EXISTS { (e)<-[:MENTIONS {name: e.name}]-() } THEN e.name ELSE spellings[0] END
        WITH e, surname WHERE spellings = []
        CALL (e) {
            WITH e, [(e)<-[:ALIAS_OF {by: $user}]-(alias) | alias] AS joined
            WITH joined[0] AS main, joined UNWIND joined[1..] AS alias CREATE (alias)-[:ALIAS_OF {by: $user}]->(main)
        }
        DETACH DELETE e RETURN collect(DISTINCT surname)""",
        ids=list(ids),
        user=BY_USER,
    )
    _settle_aliases(change, surnames)


def _settle_aliases(change: Change, surnames: Sequence[str]) -> None:
    """Join what is safe to join among those of one surname, and part what a new namesake has made unsafe."""
    if not surnames:
        return
    groups = change.run(
        """UNWIND $surnames AS surname MATCH (e:NamedEntity {space: $space, surname: surname})
        RETURN surname,
            collect([e.key, [(e)-[:ALIAS_OF]->(main) | main.key][0], e.settled IS NOT NULL]) AS namesakes""",
        surnames=list(surnames),
    )
    for group in groups:
        namesakes = list(map(Namesake._make, group["namesakes"]))
        wanted = plain_aliases([namesake.key for namesake in namesakes])
        mains = {namesake.key: namesake.alias_of or namesake.key for namesake in namesakes}
        for namesake in namesakes:
            main = mains.get(wanted.get(namesake.key, ""))
            if not namesake.settled and namesake.alias_of != main:
                _set_alias(change, namesake.key, main, BY_WORDING)


def _set_alias(change: Change, key: str, main: str | None, by: str) -> None:
    change.run(
        """MATCH (e:NamedEntity {space: $space, key: $key})
        FOREACH (old IN [(e)-[r:ALIAS_OF]->() | r] | DELETE old)
        SET e.settled = CASE WHEN $by = $user THEN true END
        WITH e MATCH (main:NamedEntity {space: $space, key: $main}) WHERE main <> e
        CREATE (e)-[:ALIAS_OF {by: $by}]->(main)""",
        key=key,
        main=main,
        by=by,
        user=BY_USER,
    )
    change.touch_all()


def group_of(reader: Reader, space: Space, key: str) -> list[str]:
    """The keys of a name's main form and then of its aliases. Empty if the name is unknown."""
    rows = reader.run(
        """MATCH (:NamedEntity {space: $space, key: $key})-[:ALIAS_OF*0..1]->(e)
        WHERE NOT EXISTS { (e)-[:ALIAS_OF]->() }
        RETURN [e.key] + [(e)<-[:ALIAS_OF]-(alias) | alias.key] AS keys""",
        space=space.key,
        key=key,
    )
    return list(rows[0]["keys"]) if rows else []


def join(change: Change, main: str, aliases: Iterable[str]) -> None:
    for key in (main, *aliases):
        _set_alias(change, key, main, BY_USER)


def known(change: Change, keys: Iterable[str]) -> set[str]:
    query = "UNWIND $keys AS key MATCH (e:NamedEntity {space: $space, key: key}) RETURN collect(key)"
    return set(value(change, query, keys=list(keys)))


def listed(reader: Reader, space: Space, key: str | None, limit: int) -> list[Entity]:
    """The most mentioned first."""
    return decoded(
        reader,
        lambda row: Entity(**row, scope=space),
        """MATCH (e:NamedEntity) WHERE e.space = $space AND e.key IS NOT NULL AND ($key IS NULL OR e.key = $key)
            AND NOT EXISTS { (e)-[:ALIAS_OF]->() }
        WITH e, CASE WHEN NOT EXISTS { (e)<-[:ALIAS_OF]-() } THEN COUNT { (e)<-[:MENTIONS]-() }
            ELSE COUNT { MATCH (e)<-[:ALIAS_OF*0..1]-()<-[:MENTIONS]-(m) RETURN DISTINCT m } END AS mentions
        ORDER BY mentions DESC, e.name LIMIT $limit
        RETURN collect(e{.name, .type, mentions, aliases: [(e)<-[:ALIAS_OF]-(alias) | alias.name]})""",
        space=space.key,
        key=key,
        limit=limit,
    )


def mentioning(
    reader: Reader, spaces: Sequence[str], keys: Sequence[str], most: int
) -> dict[str, tuple[int, list[str]]]:
    """For each name, how often it is mentioned and, unless that is more than `most`, by which memories."""
    rows = value(
        reader,
        """UNWIND $keys AS key UNWIND $spaces AS space
        MATCH (:NamedEntity {space: space, key: key})<-[:ALIAS_OF*0..1]-(e)
        WITH key, collect(e) AS forms, sum(COUNT { (e)<-[:MENTIONS]-() }) AS count
        RETURN collect([key, count, CASE WHEN count > $most THEN []
            ELSE COLLECT { UNWIND forms AS e MATCH (e)<-[:MENTIONS]-(m) RETURN DISTINCT m.id } END])""",
        keys=list(keys),
        spaces=list(spaces),
        most=most,
    )
    return dict.fromkeys(keys, (0, [])) | {key: (count, ids) for key, count, ids in rows}
