"""The counts of one reading of a source."""

from collections import Counter, defaultdict

from graphmem.ingest.imports.entries import Remark
from graphmem.language.secrets import mask
from graphmem.model.imports import Destination, Imported, Notice
from graphmem.model.scope import Space
from graphmem.model.values import storable

_EXAMPLES = 5
_MOST_REASONS = 50


class Tally:
    def __init__(self) -> None:
        self.formats: dict[str, None] = {}
        self.spaces: Counter[Space] = Counter()
        self.added = self.updated = self.unchanged = 0
        self.threads = self.relations = self.llm_calls = 0
        self._remarks: Counter[tuple[bool, str]] = Counter()
        self._examples: dict[tuple[bool, str], dict[str, None]] = defaultdict(dict)

    def note(self, remark: Remark) -> None:
        key = remark.skipped, remark.reason
        if key not in self._remarks and len(self._remarks) >= _MOST_REASONS:
            key = remark.skipped, "another reason"
        self._remarks[key] += 1
        if len(self._examples[key]) < _EXAMPLES:
            self._examples[key][storable(mask(remark.place)[0])] = None

    def result(self) -> Imported:
        return Imported(
            formats=list(self.formats),
            added=self.added,
            updated=self.updated,
            unchanged=self.unchanged,
            threads=self.threads,
            relations=self.relations,
            spaces=[Destination(space=space, memories=count) for space, count in self.spaces.most_common()],
            skipped=self._notices(skipped=True),
            warnings=self._notices(skipped=False),
            llm_calls=self.llm_calls,
        )

    def _notices(self, *, skipped: bool) -> list[Notice]:
        return [
            Notice(reason=storable(key[1]), count=count, examples=list(self._examples[key]))
            for key, count in self._remarks.most_common()
            if key[0] == skipped
        ]
