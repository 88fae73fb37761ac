import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai import OpenAI
from typer.testing import CliRunner

from graphmem import GraphMem, InvalidInput, Tools
from graphmem.interfaces.cli import app
from graphmem.interfaces.tools import views
from tests.support import FILLER, said, texts

CODE = "def f(x):\r\n\treturn {'a': \"<b>\\n\"}  \n\n"


def save(tools, title, body, **more):
    return tools.call("create-memory", {"title": title, "body": body, **more})


def found(tools, query, name="search-memory", **more):
    return [result["text"] for result in tools.call(name, {"query": query, **more})["results"]]


def test_a_memory_from_creation_to_an_undone_delete(mem):
    tools = Tools(mem)
    created = save(tools, "A helper", CODE, uri="file:///f.py", kind="Snippet", collection="work.code", tags=None)
    id = created["id"]
    assert created == {"id": id, "near_duplicates": []}
    got = tools.call("get-memory", {"id": id})
    assert (got["body"], got["kind"], got["uri"], got["collection"]) == (CODE, "snippet", "file:///f.py", "work.code")
    assert tools.call("update-memory", json.dumps({"id": id, "body": "It was inlined."})) == {"id": id}
    assert (texts(mem.history(id)), found(tools, "helper")) == ([CODE, "It was inlined."], ["It was inlined."])
    assert tools.call("delete-memory", {"id": id})["status"] == "archived"
    assert found(tools, "helper") == [] and "no memory" in tools.call("get-memory", {"id": id})["error"]
    assert mem.restore(id).status == "current"
    assert Tools(mem, erase=True).call("delete-memory", {"id": id})["status"] == "erased"
    assert mem.count(status="any") == 0


def test_creating_reports_near_duplicates_and_masked_credentials(mem):
    tools = Tools(mem)
    mem.add_many(FILLER)
    first = save(tools, "Deploying", 'We deploy with "make ship" from the main branch.')
    again = save(tools, "How to deploy", "Deploy from the main branch with make ship.")
    assert first["near_duplicates"] == [] and [each["id"] for each in again["near_duplicates"]] == [first["id"]]
    assert save(tools, "Token", "ghp_" + "a1B2" * 9)["masked_credentials"]


def test_what_is_protected_hidden_or_anothers_stays_so(mem):
    mem = mem.scope(agent="bot")
    tools = Tools(mem, freedom="full", erase=True, hidden_kinds=["Diary", "concept"])
    workflow = mem.add("Release on Tuesdays", kind="workflow", protected=True)
    old = mem.add("My locker is 12, Wobblegong", kind="diary", key="locker", at="2026-01-01")
    mem.add("My locker is 31", key="locker")
    theirs = mem.scope(user="bo").add("The locker of Bo")
    system, message = mem.add_messages([{"role": "system", "content": "Be kind"}, said("Hello there")])
    for id in (workflow.id, old.id, theirs.id, system.id):
        assert "error" in tools.call("update-memory", {"id": id, "body": "Changed"})
        assert "error" in tools.call("delete-memory", {"id": id})
        assert "error" in save(tools, "Changed", "Changed", links=[{"relation": "contradicts", "id": id}])
    assert "error" in tools.call("update-memory", {"id": message.id, "body": "Changed"})
    for kind in ("diary", "diary ", "personality", " Profile"):
        assert "reserved" in save(tools, "Changed", "Changed", kind=kind)["error"]
    assert "no parameter 'user'" in tools.call("search-memory", {"query": "locker", "user": "bo"})["error"]
    seen = [
        tools.call("search-memory", {"query": "locker", **more})
        for more in ({}, {"kind": "diary"}, {"as_of": "2026-02"})
    ]
    seen += [tools.call("get-memory", {"id": old.id}), save(tools, "Locker", "My locker is 12")]
    assert "is 31" in str(seen) and "Wobblegong" not in str(seen) and "Bo" not in str(seen)
    assert "Changed" not in texts(mem.list()) and "define-concept" not in str(tools.schemas())
    assert mem.get(old).text == old.text


