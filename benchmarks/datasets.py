"""Readers for the public retrieval sets, and their scores.

Standard library only, so that a peer's environment can import it. The sets give no time zone; times are read as UTC.
"""

import gzip
import json
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# The fifth category is adversarial: the conversation holds no answer.
LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
FACT_CATEGORIES = {"sh": "single", "mh": "multi"}


@dataclass(frozen=True)
class Item:
    """One memory to add: a message when `thread` is set, otherwise a note."""

    text: str
    title: str | None = None
    speaker: str | None = None
    thread: str | None = None
    at: datetime | None = None


@dataclass(frozen=True)
class Question:
    """Only `text` and `now` may reach the system under test. `evidence` holds indexes into the corpus's items."""

    text: str
    evidence: frozenset[int]
    now: datetime | None = None
    category: str = ""
    answers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus:
    """What goes into one scope, in order, and what is asked of it."""

    name: str
    items: list[Item]
    questions: list[Question]


def recall_at(k: int, ranked: Sequence[int], evidence: Set[int]) -> float:
    """The share of the evidence, which must not be empty, among the first k."""
    return len(set(ranked[:k]).intersection(evidence)) / len(evidence)


def locomo(path: str | Path) -> list[Corpus]:
    """LoCoMo: a corpus a conversation, with the questions of categories 1 to 4 that have evidence."""
    return [_locomo_corpus(sample) for sample in _read(path)]


def longmemeval(path: str | Path) -> list[Corpus]:
    """LongMemEval: a corpus a question, of user turns only, skipping the questions that its own scorer skips."""
    records = [record for record in _read(path) if not record["question_id"].endswith("_abs")]
    corpora = [_longmemeval_corpus(record) for record in records]
    return [corpus for corpus in corpora if corpus.questions[0].evidence]


def musique(path: str | Path) -> list[Corpus]:
    """MuSiQue: one corpus of every distinct passage. A question's category is its number of hops."""
    records = _read(path)
    passages = list(dict.fromkeys(_passage(paragraph) for record in records for paragraph in record["paragraphs"]))
    index = {passage: position for position, passage in enumerate(passages)}
    return [Corpus("musique", passages, [_musique_question(record, index) for record in records])]


def factconsolidation(path: str | Path) -> list[Corpus]:
    """FactConsolidation: a corpus a list of facts, with its "single" and "multi" questions, scored by `answers`."""
    corpora: dict[str, Corpus] = {}
    for record in _read(path):
        _, hops, size = record["metadata"]["source"].split("_")
        context = record["context"]
        if context not in corpora:
            taken = any(corpus.name == f"facts-{size}" for corpus in corpora.values())
            corpora[context] = Corpus(f"facts-{size}-{hops}" if taken else f"facts-{size}", _facts(context), [])
        corpora[context].questions.extend(
            Question(text, frozenset(), category=FACT_CATEGORIES[hops], answers=tuple(answers))
            for text, answers in zip(record["questions"], record["answers"], strict=True)
        )
    return list(corpora.values())


def _read(path: str | Path) -> list[Record]:
    data = Path(path).read_bytes()
    records: list[Record] = json.loads(gzip.decompress(data) if Path(path).suffix == ".gz" else data)
    return records


def _locomo_corpus(sample: Record) -> Corpus:
    turns = list(_locomo_turns(sample["conversation"]))
    index = {turn_id: position for position, (label, _) in enumerate(turns) for turn_id in _turn_ids(label)}
    questions = [_locomo_question(qa, index) for qa in sample["qa"] if qa["category"] in LOCOMO_CATEGORIES]
    return Corpus(sample["sample_id"], [item for _, item in turns], [q for q in questions if q.evidence])


def _locomo_turns(conversation: Record) -> Iterator[tuple[str, Item]]:
    for session in takewhile(conversation.__contains__, (f"session_{number}" for number in count(1))):
        at = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in conversation[session]:
            caption = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            yield turn["dia_id"], Item(turn["text"] + caption, speaker=turn["speaker"], thread=session, at=at)


def _locomo_question(qa: Record, index: dict[tuple[int, int], int]) -> Question:
    evidence = frozenset(index[turn_id] for turn_id in _turn_ids(" ".join(qa["evidence"])) if turn_id in index)
    return Question(qa["question"], evidence, category=LOCOMO_CATEGORIES[qa["category"]], answers=(str(qa["answer"]),))


def _turn_ids(text: str) -> list[tuple[int, int]]:
    """(session, turn) pairs, read leniently: the set has "D8:6; D9:17", "D30:05" and "D:11:26"."""
    return [(int(session), int(turn)) for session, turn in re.findall(r"D:?(\d+):(\d+)", text)]


def _longmemeval_corpus(record: Record) -> Corpus:
    turns = list(_user_turns(record))
    question = Question(
        record["question"],
        frozenset(position for position, (_, has_answer) in enumerate(turns) if has_answer),
        now=_longmemeval_time(record["question_date"]),
        category=record["question_type"],
        answers=(str(record["answer"]),),
    )
    return Corpus(record["question_id"], [item for item, _ in turns], [question])


def _user_turns(record: Record) -> Iterator[tuple[Item, bool]]:
    # Threads are numbered, because the set's own session ids say which sessions hold the answer.
    sessions = zip(record["haystack_dates"], record["haystack_sessions"], strict=True)
    for number, (date, session) in enumerate(sessions, start=1):
        at = _longmemeval_time(date)
        for turn in session:
            if turn["role"] == "user" and turn["content"].strip():
                yield Item(turn["content"], thread=f"session_{number}", at=at), bool(turn.get("has_answer"))


def _longmemeval_time(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def _passage(paragraph: Record) -> Item:
    return Item(paragraph["paragraph_text"], title=paragraph["title"])


def _musique_question(record: Record, index: dict[Item, int]) -> Question:
    return Question(
        record["question"],
        frozenset(index[_passage(paragraph)] for paragraph in record["paragraphs"] if paragraph["is_supporting"]),
        category=f"{len(record['question_decomposition'])}-hop",
        answers=(record["answer"], *record["answer_aliases"]),
    )


def _facts(context: str) -> list[Item]:
    return [Item(text) for text in re.findall(r"^\d+\. (.+)$", context, flags=re.MULTILINE)]
