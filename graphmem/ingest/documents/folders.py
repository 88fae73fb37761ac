"""The files of a folder that are to be read."""

import os
from collections.abc import Iterator
from pathlib import Path

from graphmem.ingest.documents import formats
from graphmem.model.documents import Outcome
from graphmem.model.values import storable

_HIDDEN = (".", "~$")  # the second marks Office's lock files


def survey(folder: Path) -> Iterator[Path | Outcome]:
    """Each file to read, by name, and the reason for each that is left. Hidden ones go unmentioned."""
    unlisted: list[OSError] = []
    for parent, inner, files in os.walk(folder, onerror=unlisted.append):
        inner[:] = sorted(name for name in inner if not name.startswith(_HIDDEN))
        for path in (Path(parent, name) for name in sorted([*files, *inner]) if not name.startswith(_HIDDEN)):
            if path.is_symlink():
                # What it leads to is either met under its own name, or none of the folder's.
                yield Outcome(source=storable(str(path)), state="skipped", reason="Links are not followed.")
            elif not path.is_dir():
                unknown = Outcome(source=storable(str(path)), state="skipped", reason="Its type is not a document's.")
                yield path if formats.by_name(path.name) else unknown
    for error in unlisted:
        yield Outcome(
            source=storable(error.filename), state="failed", reason=f"It could not be opened: {error.strerror}."
        )
