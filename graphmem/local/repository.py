"""The name of a git repository, which is the same from each of its folders and worktrees."""

import os
import subprocess
from pathlib import Path

from graphmem.errors import InvalidInput


def repository_of(folder: Path) -> str:
    command = ["git", "-C", str(folder.expanduser()), "rev-parse", "--path-format=absolute", "--git-common-dir"]
    try:
        found = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except FileNotFoundError:
        raise InvalidInput("--project needs git on the PATH.") from None
    except subprocess.CalledProcessError as error:
        cause = os.fsdecode(error.stderr).strip().partition("\n")[0]
        raise InvalidInput(f"{folder} is in no git repository. Name one with --project-dir. ({cause})") from None
    shared = Path(os.fsdecode(found.stdout).rstrip("\r\n")).resolve()
    return str(shared.parent if shared.name == ".git" else shared)
