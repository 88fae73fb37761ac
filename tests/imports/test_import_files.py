"""Files as people save them. These need no store."""

import csv
import gc
import io
import json
import tracemalloc
import zipfile
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem import InvalidInput
from graphmem.ingest.imports import json_stream, sources
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Seen
from graphmem.model import limits
from graphmem.model.imports import ImportArgs
from tests.imports.samples import MARCH, chat, chatgpt, field, node, read, saved, zipped

CLEAN = 'text,date,tags,site\n"Oil the gate, twice",2026-03-04,home,north\nCafé opens at 9,2026-03-25,,south\n'
ROWS = [
    {"text": "Oil the gate, twice", "date": "2026-03-04", "tags": ["home"], "site": "north"},
    {"text": "Café opens at 9", "date": "2026-03-25", "site": "south"},
]
LINES = "\n".join(map(json.dumps, ROWS))
SPELLINGS = {
    "semi.csv": "text;date;tags;site\nOil the gate, twice;04.03.2026;home;north\nCafé opens at 9;25.03.2026;;south",
    "tabs.txt": "Text\tDate\tTags\tSite\rOil the gate, twice\t3/4/26\thome\tnorth\rCafé opens at 9\t3/25/26\t\tsouth\r",
    "excel.csv": "\ufeffsep=,\r\n" + CLEAN.replace("\n", ",\r\n") + ",,,,\r\n",
    "title.csv": "Notes,,,\n\n# exported today\n" + CLEAN.replace("north\n", "north\n\n  \n"),
    "words.csv": CLEAN.replace("text,date", " MEMORY , Created At").replace("2026-03-04", '"March 4, 2026"'),
    "short.csv": CLEAN.replace("2026-03-04", "4-Mar-26").replace("2026-03-25", "46106"),
    "lines.jsonl": f"\ufeff{LINES}\n\n".replace("\n", "\r\n"),
    "lines.json": LINES,
    "indented.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"count": 2, "my notes": ROWS}),
    "commas.jsonl": LINES.replace("}", ",},").replace("]", ", ]"),
    "pasted.txt": f"```json\n{json.dumps(ROWS)[:-1]},]\n```",
}


def essence(entries):
    return [(entry.id, entry.fields) for entry in entries]


