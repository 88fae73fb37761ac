"""An OpenAI-compatible chat endpoint on loopback that answers as a test tells it to."""

import contextlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """An answer that is not plain JSON in a finished completion."""

    content: str | None = None
    status: int = 200
    headers: dict | None = None
    finish_reason: str = "stop"
    refusal: str | None = None


class ScriptedModel:
    PROMPT_TOKENS, COMPLETION_TOKENS = 100, 10

    def __init__(self):
        self.url = None
        self.reset()

    def reset(self):
        self.requests, self.headers, self.refuses = [], [], set()
        self._answers, self._asked = {}, []
        self.on("collection", {"description": "Some memories", "query_helper": "Anything"})
        self.on("enrich", lambda material: {"memories": [{"n": new["n"]} for new in material["new"]]})
        self.on("profile", {"profile": {}})
        self.on("episode", {"items": []})
        self.on("personality", dict.fromkeys(("traits", "tendencies", "language_style", "response_patterns"), ()))
        self.on("reflect", {"insights": [], "patterns": []})
        self.on("verdict", {"verdicts": []})

    def on(self, name, answer):
        """`answer` is a JSON value, a Raw, or a function from the material to either."""
        self._answers[re.sub(r"[^\w-]", "_", name)] = answer

    def asked(self, name):
        return [material for asked, material in self._asked if asked == re.sub(r"[^\w-]", "_", name)]

    @property
    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def answer(self, body):
        self.requests.append(body)
        form = body.get("response_format", {})
        if refused := self.refuses & {*body, form.get("type")}:
            return Raw(f"Unsupported parameter: {min(refused)}", 400)
        content = body["messages"][-1]["content"]
        name = form.get("json_schema", {}).get("name", "enrich")
        material = content if isinstance(content, str) else content[0]["text"]
        material = material if name.startswith("graphiti") else json.loads(material)
        self._asked.append((name, material))
        answer = self._answers.get(name, Raw(f"No script for {name}", 400))
        answer = answer(material) if callable(answer) else answer
        return answer if isinstance(answer, Raw) else Raw(json.dumps(answer))


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def base_url_of(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{httpd.server_port}/v1"
        finally:
            httpd.shutdown()


@contextlib.contextmanager
def scripted_model(model=None):
    model = model or ScriptedModel()

    class Handler(QuietHandler):
        def do_POST(self):
            model.headers.append(dict(self.headers))
            raw = model.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            message = {"role": "assistant", "content": raw.content, "refusal": raw.refusal}
            completion = {
                "choices": [{"index": 0, "message": message, "finish_reason": raw.finish_reason}],
                "usage": {"prompt_tokens": model.PROMPT_TOKENS, "completion_tokens": model.COMPLETION_TOKENS},
            }
            body = json.dumps(completion if raw.status == 200 else {"error": {"message": raw.content}}).encode()
            with contextlib.suppress(ConnectionError):
                self.send_response(raw.status)
                for name, value in {"Content-Type": "application/json", **(raw.headers or {})}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

    with base_url_of(Handler) as model.url:
        yield model


def for_each(entry):
    """A script for `enrich` from a function of one new text and the number of each text that was shown."""

    def answer(material):
        numbers = {shown["text"]: shown["n"] for shown in material["new"] + material["known"]}
        return {"memories": [{"n": new["n"]} | (entry(new["text"], numbers) or {}) for new in material["new"]]}

    return answer
