import hashlib
import json
import os

import pytest
from typer.testing import CliRunner

from graphmem import InvalidInput, NotFound, ReadOnly
from graphmem.interfaces.cli import app
from graphmem.language.gists import SUMMARY_CHARACTERS, sentences
from tests.papers import paged, paragraphs, pdf, watch_embedder
from tests.support import holders_of

HANDBOOK = "# Handbook\n\nDoors open at eight.\n\n## Parking\n\nVisitors park on level 2.\n"


def states(outcomes):
    return {os.path.basename(outcome.source): outcome.state for outcome in outcomes}  # noqa: PTH119


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "handbook.md").write_text(HANDBOOK)
    return path


def test_a_file_from_add_to_delete(mem, file, cypher, monkeypatch):
    added = mem.documents.add(file, tags=["office"])
    assert (added.title, added.source, added.uri, added.kind) == ("Handbook", str(file), file.as_uri(), "document")
    assert added.checksum == hashlib.sha256(file.read_bytes()).hexdigest()
    assert added.summary == "Doors open at eight. Visitors park on level 2."
    assert [str(part.place) for part in mem.documents.passages(file)] == [
        "Handbook, line 1",
        "Handbook > Parking, line 5",
    ]
    monkeypatch.chdir(file.parent)
    assert mem.documents.add("./handbook.md").id == added.id and len(mem.history(added)) == 1

    file.write_text(HANDBOOK.replace("eight.", "nine.\n\nWrenfeather has the key."))
    assert states(mem.documents.check()) == {"handbook.md": "changed"}
    assert [one.id for one in mem.documents.list(needs_update=True)] == [added.id] and len(mem.history(added)) == 1
    assert states(mem.documents.refresh(added.id)) == {"handbook.md": "updated"}
    fresh = mem.documents.get(added)
    assert (fresh.needs_update, fresh.tags, "Wrenfeather" in fresh.summary) == (False, ["office"], True)
    assert "Handbook > Parking, line 7]" in str(mem.context("where do visitors park?"))

    file.unlink()
    assert states(mem.documents.refresh()) == states(mem.documents.check()) == {"handbook.md": "missing"}
    assert mem.documents.get(file).text == fresh.text and "no such file" in mem.documents.get(file).problem
    mem.flush()
    assert mem.documents.delete(file).count == 1
    assert holders_of(cypher, "Wrenfeather") == holders_of(cypher, added.id) == []


def test_one_paragraph_of_a_200_page_pdf(mem, tmp_path, monkeypatch, cypher):
    body, file = paragraphs(140), tmp_path / "report.pdf"
    body[100] += " The zeppelin hangar is leased."
    file.write_bytes(pdf(paged(body, 4)))
    document = mem.documents.add(file)
    embedded = watch_embedder(monkeypatch)
    body.insert(30, " ".join(paragraphs(2, seed=5))[:700])
    file.write_bytes(pdf(pages := paged(body, 4)))
    mem.documents.refresh()
    assert len(pages) >= 200 and 1 <= len(embedded) <= 3
    page = next(number for number, text in enumerate(pages, 1) if "zeppelin" in text)
    assert mem.search("zeppelin")[0].place.page == page > 100
    assert mem.documents.get(document).text.count("Annual report") == 1
    (stored,) = cypher("MATCH (:Memory {id: $id})-[:HAS_PASSAGE]->(p) RETURN count(p.embedding) AS n", id=document.id)
    assert 0 <= stored["n"] - len(mem.documents.passages(document)) <= 3


def test_a_title_follows_the_source_unless_a_person_gave_it(mem, file):
    mem.documents.add(file)
    file.write_text("# Manual\n\nNew.")
    assert mem.documents.add(file).title == "Manual"
    assert mem.documents.add(file, title="Mine").title == "Mine"
    file.write_text("# Guide\n\nNewer.")
    assert mem.documents.add(file).title == "Mine"


def test_strings(mem):
    first = mem.documents.add_text("<h1>Rules</h1><p>No dogs.</p>", source="rules", format="html")
    second = mem.documents.add_text("No cats.", source="rules", title="House rules")
    assert (first.title, second.id, mem.documents.get("rules").text) == ("Rules", first.id, "No cats.")
    other = mem.documents.add_text(HANDBOOK)
    assert mem.documents.add_text(HANDBOOK).id == other.id and mem.documents.check() == []
    assert [one.id for one in mem.documents.list(after=first)] == [other.id]
    with pytest.raises(InvalidInput, match="given as text"):
        mem.documents.refresh(first)


def test_a_folder_reports_each_file_and_goes_on(mem, tmp_path):
    folder = tmp_path / "in"
    files = {"a.txt": b"Alpha.", "bad.pdf": b"%PDF-1.4 no", "latin.txt": b"caf\xe9", "empty.md": b"", "x.png": b"x"}
    files |= {"deep/B.MD": b"# Beta", ".env.txt": b"hidden", ".git/c.txt": b"hidden", "../outside/d.txt": b"outside"}
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    (folder / "out").symlink_to(tmp_path / "outside")
    (folder / "out.txt").symlink_to(tmp_path / "outside" / "d.txt")
    assert states(mem.documents.add_folder(folder, tags="box")) == {
        **dict.fromkeys(["a.txt", "B.MD"], "added"),
        **dict.fromkeys(["bad.pdf", "latin.txt", "empty.md"], "failed"),
        **dict.fromkeys(["x.png", "out", "out.txt"], "skipped"),
    }
    assert mem.documents.add(folder / "latin.txt", encoding="cp1252").text == "café"
    (folder / "a.txt").unlink()
    again = states(mem.documents.add_folder(folder))
    assert [again[name] for name in ("a.txt", "B.MD", "latin.txt")] == ["missing", "unchanged", "unchanged"]
    (folder / "a.txt").symlink_to(tmp_path / "outside" / "d.txt")
    assert states(mem.documents.refresh())["a.txt"] == "failed"
    assert [one.text for one in mem.documents.list(tags=["box"])] == ["Alpha.", "# Beta"]


