"""A wrong call says what is wrong and what to do, before any store is opened."""

import pytest

from graphmem import GraphMem, InvalidInput


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mem: GraphMem(user_id="ana"), "user_id: unknown name (did you mean user?)."),
        (lambda mem: GraphMem(llm_modl="m"), "llm_modl: unknown name (did you mean llm_model?)."),
        (lambda mem: mem.add("x", tag="a"), "tag: unknown name (did you mean tags?)."),
        (lambda mem: mem.add("x", user_id="a"), "belongs to a handle: mem.scope(user=...))."),
        (lambda mem: mem.add("x", colour="red"), "confidence, protected, collection, thread,"),
        (lambda mem: mem.add("x", importance=5), "importance: must be less than or equal to 1."),
        (lambda mem: mem.add([{"role": "user", "content": "Hi"}]), "for a conversation, add_messages."),
        (lambda mem: mem.add_many([{"title": "a"}]), "Item 0: text: must be given."),
        (lambda mem: mem.iter(limit=1), "limit: unknown name (the names are kinds,"),
        (lambda mem: mem.media.search("a", kind="image"), "kind: unknown name (did you mean kinds?)."),
        (lambda mem: mem.types.entity("my type", "A thing."), "name: must be a word such as"),
        (lambda mem: mem.documents.add("a.txt", encoding="morse"), "'morse' is not a text encoding"),
    ],
)
def test_a_wrong_call_names_the_remedy(call, message):
    with GraphMem(user="ana", lazy=True) as mem, pytest.raises(InvalidInput) as refusal:
        call(mem)
    assert message in str(refusal.value)
