"""Neo4j Browser's files, fetched at first use."""

from pathlib import Path

from graphmem.local.jar import Jar
from graphmem.local.jars import JarCache

# The newest that is published as a jar.
_JAR = Jar(
    "064b3291c4236002c9ea04c89592ebebc80fe1f790eda36642599c9a1ee80bb8",
    14_940_864,
    "org/neo4j/client/neo4j-browser/5.24.0/neo4j-browser-5.24.0.jar",
)


def fetch(cache: Path, mirror: str | None) -> Path:
    jars = JarCache(cache, [_JAR], cache / "browser")
    jars.ensure(mirror, title="Neo4j Browser")
    return jars.class_path[0]
