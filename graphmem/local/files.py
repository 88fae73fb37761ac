"""Small files that other processes read while we write them."""

import os
import tempfile
import time
from pathlib import Path


def write_atomically(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Readers see the old content or the new, and only the owner may read either."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".part")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(descriptor)
        _replace(Path(draft), path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    # Windows refuses while a reader has the file open, which is never for long.
    for _ in range(50 if os.name == "nt" else 0):
        try:
            draft.replace(path)
        except PermissionError:
            time.sleep(0.02)
        else:
            return
    draft.replace(path)


def read_or_empty(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