def test_a_protected_concept_is_neither_redefined_nor_given_parts(mem):
    tools, own = Tools(mem), mem.update(mem.concepts.define("Release", "On Tuesdays"), protected=True)
    assert "protected" in tools.call("define-concept", {"name": "Fix", "definition": "B", "parent": "release"})["error"]
    mem.archive(own)
    assert "protected" in tools.call("define-concept", {"name": "Release", "definition": "Never"})["error"]
    assert texts(mem.list(status="any")) == ["On Tuesdays"]


def test_what_an_agent_has_deleted_is_not_shown_beside_a_hit(mem):
    tools, old = Tools(mem), mem.add("My locker is 12", key="locker", at="2026-01")
    mem.add("My locker is 31", key="locker")
    tools.call("delete-memory", {"id": old.id})
    assert "is 12" not in str(tools.call("search-memory", {"query": "locker"}))


def test_an_update_with_a_bad_link_changes_nothing(mem):
    id = mem.add("Before").id
    change = {"id": id, "body": "After", "links": [{"relation": "extends", "id": id}]}
    assert "error" in Tools(mem, freedom="full").call("update-memory", change) and mem.get(id).text == "Before"


@pytest.mark.parametrize("single", [False, True])
def test_freedom_sets_the_parameters(mem, single):
    def parameters(freedom):
        schemas = Tools(mem, freedom=freedom, single=single).schemas("responses")
        for schema in schemas:
            jsonschema.Draft202012Validator.check_schema(schema["parameters"])
            assert not any(word in json.dumps(schema) for word in ("anyOf", "oneOf", "allOf", "$ref"))
        return {schema["name"]: set(schema["parameters"]["properties"]) for schema in schemas}

    name = "memory" if single else "search-memory"
    least, usual, most = (parameters(freedom)[name] for freedom in ("minimal", "standard", "full"))
    assert least < usual < most and most - usual >= {"depth", "recency", "since", "until"}
    assert single or least == {"query"}
    arguments = {"query": "kayak", "depth": 1} | ({"action": "search-memory"} if single else {})
    assert "no parameter" in Tools(mem, single=single).call(name, arguments)["error"]
    assert Tools(mem, single=single, freedom="full").call(name, arguments) == {"results": []}
    with pytest.raises(InvalidInput, match="freedom"):
        Tools(mem, freedom="all")


def test_an_agent_with_no_user_is_offered_no_writes(root, namespace):
    names = [offer.name for offer in Tools(root.scope(namespace=namespace, agent="bot")).offers]
    assert "search-memory" in names and not {"create-memory", "delete-memory", "define-concept"} & set(names)


def test_output_is_bounded_and_says_how_to_get_more(root, namespace):
    with GraphMem(namespace=namespace, user="ana", embedding_model="none", worker=False) as mem:
        tools = Tools(mem)
        mem.add_many({"text": f"Kayak note {n}: " + 'a "long" paddle, ' * 45, "title": "T" * 4000} for n in range(40))
        body = "".join(f"Line {n} of the kayak log.\n" for n in range(8000))
        id = save(tools, "Log", body)["id"]
        for more in ({}, {"limit": 30}):
            result = tools.call("search-memory", {"query": "kayak", **more})
            assert (
                result["results"]
                and views.size(result) < views.MOST_CHARACTERS
                and "more matches" in str(result["notes"])
            )
        pages = [tools.call("get-memory", {"id": id})]
        while "next_offset" in pages[-1]:
            pages.append(tools.call("get-memory", {"id": id, "offset": pages[-1]["next_offset"]}))
        assert "".join(page["body"] for page in pages) == body and max(map(views.size, pages)) < views.MOST_CHARACTERS
        mem.clear()


@given(st.text(), st.integers(6, 40))
def test_a_cut_text_fits_and_makes_progress(text, characters):
    kept = views.cut(text, characters)
    assert text.startswith(kept) and views.size(kept) <= characters + 2 and bool(kept) == bool(text)


