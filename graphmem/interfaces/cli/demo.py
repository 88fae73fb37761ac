"""A short story that shows what graphmem does. It lives in a namespace of its own."""

from collections.abc import Iterator
from typing import NamedTuple

import typer

from graphmem.client import GraphMem
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common
from graphmem.model.records import Hit, Related

NAMESPACE = "graphmem-demo"

_NOTES = [
    ("2026-01-05", "I run a small bakery by the harbour."),
    ("2026-01-12", "Our rye flour comes from Tallow Mill."),
    ("2026-01-19", "Tallow Mill belongs to Oriel Vance."),
    ("2026-01-26", "Oriel Vance only picks up the phone before nine in the morning."),
    ("2026-02-02", "I cycle to work, whatever the weather."),
    ("2026-02-09", "The shop opens at 7:00."),
    ("2026-02-16", "Autolyse means resting flour and water before the salt goes in."),
    ("2026-02-23", "I give every sourdough an autolyse of forty minutes."),
    ("2026-03-02", "I keep bees."),
    ("2026-03-09", "I keep bees on the roof of the shop."),
    ("2026-03-16", "I enjoy sea swimming."),
    ("2026-04-20", "I enjoy sea swimming."),
    ("2026-05-04", "The shop now opens at 6:30."),
]
_QUESTIONS = [
    ("By meaning, with no word in common", "Does she commute on a bike?", 1),
    ("Two hops away, through the names in between", "When can I call the owner of our rye supplier?", 3),
    ("A corrected fact: the old one is kept, but no longer answers", "When does the shop open?", 1),
]
_FOUND_BY_WORDING = ("extends", "defines", "merged_from")


class Scene(NamedTuple):
    heading: str
    question: str
    hits: list[Hit]


def demo(common: Common) -> None:
    """Tell a short story and ask questions about it. Your own memories are not touched."""
    with common.open(namespace=NAMESPACE, user="mirren", worker=True) as mem:
        mem.clear()
        mem.add_many({"text": text, "at": at} for at, text in _NOTES)
        mem.flush()
        scenes = [
            Scene(heading, question, mem.search(question, limit=limit)) for heading, question, limit in _QUESTIONS
        ]
        texts = {memory.id: memory.text for memory in mem.iter(status="any")}
        links = _links(mem, list(texts))
    result = {"searches": [scene._asdict() for scene in scenes], "relations": links}
    output.show(common.as_json, result, _story(scenes, links, texts))


def _links(mem: GraphMem, ids: list[str]) -> list[Related]:
    return [link for id in ids for link in mem.related(id, relations=_FOUND_BY_WORDING)]


def _story(scenes: list[Scene], links: list[Related], texts: dict[str, str]) -> Iterator[str]:
    yield typer.style("Mirren, a baker, tells her assistant a few things over the spring", bold=True)
    yield from (f"  {output.dim(at)}  {text}" for at, text in _NOTES)
    for scene in scenes:
        yield f"\n{typer.style(scene.heading, bold=True)}\n  > {scene.question}"
        for hit in scene.hits:
            yield f"  {hit.score:.2f}  {hit.memory.text}"
            yield from (output.dim(f"        via “{texts[step.source]}” ({step})") for step in hit.why.path)
            yield from (output.dim(f"        replaces “{old.text}”") for old in hit.replaces)
    yield "\n" + typer.style("Relations that were found in the background, with no LLM", bold=True)
    for link in links:
        yield f"  “{texts[link.source]}” {link.relation.upper()} “{link.memory.text}” ({link.memory.at:%Y-%m-%d})"
    yield f'\nAsk your own: graphmem search "Who keeps bees?" --namespace {NAMESPACE} --user mirren'
