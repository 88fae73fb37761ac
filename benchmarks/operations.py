"""One round of the public operations, named as the HTTP API names them. It leaves the store as it found it."""

from collections.abc import Callable, Iterator
from typing import Any

from graphmem import AsyncGraphMem, GraphMem

# Takes "collections/tree", or "search: a variant", and the arguments. Gives the result as JSON.
Call = Callable[..., Any]
_TAGGED = {"tags": ["timed"], "metadata": {"site": "north"}}


def invoke(mem: GraphMem | AsyncGraphMem, path: str, given: dict[str, Any]) -> Any:
    *parts, name = path.split("/")
    holder = mem.thread(given.pop("id")) if parts == ["thread"] else getattr(mem, parts[0]) if parts else mem
    return getattr(holder, name)(**given)


def round_of(call: Call, texts: Iterator[str], questions: Iterator[str]) -> None:
    first, second, third = (call("add", text=next(texts), external_id=f"timed {n}", **_TAGGED)["id"] for n in range(3))
    call("add_many: 10", items=[{"text": next(texts), **_TAGGED} for _ in range(10)])
    _reads(call, first, questions)
    _changes(call, texts, first, second, third)
    _threads(call, texts, questions)
    _collections(call, first)
    _knowledge(call, texts, questions)
    for path in "spaces kinds conflicts merges jobs/list rules/list forgetting/policy supervision/pending".split():
        call(path)
    for path in "spaces stats jobs unreviewed conflicts merges".split():
        call(f"admin/{path}")
    call("delete", id=third)
    call("clear: by tag", tags=["timed"])


def _reads(call: Call, id: str, questions: Iterator[str]) -> None:
    variants = {
        "after a write": {},
        "by kind": {"kinds": ["note"]},
        "by a rare tag": {"tags": ["timed"]},
        "by rare metadata": {"where": {"site": "north"}},
        "with a hint": {"hint": "travel plans"},
        "as of now": {"as_of": "today"},
    }
    for name, options in variants.items():
        call(f"search: {name}", query=next(questions), **options)
    call("search", query=next(questions))
    call("context", query=next(questions))
    for path in ("get", "duplicates", "history", "related", "shared_with"):
        call(path, id=id)
    call("find", external_id="timed 0")
    call("list")
    call("list: by a rare tag", tags=["timed"])
    call("count")


def _changes(call: Call, texts: Iterator[str], first: str, second: str, third: str) -> None:
    call("update", id=first, text=next(texts))
    for path in ("link", "unlink"):
        call(path, source=first, relation="extends", target=second)
    call("supersede", old=second, new=third)
    call("restore", id=second)
    call("archive", id=third)
    call("unmerge", id=call("merge", ids=[first, second])["id"])
    call("feedback", id=first, liked=True)
    for path in ("share", "unshare"):
        call(path, id=first, user="a friend")


def _threads(call: Call, texts: Iterator[str], questions: Iterator[str]) -> None:
    roles = ("user", "assistant")
    call("add_messages: 2", messages=[{"role": role, "content": next(texts)} for role in roles], thread="timed")
    call("thread/append", id="timed", messages={"role": "user", "content": next(questions)})
    call("thread/checkpoint", id="timed", state={"step": 1})
    call("thread/search", id="timed", query=next(questions))
    call("thread/window", id="timed", max_tokens=500)
    for name in ("recent", "prompt", "summary", "state", "info"):
        call(f"thread/{name}", id="timed")
    call("threads")
    call("thread/delete", id="timed")


def _collections(call: Call, id: str) -> None:
    call("collections/create", path="timed.inner")
    call("collections/file", id=id, path="timed.inner")
    call("search: in a collection", query="What was planned?", collection="timed")
    call("collections/tree")
    call("collections/get", path="timed")
    call("collections/unfile", id=id, path="timed.inner")
    call("collections/rename", path="timed.inner", name="other")
    for path in ("timed.other", "timed"):
        call("collections/delete", path=path)


def _knowledge(call: Call, texts: Iterator[str], questions: Iterator[str]) -> None:
    call("concepts/define", name="Timed idea", definition=next(texts))
    call("concepts/get", concept="Timed idea")
    call("concepts/tree")
    call("concepts/delete", concept="Timed idea")
    text = "\n\n".join(next(texts) for _ in range(30))
    document = call("documents/add_text: 30 paragraphs", text=text, title="Timed")["id"]
    call("documents/list")
    for name in ("get", "passages", "delete"):
        call(f"documents/{name}", document=document)
    call("entities/list")
    call("profile/set", name="Ana")
    call("profile")
    call("profile/delete")
    episode = call("episodes/record", context=next(texts), actions=["Asked"], outcome=next(texts), success=True)
    call("episodes/examples", task=next(questions))
    call("delete", id=episode["id"])