def test_places_stay_right_around_masked_credentials(mem, cypher):
    key = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo0NTY3ODkw\n" * 4
        + "-----END PRIVATE KEY-----"
    )
    token, body = "ghp_" + "a1B2" * 9, "\n\n".join(paragraphs(5))
    text = f"# Keys {token}\n\n{key}\n\n{body}\n\n## Ferry\n\nIt leaves at dawn."
    document = mem.documents.add_text(text)
    assert holders_of(cypher, token) == []
    for part in mem.documents.passages(document)[1:]:
        assert part.text.split("\n")[0] in text.split("\n")[part.place.line - 1]
    assert (part.text[:8], part.place.heading) == ("## Ferry", "Keys [masked: GitHub token] > Ferry")


def test_documents_stay_in_their_space(mem, file):
    document = mem.scope(group="kb").documents.add(file)
    for call in ("get", "passages", "check", "refresh", "delete"):
        for given in (document, document.id, file):
            with pytest.raises(NotFound):
                getattr(mem.documents, call)(given)
    with pytest.raises(ReadOnly):
        mem.scope(groups=["kb"]).documents.refresh(file)
    assert mem.scope(user="bo", group="kb").documents.refresh() == []
    mem.add("Only called a document.", kind="document", uri=file.as_uri())
    assert mem.documents.refresh() == [] and mem.documents.list()[0].summary == "Only called a document."


@pytest.mark.parametrize(
    ("source", "error", "says"),
    [
        ("no-such-file.md", NotFound, "no-such-file.md: There is no such file"),
        (".", InvalidInput, "add_folder"),
        ("# Title\n\nText", InvalidInput, "add_text"),
        ("file:///no-such-file.md", InvalidInput, "Only http"),
        ("", InvalidInput, "path or a URL"),
        (None, InvalidInput, "path or a URL"),
    ],
)
def test_bad_sources(mem, source, error, says):
    with pytest.raises(error, match=says):
        mem.documents.add(source)


def test_the_summary_is_drawn_from_start_to_end(mem):
    text = "\n\n".join(paragraphs(25))
    summary = mem.documents.add_text(text).summary
    places = [text.index(sentence) for sentence in sentences(summary)]
    assert places == sorted(places) and places[0] < len(text) / 4 and places[-1] > len(text) * 3 / 4
    assert len(summary) <= SUMMARY_CHARACTERS


def test_a_model_rolls_the_summary_up_within_its_cap(smart, model, monkeypatch):
    monkeypatch.setattr("graphmem.evolve.document_summary._PART_CHARACTERS", 500)
    model.on("document_summary", lambda asked: {"summary": f"{sentences(asked['text'])[1]} Zorro flew to Mars."})
    smart.documents.add_text("Hushwater. " * 100, enrich=False)
    smart.documents.add_text(HANDBOOK)
    document = smart.documents.add_text("\n\n".join(paragraphs(20)))
    assert smart.flush().failed == 0
    *parts, whole = model.asked("document_summary")
    assert len(parts) == 8 and all(sentences(part["text"])[1] in whole["text"] for part in parts)
    assert max(len(part["text"]) for part in parts) <= 500 and "Hushwater" not in model.heard
    assert smart.get(document).summary == sentences(whole["text"])[1]
    assert smart.update(document, "Nothing is left.").summary == "Nothing is left."


def test_an_answer_that_is_only_the_title_leaves_the_extract(smart, model):
    model.on("document_summary", {"summary": "The document describes Harbour rules."})
    document = smart.documents.add_text("\n\n".join(paragraphs(3)), title="Harbour rules")
    assert smart.flush().failed == 0 and model.asked("document_summary")
    assert smart.get(document).summary == document.summary


def test_the_command(root, namespace, file):
    def run(*arguments, code=0, **options):
        result = CliRunner().invoke(app, ["documents", *map(str, arguments), "--namespace", namespace], **options)
        assert result.exit_code == code, result.output
        return result.stdout

    assert "1 added." in run("add", file.parent, "--tag", "office")
    assert json.loads(run("add", "-", "--title", "Note", "--json", input="Some text."))["title"] == "Note"
    file.write_text(HANDBOOK + "More.")
    assert "1 changed." in run("check")
    assert "[needs update] Handbook" in run("list", "--needs-update")
    assert "1 updated." in run("refresh", file)
    assert "Handbook > Parking, line 5" in run("get", file, "--passages")
    file.unlink()
    assert "missing" in run("check", code=1) and "no such file" in run("get", file)
    assert "Deleted 1" in run("delete", file)
