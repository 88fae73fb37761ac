import contextlib
import hashlib
import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import neo4j
import numpy as np

FILLER = [
    "The printer on the third floor jams with thick paper.",
    "Quarterly taxes are due on the fifteenth.",
    "The blue kayak needs a new paddle.",
    "Grandma's stew takes four hours.",
    "Violin practice is on Thursdays.",
    "The dog is scared of fireworks.",
    "Bus 14 stops outside the library.",
    "Tomato seedlings go out after the last frost.",
    "The mortgage is fixed for five years.",
    "Sunscreen is in the left pannier.",
    "The chess club meets above the pharmacy.",
    "Backups run every night.",
]


def texts(items):
    return [getattr(item, "memory", item).text for item in items]


def ids(items):
    return [getattr(item, "memory", item).id for item in items]


def said(content, **fields):
    return {"role": "user", "content": content, **fields}


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.1)
    return result


def python(script, *arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options
    )


def output_of(process, code=0):
    output, _ = process.communicate(timeout=200)
    assert process.returncode == code
    return output.strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command, port):
    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            eventually(listens)
            yield process
        finally:
            process.terminate()


def driver_on(address):
    login = address.username, address.password
    return neo4j.GraphDatabase.driver(address.uri, auth=login, notifications_min_severity="OFF")


@contextlib.contextmanager
def cypher_on(address):
    with driver_on(address) as driver:
        yield lambda query, **parameters: [record.data() for record in driver.execute_query(query, parameters).records]


def holders_of(cypher, word):
    """Every node or relationship with the word in any property."""
    holds = """any(key IN keys(x) WHERE NOT key IN ['embedding', 'sketch', 'words'] AND (toLower(key) CONTAINS $word
        OR any(item IN [] + x[key] WHERE item IS :: STRING AND toLower(item) CONTAINS $word)))"""
    found = f"WHERE {holds} RETURN x{{.*, embedding: null, sketch: null, words: null}} AS p"
    return cypher(f"MATCH (x) {found} UNION ALL MATCH ()-[x]->() {found}", word=word.lower())


class WordEmbedder:
    """A user's own embedder: a sum of one seeded vector for each word."""

    def __init__(self, dimensions=32, seed="", name="words"):
        self.dimensions, self.seed, self.name = dimensions, seed, name
        self.seen = []
        self.fails_on = lambda text: False

    def embed(self, texts):
        if any(map(self.fails_on, texts)):
            raise RuntimeError("out of order")
        self.seen += texts
        return [sum(map(self._word, text.lower().strip(".?").split())).tolist() for text in texts]

    def _word(self, word):
        seed = int.from_bytes(hashlib.sha256((self.seed + word).encode()).digest()[:8])
        return np.random.default_rng(seed).normal(size=self.dimensions)


@contextlib.contextmanager
def embeddings_server():
    """An OpenAI-compatible endpoint on loopback. Yields its URL, and the headers and body of each request."""
    requests, embedder = [], WordEmbedder()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((dict(self.headers), body))
            data = [{"index": place, "embedding": vector} for place, vector in enumerate(embedder.embed(body["input"]))]
            answer = json.dumps({"data": data[::-1]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{httpd.server_port}/v1", requests
        finally:
            httpd.shutdown()