def test_conversations_concepts_and_documents(mem):
    tools = Tools(mem)
    mem.add("The ferry leaves at nine")
    mem.add_messages([said("Book the ferry")])
    mem.documents.add_text("# Timetable\n\nNo ferry on Sundays.", title="Port")
    assert found(tools, "ferry", "search-conversation") == ["Book the ferry"]
    (hit,) = tools.call("search-documents", {"query": "ferry"})["results"]
    assert (hit["title"], hit["place"][:9]) == ("Port", "Timetable")
    tools.call("define-concept", {"name": "Fleet", "definition": "Our boats"})
    tools.call("define-concept", {"name": "Skua", "definition": "The small one", "parent": "fleet"})
    assert tools.call("look-up-concept", {"name": "skua"})["part_of"] == ["Fleet"]
    mem.update(mem.concepts.get("Fleet"), protected=True)
    assert "protected" in tools.call("define-concept", {"name": "fleet", "definition": "Gone"})["error"]
    assert "secret" in tools.call("read-guide", {"name": tools.call("list-guides")["guides"][0]["name"]})["text"]


def test_the_web_is_searched_only_with_a_provider(mem):
    class Searxng(BaseHTTPRequestHandler):
        def do_GET(self):
            asked = parse_qs(urlsplit(self.path).query)
            self.send_response(200 if asked["format"] == ["json"] else 403)
            self.end_headers()
            self.wfile.write(
                json.dumps({"results": [{"title": asked["q"][0], "url": "u", "content": "c"}] * 9}).encode()
            )

        def log_message(self, *_):
            pass

    assert "no tool 'search-web'" in Tools(mem).call("search-web", {"query": "tides"})["error"]
    assert Tools(mem, web_search=lambda _: 1 / 0).call("search-web", {"query": "tides"})["retry"]
    with HTTPServer(("127.0.0.1", 0), Searxng) as httpd:
        threading.Thread(target=httpd.handle_request).start()
        with GraphMem(searxng_url=f"http://127.0.0.1:{httpd.server_port}", lazy=True) as online:
            result = Tools(online).call("search-web", {"query": "tides & times"})
    assert result == {"results": [{"title": "tides & times", "url": "u", "text": "c"}] * 5}


async def test_the_dispatcher_answers_both_apis_and_leaves_other_tools_alone(mem, partner):
    tools, client = Tools(mem), OpenAI(base_url=partner.url, api_key="none")
    partner.script = [("create-memory", {"title": "Tea", "body": "Ana takes lemon"}), ("weather", {})]
    partner.script += [("search-memory", {"query": "lemon"})]
    messages = [
        client.chat.completions.create(model="m", messages=[], tools=tools.schemas()).choices[0].message for _ in "12"
    ]
    (result,) = tools.dispatch(messages[0])
    assert (result["role"], result["tool_call_id"], tools.dispatch(messages[1])) == ("tool", "call1", [])
    (result,) = await tools.adispatch(client.responses.create(model="m", input="?", tools=tools.schemas("responses")))
    assert result["call_id"] == "call3" and "Ana takes lemon" in result["output"]
    assert "JSON object" in tools.call("search-memory", '{"query": ')["error"]


@pytest.mark.parametrize("who", [[], ["--user", "ana"]])
def test_a_project_is_one_repository_and_still_reads_the_users_own(root, namespace, tmp_path, monkeypatch, who):
    def graphmem(folder, *arguments):
        monkeypatch.chdir(tmp_path / folder)
        return CliRunner().invoke(app, [*arguments, "--namespace", namespace, *who])

    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@b", *arguments], cwd=tmp_path, check=True)

    git("init", "-q", "one")
    git("init", "-q", "two")
    git("-C", "one", "commit", "-q", "--allow-empty", "-m", "First")
    git("-C", "one", "worktree", "add", "-q", "../branch")
    graphmem(".", "add", "I indent with tabs")
    graphmem("one", "add", "This code is indented with spaces", "--project", "--agent", "editor")
    seen = graphmem("branch", "search", "indent", "--project").stdout
    assert "tabs" in seen and "spaces" in seen
    for elsewhere in (graphmem("two", "search", "indent", "--project"), graphmem("one", "search", "indent")):
        assert "tabs" in elsewhere.stdout and "spaces" not in elsewhere.stdout
    assert "spaces" in graphmem("two", "list", "--project-dir", str(tmp_path / "one")).stdout
    assert "no git repository" in str(graphmem(".", "list", "--project").exception)
    assert root.scope(namespace=namespace, project=str(tmp_path / "one"), user="bo").count() == 0
