"""The systems compared, with their pinned versions and what each needs."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Literal

# Everyone runs the model on the runtime that graphmem has.
RUNTIME = f"onnxruntime=={version('onnxruntime')}"
EMBEDDER = (RUNTIME, "numpy", "tokenizers>=1.0,<2")
# The peers on Neo4j don't ask for the driver's compiled decoder. graphmem has it, so they get it too.
DRIVER = f"neo4j-rust-ext=={version('neo4j-rust-ext')}"
POSTGRES = ("postgresql=18", "pgvector=0.8.1")


@dataclass(frozen=True)
class Contender:
    name: str
    version: str
    adapter: str
    mode: str
    database: Literal["neo4j", "postgres"] | None
    pip: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    conda_data: tuple[str, ...] = ()  # pure Python or data, unpacked without its dependencies

    @property
    def label(self) -> str:
        return f"{self.name} {self.version} ({self.mode})"


CONTENDERS = {
    "graphmem": Contender("graphmem", version("graphmem"), "graphmem", "default settings", "neo4j"),
    "neo4j-agent-memory": Contender(
        "neo4j-agent-memory",
        "0.8.0",
        "agent_memory",
        "vectors only; one conversation in the database",
        "neo4j",
        pip=("neo4j-agent-memory=={version}", DRIVER, *EMBEDDER),
    ),
    "graphiti": Contender(
        "Graphiti",
        "0.31.2",
        "graphiti",
        "turns as edges; BM25 and vectors",
        "neo4j",
        pip=("graphiti-core=={version}", "httpx", DRIVER, *EMBEDDER),
    ),
    "hindsight": Contender(
        "Hindsight",
        "1.2.0",
        "hindsight",
        "over HTTP; reranker off, which is not its default",
        "postgres",
        pip=("hindsight-api-slim[local-onnx]=={version}", "hindsight-client==1.1.0", RUNTIME),
        conda=POSTGRES,
    ),
    "mem0": Contender(
        "mem0",
        "2.2.1",
        "mem0",
        "`infer=False`; in-process Qdrant, no server; BM25 on",
        None,
        pip=("mem0ai[nlp]=={version}", "fastembed==0.10.1", "spacy>=3.8,<3.9", *EMBEDDER),
        conda_data=("spacy-model-en_core_web_sm=3.8.0",),
    ),
}
# neo4j-agent-memory is left out: its search takes a session, but never uses it.
AT_SCALE = {name: CONTENDERS[name] for name in ("graphmem", "graphiti", "hindsight", "mem0")}
# mem0's default store has no index and warns against more than 20,000 points, so it also runs on one that has.
AT_SCALE["mem0-pgvector"] = replace(
    CONTENDERS["mem0"],
    mode="`infer=False`; pgvector, tuned to use HNSW, which is not its default",
    database="postgres",
    pip=(*CONTENDERS["mem0"].pip, "psycopg[binary,pool]>=3.2,<4"),
    conda=POSTGRES,
)
