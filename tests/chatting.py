"""OpenAI's chat completions and responses on loopback, streamed or whole, from a script of answers."""

import contextlib
import json

from tests.scripted import QuietHandler, base_url_of


class Partner:
    """Each entry of `script` is a text, or a tool's name and arguments. After those it numbers its answers."""

    def __init__(self):
        self.script, self.requests, self.url = [], [], None

    def next(self, body):
        self.requests.append(body)
        return self.script.pop(0) if self.script else f"Answer number {len(self.requests)} it is."


def _completion(answer, number, stream):
    if isinstance(answer, str):
        message = {"role": "assistant", "content": answer}
        deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in _pieces(answer))]
    else:
        call, arguments = {"id": f"call{number}", "type": "function"}, json.dumps(answer[1])
        message = {
            "role": "assistant",
            "tool_calls": [call | {"function": {"name": answer[0], "arguments": arguments}}],
        }
        pieces = [
            call | {"function": {"name": answer[0]}},
            *({"function": {"arguments": a}} for a in _pieces(arguments)),
        ]
        deltas = [{"role": "assistant", "tool_calls": [{"index": 0, **piece}]} for piece in pieces]
    if not stream:
        return {"id": "c", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    return [{"id": "c", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": d}]} for d in deltas]


def _response(answer, number, stream):
    if isinstance(answer, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    else:
        item = {
            "type": "function_call",
            "call_id": f"call{number}",
            "name": answer[0],
            "arguments": json.dumps(answer[1]),
        }
    response = {"id": f"resp{number}", "output": [item]}
    if not stream:
        return response
    return [
        {"type": "response.created", "response": response | {"output": []}},
        *(
            {"type": "response.output_text.delta", "delta": piece}
            for piece in _pieces(answer if isinstance(answer, str) else "")
        ),
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


@contextlib.contextmanager
def chat_partner():
    partner = Partner()

    class Handler(QuietHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if "response_format" in body and body["model"] != "parsing":
                return self.send_error(400)
            form = _response if self.path.endswith("responses") else _completion
            answer = form(partner.next(body), len(partner.requests), body.get("stream"))
            text = (
                "".join(f"data: {json.dumps(event)}\n\n" for event in answer)
                if body.get("stream")
                else json.dumps(answer)
            )
            with contextlib.suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream" if body.get("stream") else "application/json")
                self.end_headers()
                self.wfile.write(text.encode())
            return None

    with base_url_of(Handler) as partner.url:
        yield partner
