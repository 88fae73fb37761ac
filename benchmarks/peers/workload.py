"""What every system is asked to do: the conversations, and made-up turns and questions for all that isn't scored."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.datasets import Corpus, Item, locomo

SPEAKERS = ("Ana", "Bo")
THREAD_LENGTH = 20
QUESTION_FORMS = (
    "What did {speaker} say about {topic}?",
    "When did {speaker} mention {topic}?",
    "What did {speaker} think of {topic} in {at:%B %Y}?",
    "Why do Ana and Bo care about {topic}?",
)


@dataclass(frozen=True)
class Sizes:
    conversations: int | None = None
    questions: int | None = None
    warm_up: int = 300
    adds: int = 100


@dataclass(frozen=True)
class Workload:
    corpora: list[Corpus]
    adds: list[Item]
    warm_up_load: list[Item]
    warm_up_adds: list[Item]
    warm_up_queries: list[str]


def build(path: Path, sizes: Sizes) -> Workload:
    """Seeded, so that every run does the same work."""
    corpora = [replace(c, questions=c.questions[: sizes.questions]) for c in locomo(path)[: sizes.conversations]]
    texts = [item.text for corpus in corpora for item in corpus.items]
    chance = random.Random(0)
    warm_up_load = _turns(texts, sizes.warm_up, "warm-up", chance)
    return Workload(
        corpora=corpora,
        adds=_turns(texts, sizes.adds, "added", chance),
        warm_up_load=warm_up_load,
        warm_up_adds=_turns(texts, sizes.adds, "warm-up-added", chance),
        warm_up_queries=[_question(item, chance) for item in warm_up_load],
    )


def _turns(texts: list[str], count: int, name: str, chance: random.Random) -> list[Item]:
    start = datetime(2024, 6, 1, tzinfo=UTC)
    return [
        Item(
            _splice(*chance.sample(texts, 2)),
            speaker=SPEAKERS[number % len(SPEAKERS)],
            thread=f"{name}-{number // THREAD_LENGTH}",
            at=start + timedelta(weeks=number // THREAD_LENGTH),
        )
        for number in range(count)
    ]


def _splice(first: str, second: str) -> str:
    """Half of one turn and half of another: as long as a real one, but never seen before."""
    head, tail = first.split(), second.split()
    return " ".join(head[: (len(head) + 1) // 2] + tail[len(tail) // 2 :])


def _question(item: Item, chance: random.Random) -> str:
    topic = " ".join(sorted(item.text.split(), key=len)[-3:])
    return chance.choice(QUESTION_FORMS).format(speaker=item.speaker, topic=topic, at=item.at)
