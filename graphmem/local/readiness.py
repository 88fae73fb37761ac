"""Wait until a starting server accepts queries, or say why it never will."""

import time

import neo4j
import psutil
from neo4j.exceptions import AuthError, DatabaseError, DriverError, Neo4jError

from graphmem.errors import Unavailable
from graphmem.local import ports, processes
from graphmem.local.files import read_or_empty
from graphmem.local.home import Home, State

# Recovering a large store after a crash takes minutes.
START_TIMEOUT = 600
# The server listens only once it has tried to open the database, so little patience is needed after that.
QUERY_TIMEOUT = 30


class StartFailed(Unavailable):
    """The JVM ended or is of no use. Another try may do better."""

    def __init__(self, home: Home, what: str) -> None:
        super().__init__(
            f"The private Neo4j {what}. Fix the cause and try again, or set neo4j_uri to your own server. "
            f"Its logs are in {home.logs}, and end:\n{_log_tail(home)}"
        )


def connect(home: Home, state: State) -> neo4j.Driver:
    uri = f"bolt://{ports.LOOPBACK}:{state.bolt_port}"
    return neo4j.GraphDatabase.driver(uri, auth=("neo4j", home.password()), notifications_min_severity="OFF")


def wait_until_ready(home: Home, state: State, jvm: psutil.Process) -> None:
    deadline = time.monotonic() + START_TIMEOUT
    # The password goes to no port but one that our own JVM holds.
    while not (ports.is_open(state.bolt_port) and state.bolt_port in ports.listening(jvm)):
        _pause(home, jvm, deadline, f"did not start within {START_TIMEOUT} s")
    deadline = time.monotonic() + QUERY_TIMEOUT
    with connect(home, state) as driver:
        while problem := _try_query(home, driver):
            _pause(home, jvm, deadline, f"could not open its database ({problem})")


def is_broken(home: Home, state: State) -> bool:
    """Whether a server that was ready has given up on its database, as it does after a failed write."""
    if not state.ready:
        return False
    try:
        with connect(home, state) as driver, driver.session(database="neo4j") as session:
            session.run("MATCH (n) RETURN 1 LIMIT 1").consume()
    except (Neo4jError, DriverError) as error:
        return isinstance(error, DatabaseError)
    return False


def _pause(home: Home, jvm: psutil.Process, deadline: float, overdue: str) -> None:
    if not processes.alive(jvm):
        raise StartFailed(home, "stopped while starting")
    if time.monotonic() > deadline:
        raise StartFailed(home, overdue)
    time.sleep(0.02)


def _try_query(home: Home, driver: neo4j.Driver) -> str | None:
    try:
        with driver.session(database="neo4j") as session:
            session.run("RETURN 1").consume()
    except AuthError:
        raise Unavailable(
            f"The private Neo4j refused the password in {home.password_file}. If you changed it, write the new one "
            "there; or delete that file to have a new one made. Memories are kept either way."
        ) from None
    except (Neo4jError, DriverError) as error:
        return str(error) or type(error).__name__
    return None


def _log_tail(home: Home) -> str:
    """The last messages, without the stack frames that would crowd them out."""
    causes = [
        line for line in read_or_empty(home.logs / "debug.log").splitlines()[-400:] if line.startswith("Caused by")
    ]
    lines = [line for line in read_or_empty(home.console_log).splitlines() if line and not line.startswith("\t")]
    return "\n".join(line[:400] for line in (*lines[-10:], *causes[-1:])) or "(nothing was logged)"
