"""What an import takes and reports."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypedDict

from pydantic import Field, SecretStr, StrictBool

from graphmem.model.records import Record
from graphmem.model.scope import Space
from graphmem.model.values import Encoding, Input, Name, Names

Layout = Literal["json", "csv", "note", "lines"]
Stage = Literal["checking", "importing", "linking"]
Progress = Callable[[Stage, int, int], None]

EVERYONE = "*"


class Notice(Record):
    """Something that happened `count` times, with the first few places."""

    reason: str
    count: int
    examples: list[str]


class Destination(Record):
    space: Space
    memories: int


class Imported(Record):
    """What an import did, or in a dry run would do. docs/import.md describes each field."""

    formats: list[str]
    added: int
    updated: int
    unchanged: int
    threads: int
    relations: int
    spaces: list[Destination]
    skipped: list[Notice]
    warnings: list[Notice]
    llm_calls: int
    enriched: bool = False
    failed_jobs: int = 0
    waiting_jobs: int = 0


Consent = Callable[[Imported], bool]


class ImportOptions(TypedDict, total=False):
    dry_run: bool
    enrich: bool | Consent
    adopt: str | Sequence[str]
    columns: Mapping[str, str]
    day_first: bool | None
    encoding: str
    format: Layout | None
    username: str
    password: str | None
    database: str
    wait: bool
    progress: Progress | None


class ImportArgs(Input):
    dry_run: StrictBool = False
    enrich: StrictBool | Consent = False
    adopt: Names = Field(default_factory=list)
    columns: dict[Name, Name] = Field(default_factory=dict)
    day_first: StrictBool | None = None
    encoding: Encoding = "utf-8"
    format: Layout | None = None
    username: Name = "neo4j"
    password: SecretStr | None = None
    database: Name = "neo4j"
    wait: StrictBool = True
    progress: Progress | None = None

    def report(self, stage: Stage, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)
