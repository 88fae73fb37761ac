"""A document's summary by the LLM: one for each of its parts, rolled up into one for the whole."""

from collections.abc import Callable, Iterable, Sequence

from pydantic import BaseModel

from graphmem.backend import Backend
from graphmem.evolve import asking
from graphmem.language import gists
from graphmem.language.passages import cut
from graphmem.language.support import substance, supported
from graphmem.model.records import Memory
from graphmem.store import documents, memories
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change

KIND = "document_summary"
MOST_PARTS = 8  # a call for each, and one for the whole
_PART_CHARACTERS = 6000
_MOST_TOKENS = 400


class Answer(BaseModel):
    summary: str


def request(backend: Backend, change: Change, written: Iterable[Memory]) -> None:
    """A document so short that its extract is all of it needs no call."""
    for memory in written:
        if backend.llm and _is_for_model(backend, memory):
            change.enqueue(KIND, [memory.id], needs=backend.llm.name)


def plan(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    done = [
        (memory, _rolled_up(backend, memory))
        for memory in memories.load(backend.db, claim.memories).values()
        # Two quick updates queue two jobs, and the first has then summarised the latest text.
        if _is_for_model(backend, memory) and memory.summary == gists.extract(memory.text)
    ]

    def apply(change: Change) -> None:
        for memory, summary in done:
            documents.set_summary(change, memory, summary)

    return apply


def _is_for_model(backend: Backend, memory: Memory) -> bool:
    is_long = len(memory.text) > gists.SUMMARY_CHARACTERS
    return memory.kind == "document" and is_long and asking.may_read(backend, memory)


def _rolled_up(backend: Backend, memory: Memory) -> str:
    summaries = [_summary(backend, memory, part) for part in _parts(memory)]
    return summaries[0] if len(summaries) == 1 else _summary(backend, memory, "\n\n".join(summaries))


def _parts(memory: Memory) -> Sequence[str]:
    """Runs of whole passages. One that is too long for a call is shown by its most telling sentences."""
    count = min(-(-len(memory.text) // _PART_CHARACTERS), MOST_PARTS)
    runs = gists.stretches(cut(memory.text, memory.openings), count)
    texts = (memory.text[run[0].start : run[-1].end] for run in runs)
    return [text if len(text) <= _PART_CHARACTERS else gists.extract(text, _PART_CHARACTERS) for text in texts]


def _summary(backend: Backend, memory: Memory, text: str) -> str:
    """The model's sentences that the text supports, or else an extract."""
    material = {"title": memory.title, "text": text}
    answer = asking.ask(backend, memory.scope, KIND, material, Answer, max_tokens=_MOST_TOKENS)
    # The model may speak of "the document" and what it "describes".
    framing = f"{memory.title or ''} document text describes covers explains lists"
    kept = " ".join(sentence for sentence in gists.sentences(answer.summary) if supported(sentence, [text, framing]))
    # A weak model answers with the title, which says less than an extract.
    return gists.extract(kept if substance(kept) - substance(framing) else text)
