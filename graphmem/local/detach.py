"""Start a process that owes nothing to its caller: no parent, session, pipe or working directory.

This file is also the short-lived go-between, run as a script, so it imports only the standard library.
"""

import os
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def spawn(command: Sequence[str], *, log: Path, env: Mapping[str, str], cwd: Path | None = None) -> int:
    """Return the new process's pid. Its output is appended to `log`."""
    go_between = subprocess.run(
        [sys.executable, "-I", "-S", __file__, str(log), *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=env,
        cwd=cwd or log.anchor,
        creationflags=NO_WINDOW,
    )
    if go_between.returncode:
        cause = go_between.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(f"could not run {command[0]}: {cause}")
    return int(go_between.stdout)


def python_environment() -> dict[str, str]:
    """Ours without its settings, in which `python -m` finds this copy of graphmem from any directory."""
    env = {name: value for name, value in os.environ.items() if not name.upper().startswith("GRAPHMEM_")}
    paths = [str(Path(path).absolute()) for path in env.get("PYTHONPATH", "").split(os.pathsep) if path]
    source = Path(__file__).absolute().parents[2]
    if str(source) not in (*paths, *site.getsitepackages()):
        paths.append(str(source))
    return env | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONSAFEPATH": "1"}


def _start(log: Path, command: Sequence[str], flags: int) -> subprocess.Popen[bytes]:
    with log.open("ab") as output:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, creationflags=flags
        )


def _start_detached(log: Path, command: Sequence[str]) -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        flags = NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return _start(log, command, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # The caller's job object lets nothing leave.
            return _start(log, command, flags)
    return _start(log, command, 0)


if __name__ == "__main__":
    print(_start_detached(Path(sys.argv[1]), sys.argv[2:]).pid)
