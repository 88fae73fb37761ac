"""Made-up prose, PDFs of it, and a count of what gets embedded."""

import random
import textwrap
import zlib

from graphmem.backend import Backend

_WORDS = """harbour ledger window orchard signal granite copper meadow lantern quarry barrel thistle engine saddle
market river garden winter carries follows measures repairs holds opens the a of under with near old quiet""".split()


def paragraph(rng: random.Random, words: int) -> str:
    sentences = []
    while words > 0:
        words -= (length := min(rng.randint(6, 24), words))
        sentences.append(" ".join(rng.choices(_WORDS, k=length)).capitalize() + ".")
    return " ".join(sentences)


def paragraphs(count: int, seed: int = 0) -> list[str]:
    rng = random.Random(seed)
    return [paragraph(rng, rng.randint(15, 160)) for _ in range(count)]


def wrapped(paragraphs: list[str]) -> str:
    return "\n".join(textwrap.fill(one, 90) for one in paragraphs)


def paged(paragraphs: list[str], lines_a_page: int = 30) -> list[str]:
    lines = wrapped(paragraphs).split("\n")
    pages = [lines[start : start + lines_a_page] for start in range(0, len(lines), lines_a_page)]
    return ["\n".join(["Annual report", *page, f"Page {n} of {len(pages)}"]) for n, page in enumerate(pages, 1)]


def pdf(pages: list[str], padding: int = 0) -> bytes:
    kids = " ".join(f"{4 + 2 * place} 0 R" for place in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 595 842] >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        lines = "".join(f"({line}) Tj T* " for line in page.splitlines())
        stream = zlib.compress(f"BT /F 10 Tf 14 TL 50 800 Td {lines}ET".encode() + b" " * padding, 1)
        resources = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>".encode())
        objects.append(b"<< /Length %d /Filter /FlateDecode >>\nstream\n%b\nendstream" % (len(stream), stream))
    body, table = bytearray(b"%PDF-1.4\n"), b"0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%b\nendobj\n" % (number, content)
    size = len(objects) + 1
    ending = b"xref\n0 %d\n%btrailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(body) + ending % (size, table, size, len(body))


def watch_embedder(monkeypatch) -> list[str]:
    """Gets every text that is embedded from now on."""
    seen, encode = [], Backend.encode
    monkeypatch.setattr(Backend, "encode", lambda self, texts: seen.extend(texts) or encode(self, texts))
    return seen
