import json
import os

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from graphmem.interfaces import tokens
from graphmem.interfaces.http.operations import operations
from tests.samples import picture
from tests.support import said

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))  # for each operation


def test_a_memory_over_http(service, mem, namespace):
    token = service.token(namespace=namespace, user="ana")
    added = service.call("add", {"text": "My locker is 12", "key": "locker", "at": "2026-01"}, token).json()
    service.call("update", {"id": added["id"], "title": "Gym"}, token)
    service.call("thread/append", {"id": "t", "messages": [said("Which locker?")]}, token, agent="bot")
    found = service.call("search", {"query": "locker", "kinds": "note"}, namespace=namespace, user="ana").json()
    assert ([hit["memory"]["title"] for hit in found["hits"]], found["warnings"]) == (["Gym"], [])
    assert "locker is 12" in str(service.call("thread/prompt", {"id": "t"}, token, agent="bot").json()["messages"])
    assert service.call("count", token=token).json() == mem.count() == 2
    answers = [
        service.call("get", {"id": "none"}, token),
        service.call("add", {"text": " "}, token),
        service.call("add", {"text": "x", "user": "bo"}, token),
        service.call("add", {"text": "x"}, usr="ana"),
        service.call("add", {"text": "x"}, namespace=namespace, agent="bot"),
        service.call("reflect", token=token),
    ]
    assert [(answer.status_code, answer.json()["error"]) for answer in answers] == [
        (404, "NotFound"), (400, "InvalidInput"), (400, "InvalidInput"),
        (400, "BadRequest"), (403, "ReadOnly"), (409, "NeedsLLM"),
    ]  # fmt: skip
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "image/png"}
    id = service.http.post("/v1/media/add", content=picture("red"), headers=headers).json()["id"]
    assert service.http.get("/v1/media/get", params={"id": id}, headers=headers).content == picture("red")
    mem.clear()


def test_a_report_over_http(service, mem, namespace):
    mem.add("My locker is 12")
    assert len(service.call("admin/report", {"report": "activity", "namespace": namespace}).json()) == 1
    assert service.call("admin/report", {"report": "names-together", "name": "Nobody"}).json() == []


def test_half_an_emoji_is_no_server_error(service, mem, namespace):
    mem.add("My locker is 12")
    headers = {"Authorization": f"Bearer {service.token(namespace=namespace, user='ana')}"}
    bodies = {
        "list": {"where": {"\ud83d": 1}},
        "documents/get": {"document": "\ud83d"},
        "entities/split": {"name": "\ud83d"},
    }
    for path, body in bodies.items():
        answer = service.http.post(
            f"/v1/{path}", content=json.dumps(body), headers=headers | {"Content-Type": "application/json"}
        )
        assert answer.status_code in (200, 400, 404), path


def test_it_wants_a_token_and_turns_other_pages_away(service):
    def status(token=service.secret, **headers):
        return service.http.post("/v1/count", headers={"Authorization": f"Bearer {token}", **headers}).status_code

    expired = tokens.issue(service.secret, tokens.Grant(service="api", scope={}, expires=1))
    forged = tokens.issue("another secret", tokens.Grant(service="api", scope={}))
    for_mcp = tokens.issue(service.secret, tokens.Grant(service="mcp", scope={}))
    assert [status(token) for token in ("x", expired, forged, for_mcp)] == [401] * 4
    assert (status(), status(Origin=service.url)) == (200, 200)
    assert [status(Origin="http://other.example"), status(Origin="null"), status(Host="other.example")] == [403] * 3
    assert (
        "access-control-allow-origin" not in service.http.options("/v1/count", headers={"Origin": "http://a"}).headers
    )
    assert service.http.post("/v1/add", content=iter([b"{}"])).status_code == 413
    paths = service.http.get("/openapi.json").json()["paths"]
    open_to_all = [
        path for path, ways in paths.items() if service.http.request(next(iter(ways)), path).status_code != 401
    ]
    assert open_to_all == ["/health"] and service.http.get("/health").json() == {"status": "ok"}
    metrics = service.http.get("/metrics", headers={"Authorization": f"Bearer {service.secret}"}).text
    assert "graphmem_database_up 1.0" in metrics and 'graphmem_request_seconds_count{route="/v1/count"' in metrics


def test_a_bound_token_reaches_nothing_of_another_users_on_any_route(service, root, namespace, tmp_path):
    bo = root.scope(namespace=namespace, user="bo")
    secret = bo.add("The Zanzibrand code", collection="private", external_id="private", thread="private")
    other = bo.concepts.define("private", "Zanzibrand too")
    bo.documents.add_text("Zanzibrand again", source="private")
    bo.profile.set(name="Zanzibrand")
    bo.scope(agent="bot").add("Zanzibrand with the bot")
    bo.scope(group="team").add("Zanzibrand in a group")
    bo.flush()
    before = bo.export(tmp_path / "before.jsonl").path.read_text().splitlines()[:-1]
    token = service.token(namespace=namespace, user="ana")
    values = {"ids": [secret.id, other.id], "target": other.id, "new": other.id, "relation": "extends", "query": "code"}
    values |= {
        "items": [],
        "messages": [],
        "actions": [],
        "text": "Mine",
        "state": 1,
        "paths": "private",
        "success": True,
    }
    escapes = [{"user": "bo"}, {"group": "team"}, {"groups": "team"}, {"namespace": "default"}, {"shared": True}]
    for operation in operations(root):
        needed = [name for name, field in operation.body.model_fields.items() if field.is_required()]
        for name in (secret.id, "private"):
            body = {field: values.get(field, name) for field in needed}
            answer = service.call(operation.path, body, token, **({"agent": "bot"} if name == "private" else {}))
            assert answer.status_code < 500 and "zanzibrand" not in answer.text.lower(), operation.path
            assert answer.status_code == 403 or not operation.is_for_the_owner
        assert {service.call(operation.path, body, token, **scope).status_code for scope in escapes} == {403}, body
    headers = {"Authorization": f"Bearer {token}"}
    assert service.http.get("/v1/media/get", params={"id": secret.id}, headers=headers).status_code == 404
    assert [
        service.http.get("/metrics", headers=headers).status_code,
        service.call("admin/browser", token=token).status_code,
    ] == [403] * 2
    assert service.call("count", token=service.token(namespace=namespace, agent="bot"), user="bo").status_code == 403
    bo.flush()
    assert bo.export(tmp_path / "after.jsonl").path.read_text().splitlines()[:-1] == before


@pytest.mark.parametrize("mode", list(GenerationMode))
def test_schemathesis_finds_no_server_error(service, namespace, mode):
    schema = schemathesis.openapi.from_dict(service.http.get("/openapi.json").json())
    for result in schema.exclude(path="/v1/admin/retry").get_all_operations():
        operation = result.ok()

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode, query={"namespace": namespace, "user": "fuzz"}))
        def answers(case):
            response = case.call(base_url=service.url, headers={"Authorization": f"Bearer {service.secret}"})
            assert response.status_code < 500, response.text

        try:
            answers()
        except Unsatisfiable:
            assert mode is GenerationMode.NEGATIVE  # it takes nothing that could be wrong
