"""Write a ChatGPT export of a given size, import it, and report the importing process's time and peak memory.

python -m benchmarks.chat_export --megabytes 500 --zip          # a dry run, which reads and checks everything
python -m benchmarks.chat_export --megabytes 20 --write         # stores it too, in a temporary home
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

_WORDS = """the a of to and in for with on is was should could garden ferry invoice recipe server violin mortgage
kayak bridge letter window market harvest engine lesson doctor ticket budget river museum blanket ladder orchard
repair book plan compare explain measure paint borrow cancel deliver café naïve 東京 🙂 early quiet""".split()


def _text(rng: random.Random, words: int) -> str:
    sentences = (rng.choices(_WORDS, k=12) for _ in range(words // 12 + 1))
    return " ".join(f"{' '.join(sentence).capitalize()} {rng.randrange(10_000)}." for sentence in sentences)


def _conversation(rng: random.Random, start: float) -> dict[str, Any]:
    ids = [str(uuid.UUID(int=rng.getrandbits(128))) for _ in range(2 * rng.randint(1, 15) + 1)]
    mapping: dict[str, Any] = {ids[0]: {"id": ids[0], "message": None, "parent": None, "children": ids[1:2]}}
    for number, id in enumerate(ids[1:], 1):
        role = "user" if number % 2 else "assistant"
        message = {
            "id": id,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": start + 30 * number,
            "content": {"content_type": "text", "parts": [_text(rng, rng.randint(5, 40 if number % 2 else 300))]},
            "status": "finished_successfully",
            "weight": 1.0,
            "metadata": {},
            "recipient": "all",
        }
        mapping[id] = {"id": id, "message": message, "parent": ids[number - 1], "children": ids[number + 1 :][:1]}
    return {
        "title": _text(rng, 1)[:30],
        "create_time": start,
        "mapping": mapping,
        "current_node": ids[-1],
        "id": ids[0],
    }


@contextlib.contextmanager
def _created(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix != ".zip":
        with path.open("wb") as file:
            yield file
        return
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        yield file


def generate(path: Path, megabytes: float) -> int:
    """All on one line, as ChatGPT writes it. Returns the number of messages."""
    rng, size, messages = random.Random(0), 0, 0
    with _created(path) as file:
        while size < megabytes * 1e6:
            conversation = _conversation(rng, 1.7e9 + 60 * messages)
            size += file.write((b", " if size else b"[") + json.dumps(conversation, ensure_ascii=False).encode())
            messages += len(conversation["mapping"]) - 1
        file.write(b"]")
    return messages


def measure(path: Path, home: Path, write: bool) -> dict[str, Any]:
    command = [sys.executable, "-m", "graphmem", "import", str(path), "--home", str(home), "--user", "ana", "--json"]
    started = time.perf_counter()
    with subprocess.Popen([*command, "--no-enrich", *["--dry-run"] * (not write)], stdout=subprocess.PIPE) as process:
        report = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds = round(time.perf_counter() - started, 1)
    return {"imported": json.loads(report)["added"], "seconds": seconds, "peak_megabytes": round(peak / 1e6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--zip", action="store_true")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path, home = Path(folder, "export.zip" if options.zip else "conversations.json"), Path(folder, "home")
        messages = generate(path, options.megabytes)
        server = [sys.executable, "-m", "graphmem"]
        subprocess.run([*server, "start", "--home", str(home)], check=True, stdout=subprocess.DEVNULL)
        try:
            print(
                json.dumps({"megabytes": options.megabytes, "messages": messages} | measure(path, home, options.write))
            )
        finally:
            subprocess.run([*server, "stop", "--home", str(home)], check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
