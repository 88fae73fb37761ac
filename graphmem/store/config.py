"""Configuration nodes: the prompts, rules and types on which every process must agree."""

import json
from typing import Any

from graphmem.model.scope import Space
from graphmem.store.database import Reader, value
from graphmem.store.spaces import Change


def put(change: Change, topic: str, name: str, setting: Any) -> None:
    """Set a JSON value for the change's space. None removes it."""
    change.run(
        """MERGE (c:Configuration {space: $space, topic: $topic, name: $name}) SET c += $scope, c.value = $value
        WITH c WHERE $value IS NULL DELETE c""",
        topic=topic,
        name=name,
        scope=dict(change.space),
        value=None if setting is None else json.dumps(setting, ensure_ascii=False),
    )


def applying(reader: Reader, space: Space, topic: str) -> dict[str, Any]:
    """What is set for the namespace, then the agent, the user and the space itself. The later wins."""
    wider: list[dict[str, str | None]] = [{}, {"agent": space.agent}, {"user": space.user}]
    rows = value(
        reader,
        """UNWIND range(0, size($keys) - 1) AS rank MATCH (c:Configuration {space: $keys[rank], topic: $topic})
        WITH c ORDER BY rank, c.name RETURN collect([c.name, c.value])""",
        keys=list(dict.fromkeys([*(Space(namespace=space.namespace, **parts).key for parts in wider), space.key])),
        topic=topic,
    )
    return {name: json.loads(setting) for name, setting in rows}
