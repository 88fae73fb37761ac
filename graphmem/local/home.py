"""Where the private server keeps its files, and the record of its running processes."""

import json
import stat
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from graphmem.local.files import read_or_empty, write_atomically


@dataclass(frozen=True)
class State:
    """A claim, not a fact: it survives crashes and reboots, so check the processes before believing it."""

    bolt_port: int
    http_port: int
    jvm_pid: int = 0
    supervisor_pid: int = 0
    ready: bool = False


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.neo4j = root / "neo4j"
        self.data = self.neo4j / "data"
        self.conf = self.neo4j / "conf"
        self.logs = self.neo4j / "logs"
        self.run = self.neo4j / "run"
        self.password_file = self.neo4j / "password"
        self.console_log = self.logs / "console.log"
        self.supervisor_log = self.logs / "supervisor.log"
        self.worker_log = self.logs / "worker.log"
        self.control_lock = self.run / "control.lock"
        self.scrub_lock = self.run / "scrub.lock"
        self.supervisor_lock = self.run / "supervisor.lock"
        self.stop_mark = self.run / "stopped"  # there from a stop by hand until the next start
        self._state_file = self.run / "state.json"
        self._use_file = self.run / "used"

    def create(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that is meant for everyone, or is someone else's, is not ours to close; the one inside it is.
        if not self.root.stat().st_mode & stat.S_ISVTX:
            with suppress(PermissionError):
                self.root.chmod(0o700)
        for folder in (self.neo4j, self.conf, self.logs, self.run):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.neo4j.chmod(0o700)

    def password(self) -> str:
        return read_or_empty(self.password_file).strip()

    def state(self) -> State | None:
        try:
            state = State(**json.loads(read_or_empty(self._state_file)))
        except (ValueError, TypeError):
            return None
        return state if all(isinstance(value, int) and value >= 0 for value in vars(state).values()) else None

    def save(self, state: State) -> None:
        write_atomically(self._state_file, json.dumps(asdict(state)).encode())

    def note_use(self) -> None:
        """Tell the supervisor of a client that may come and go between two of its looks."""
        with suppress(OSError):
            self._use_file.touch()

    def last_use(self) -> int:
        """A mark that changes with each use."""
        try:
            return self._use_file.stat().st_mtime_ns
        except OSError:
            return 0
