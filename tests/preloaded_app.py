"""A WSGI app whose client is opened and used before gunicorn forks."""

import json
import os

from graphmem import GraphMem

mem = GraphMem(namespace=os.environ["APP_NAMESPACE"], user="ana")
mem.add("Before the fork")
mem.search("fork")


def app(request, respond):
    text = request["QUERY_STRING"]
    found = [mem.add(text)] if request["REQUEST_METHOD"] == "POST" else [hit.memory for hit in mem.search(text)]
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"process": os.getpid(), "texts": [memory.text for memory in found]}).encode()]
