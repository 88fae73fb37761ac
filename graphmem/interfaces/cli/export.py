"""The command that writes memories to a file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common

_OWNERS = ("user", "agent", "group")


def export(
    common: Common,
    file: Annotated[Path, Argument(help="NAME.jsonl or NAME.jsonl.gz for a backup, or NAME.graphml for other tools.")],
    own: Annotated[bool, Option("--own", help="Only what this scope owns, as `list` shows it.")] = False,
) -> None:
    """Export the whole store, or all of one --user, --agent, --group or --namespace. `import` reads it back."""
    owners = {part: common.arguments[part] for part in _OWNERS if part in common.arguments}
    if "groups" in common.arguments:
        raise InvalidInput("--groups names what is read, and an export covers what is owned. Use --group.")
    with common.open_without_model() as mem, output.progress("Exporting") as advance:
        if own or len(owners) > 1 or "project" in common.arguments:
            done = mem.export(file, progress=advance)
        else:
            within = {"namespace": common.arguments["namespace"]} if "namespace" in common.arguments else {}
            done = mem.admin.export(file, **owners, **within, progress=advance)
    output.warn(
        f"The file of memory {id} is not in the media folder, so the export lacks it." for id in done.missing_files
    )
    files = f" and {output.counted(done.files, 'media file', 'media files')}" if done.files else ""
    summary = f"{output.counted(done.memories)}{files} from {output.counted(done.spaces, 'space', 'spaces')}"
    output.show(common.as_json, done, [f"Exported {summary} to {done.path}."])