@pytest.mark.parametrize("name", SPELLINGS)
def test_any_spelling_gives_the_memories_of_the_clean_file(tmp_path, name):
    clean = read(saved(tmp_path, "clean.csv", CLEAN))[0]
    assert field(clean, "at") == [datetime(2026, 3, 4), datetime(2026, 3, 25)]
    assert field(clean, "metadata") == [{"site": "north"}, {"site": "south"}]
    assert essence(read(saved(tmp_path, name, SPELLINGS[name]))[0]) == essence(clean)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "text,date\nA,01/02/2026\nB,03/03/2026", r"line 2: '01/02/2026' is ambiguous.*--day-first"),
        ("a.csv", "text,date\nA,13/02/2026\nB,02/13/2026\nC,1/2/2026", r"line 4.*day comes first in a.csv, line 2"),
        ("a.csv", "who,what\nAna,Rows", r"'who', 'what'.*--column text=NAME"),
        ("a.csv", 'text,date\nA,2026-01-01\n"B,2026-01-01\nC,2026-01-01', "line 3 has a quotation mark"),
        ("a.csv", "date,kind\n2026-01-01,note\n2026-01-02,fact", "no column named text"),
        ("a.csv", CLEAN.encode("cp1252"), "not utf-8 text.*--encoding"),
        ("a.csv", "text\nA".encode("utf-16-le"), "UTF-16"),
        ("a.json", '[\n{"text": "A"},\n{"text": "B" "x": 1}]', "line 3, column 14 is not valid JSON"),
        ("a.json", '[{"text": "A"}, {"text": "B"}', "cut short"),
        ("a.zip", b"PK\x03\x04 and no more", "damaged zip"),
        ("a.xlsx", b"PK\x03\x04", "Save the sheet as CSV"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_damaged_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(saved(tmp_path, name, content))


def test_json_that_is_nested_too_deeply_is_refused(tmp_path, request):
    # At the recursion limit, the finalizer of another test's garbage would fail, and pytest would blame this one.
    gc.disable()
    request.addfinalizer(gc.enable)
    with pytest.raises(InvalidInput, match="nested"):
        read(saved(tmp_path, "a.json", "[" * 100_000))


def test_options_settle_what_a_file_leaves_open(tmp_path):
    path = saved(tmp_path, "a.csv", "Wann,Was,User\n01/02/2026,Grüße,Bo".encode("cp1252"))
    options = {"encoding": "cp1252", "columns": {"text": "Was", "at": "Wann", "speaker": "User"}}
    (entry,), _ = read(path, day_first=False, **options)
    assert (entry.fields["text"], entry.fields["speaker"], entry.user) == ("Grüße", "Bo", None)
    assert entry.fields["at"] == datetime(2026, 1, 2)
    assert field(read(path, day_first=True, **options)[0], "at") == [datetime(2026, 2, 1)]
    with pytest.raises(InvalidInput, match="'Titel', which was named for title"):
        read(saved(tmp_path, "b.csv", CLEAN), columns={"title": "Titel"})


@pytest.mark.parametrize(
    "spelled",
    [MARCH, MARCH * 1000, f"{MARCH}.0", "2026-03-04 10:15Z", "Wed, 04 Mar 2026 05:15:00 EST", "4/3/2026 10:15 AM UTC"],
)
def test_instants(spelled):
    assert Dates(UTC, True).read(spelled, "") == datetime(2026, 3, 4, 10, 15, tzinfo=UTC)


def test_bad_rows_are_reported_and_the_rest_go_on(tmp_path):
    table = (
        "text,date,time,importance\nA,2026-03-04,5:30 pm,80%\nB,yesterday\nC,31/02/2026\n,2026-01-01\nD,,,high\nE,,,,x"
    )
    entries, remarks = read(saved(tmp_path, "a.csv", table + "\nTotal,,,0.8"))
    assert field(entries, "text") == ["A", "D"]
    assert (entries[0].fields["at"], entries[0].fields["importance"]) == (datetime(2026, 3, 4, 17, 30), 0.8)
    assert entries[1].fields["metadata"] == {"importance": "high"}
    assert [remark.place[12] for remark in remarks if remark.skipped] == ["3", "4", "5", "7", "8"]

    entries, remarks = read(saved(tmp_path, "a.jsonl", '{"text": "A"}\n{"text": "B\n{"text": "C"}\n7\n{"text": "D'))
    assert field(entries, "text") == ["A", "C"]
    assert [remark.place[:15] for remark in remarks] == ["a.jsonl, line 2", "a.jsonl, line 4", "a.jsonl, line 5"]


def test_only_commas_outside_strings_are_dropped(tmp_path):
    assert field(read(saved(tmp_path, "a.json", r'{"notes": ["a\",]", "b, }",],}'))[0], "text") == ['a",]', "b, }"]


def test_one_column_and_plain_text(tmp_path):
    assert field(read(saved(tmp_path, "a.csv", 'Notes\n\nnote\nSalt, then pepper\n"Two\nlines"'))[0], "text") == [
        "Salt, then pepper",
        "Two\nlines",
    ]
    path = saved(tmp_path, "list.txt", "- Likes tea \r\n\r\n2. Owns a kayak\r\n")
    assert field(read(path)[0], "text") == ["- Likes tea\n\n2. Owns a kayak"]
    assert field(read(path, format="lines")[0], "text") == ["Likes tea", "Owns a kayak"]


WORDS = st.text(st.characters(categories=["L", "N", "P", "Zs"], include_characters='\n\t,;|"'), max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(JSON, max_size=5), st.sampled_from([None, 1]), st.integers(1, 40), st.booleans())
def test_json_is_read_the_same_wherever_a_chunk_ends(values, indent, chunk, escaped):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_CHUNK", chunk)
        text = io.StringIO(json.dumps(values, indent=indent, ensure_ascii=escaped))
        assert [record.value for record in json_stream.JsonStream(text, "").records()] == values


@given(st.lists(WORDS.map(lambda words: f"a{words}z"), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path, texts, separator):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    assert field(read(saved(tmp_path, "a.csv", table.getvalue()))[0], "text") == texts


def test_chatgpt_keeps_what_the_user_saw(tmp_path):
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://x"}
    nodes = [
        node("s", "root", "system", ""),
        node("u", "s", "user", picture, "What bird is this?"),
        node("t", "u", "assistant", content={"content_type": "thoughts", "thoughts": []}),
        node("c", "t", "assistant", "search('bird')", recipient="web"),
        node("o", "c", "tool", "Ten results"),
        node("b", "o", "assistant", "Watches birds.", recipient="bio", at=MARCH + 5),
        node("a", "b", "assistant", 'A \ue200entity\ue202["bird","wren",0]\ue201. \ue200cite\ue202turn0search3\ue201'),
        node("retry", "u", "assistant", "A robin.", at=MARCH + 9),
    ]
    entries, remarks = read(saved(tmp_path, "c.json", [chatgpt("c", None, *nodes, current="a")]))
    assert field(entries, "text") == ["[image]\nWhat bird is this?", "Watches birds.", "A wren."]
    assert [at.timestamp() for at in field(entries, "at")] == [MARCH, MARCH + 5, MARCH + 5]
    assert len(remarks) == 5
    lost = chatgpt("c", None, *nodes, current="gone")
    assert field(read(saved(tmp_path, "c.json", lost))[0], "text")[-1] == "A robin."


def test_claude_keeps_the_latest_branch_and_what_was_pasted(tmp_path):
    def said(id, parent, sender, second, *blocks, **more):
        at = f"2026-03-04T10:15:0{second}Z"
        return {"uuid": id, "parent_message_uuid": parent, "sender": sender, "created_at": at, "content": blocks} | more

    messages = [
        said("u", "0", "human", 0, text="Shorten it", attachments=[{"file_name": "", "extracted_content": "A poem"}]),
        said("first", "u", "assistant", 1, {"type": "text", "text": "No."}),
        said("second", "u", "assistant", 2, {"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": " Done."}),
    ]
    export = {
        "data/conversations.json": [{"uuid": "c", "name": "Poem", "chat_messages": messages}, {"chat_messages": [1]}],
        "data/memories.json": [{"conversations_memory": "Ana writes poems.", "project_memories": {}}],
        "data/users.json": [{"email_address": "ana@example.org"}],
    }
    entries, remarks = read(zipped(tmp_path / "claude.zip", export))
    assert field(entries, "text") == ["Shorten it\n\n[file: pasted]\nA poem", "Done.", "Ana writes poems."]
    assert field(entries, "role") == ["user", "assistant", None]
    assert [remark.reason[:16] for remark in remarks] == ["it is on a branc", "a field is missi", "the file holds n"]


def test_message_lists_in_each_usual_wrapping(tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}
    messages = [
        {"role": "user", "name": "Ana", "content": [{"type": "text", "text": "ok"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "Human", "content": "ok"},
        {"role": "user", "content": "ok"},
    ]
    once = [messages, {"messages": messages}, "\n".join(map(json.dumps, messages))]
    twice = [[messages, messages], f"{json.dumps(messages)}\n" * 2, f"{json.dumps({'messages': messages})}\n" * 2]
    for content, times in [*((each, 1) for each in once), *((each, 2) for each in twice)]:
        entries, _ = read(saved(tmp_path, "chat.json", content))
        assert field(entries, "text") == ["ok", "[calls clock({})]", "ok", "ok"] * times
        assert field(entries, "speaker")[:2] == ["Ana", None]
        assert (len(set(field(entries, "thread"))), len({entry.id for entry in entries})) == (times, 4 * times)


@pytest.mark.parametrize("wrapped", [False, True])
def test_memory_does_not_grow_with_the_export(tmp_path, monkeypatch, wrapped):
    monkeypatch.setattr(json_stream, "_CHUNK", 1 << 16)
    chats = [chat(f"c{number}", "Long. " * 10_000) for number in range(100)]
    path = zipped(
        tmp_path / "e.zip", {"conversations.json": {"user": "bo", "conversations": chats} if wrapped else chats}
    )
    with sources.opened(path, ImportArgs(), Dates(UTC, None)) as source:
        tracemalloc.start()
        owners = [entry.user for entry in source.read(Seen(), lambda *_: None)]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert owners == ["bo" if wrapped else None] * 100
    assert peak < 2_000_000


def test_limits(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", "[]")
        archive.filelist[0].file_size = 3_000_000_000
    with pytest.raises(InvalidInput, match="unpacks to 3,000,000,000 bytes"):
        read(tmp_path / "big.zip")
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    monkeypatch.setattr(json_stream, "_CHUNK", 100)
    for name, content in (("a.json", [{"text": "x" * 5000}]), ("a.csv", "text\n" + "x" * 5000)):
        with pytest.raises(InvalidInput, match="1,000 characters"):
            read(saved(tmp_path, name, content))
