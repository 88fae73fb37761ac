"""The connection to Neo4j: transactions, retries and errors."""

import contextlib
import itertools
import os
import random
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from graphmem.errors import GraphMemError, InvalidInput, Unavailable, closed_client

if TYPE_CHECKING:
    import neo4j

T = TypeVar("T")
Row = dict[str, Any]

_ATTEMPTS = 8
_FIRST_PAUSE_SECONDS = 0.02
_REREAD_PAUSES_SECONDS = (0.0, 0.01, 0.05, 0.2, 1.0)
_ELECTION_SECONDS = 30  # as long as the driver's own retries go on
# Raised when another transaction deletes a node that this one is reading or waiting to lock.
_VANISHED = "Neo.ClientError.Statement.EntityNotFound"
# Once it has failed to write its files, Neo4j answers everything with this until it is restarted.
_NOT_STARTED = "Neo.DatabaseError.Transaction.TransactionStartFailed"
_NOT_WRITTEN = (
    "Neo.DatabaseError.Transaction.TransactionLogError",
    "Neo.DatabaseError.Transaction.TransactionCommitFailed",
)


class Connection(NamedTuple):
    uri: str
    username: str
    password: str | None
    database: str

    @property
    def is_routed(self) -> bool:
        return self.uri.startswith("neo4j")

    def __repr__(self) -> str:
        return f"Connection(uri={self.uri!r}, username={self.username!r}, password=..., database={self.database!r})"


class Bulky(list[T]):
    """A parameter that is not spelled out: the driver formats each one for its log, even with logging off."""

    def __repr__(self) -> str:
        return f"<{len(self)} items>"


class Keeper(Protocol):
    """What can be done for a server that is ours."""

    @property
    def is_stopped_by_hand(self) -> bool: ...

    def require_room(self) -> None: ...

    def kill_if_broken(self) -> None: ...


class Reader(Protocol):
    def run(self, query: str, /, **parameters: Any) -> list[Row]: ...


def value(reader: Reader, query: str, /, **parameters: Any) -> Any:
    """The result of a query that returns one row of one column."""
    (row,) = reader.run(query, **parameters)
    (only,) = row.values()
    return only


def decoded(reader: Reader, decode: Callable[[Any], T], query: str, /, **parameters: Any) -> list[T]:
    """The items of a query that returns one list.

    A read takes no lock, so a node that is being deleted can come with properties missing. Then it reads again.
    """
    for pause in _REREAD_PAUSES_SECONDS:
        rows = value(reader, query, **parameters)
        with contextlib.suppress(LookupError, AttributeError, TypeError, ValueError):
            return list(map(decode, rows))
        time.sleep(pause)
    return list(map(decode, value(reader, query, **parameters)))


def _rows(result: "neo4j.Result") -> list[Row]:
    keys = result.keys()
    return [dict(zip(keys, tuple.__iter__(record), strict=True)) for record in result]


class Transaction:
    def __init__(self, transaction: "neo4j.Transaction", is_retry: bool) -> None:
        self.is_retry = is_retry
        self._transaction = transaction

    def run(self, query: str, /, **parameters: Any) -> list[Row]:
        return _rows(self._transaction.run(query, parameters))


class _SharedDriver:
    """A driver must not be closed while another thread uses it, so whoever lets go of it last closes it."""

    def __init__(self, connection: Connection, driver: "neo4j.Driver") -> None:
        self.connection, self.driver = connection, driver
        self._holders = 1  # the Database
        self._lock = threading.RLock()  # a signal handler may close the client

    def hold(self) -> bool:
        """False if it has been closed."""
        with self._lock:
            self._holders += self._holders > 0
            return self._holders > 0

    def let_go(self) -> None:
        with self._lock:
            self._holders -= 1
            is_last = self._holders == 0
        if is_last:
            self.driver.close()


class Database:
    """Thread-safe, and usable after a fork. `locate` is asked again whenever the server stops answering."""

    def __init__(self, locate: Callable[[], Connection], keeper: Keeper | None = None) -> None:
        self._locate, self._keeper = locate, keeper
        # By process: a child must neither use nor close the sockets of its parent.
        self._drivers: dict[int, _SharedDriver] = {}
        self._locks: dict[int, threading.Lock] = {}
        self._bookmarks: neo4j.api.BookmarkManager | None = None
        self._call = object()
        self._caught_up_for: object = None
        self._closed = False

    @property
    def connection(self) -> Connection:
        return self._driver().connection

    @property
    def is_stopped_by_hand(self) -> bool:
        """Then any query would start it again."""
        return self._keeper is not None and self._keeper.is_stopped_by_hand

    def catch_up(self) -> None:
        """Have reads from now on see all that has been committed so far, by any process, on any member of a cluster."""
        self._call = object()

    def run(self, query: str, /, **parameters: Any) -> list[Row]:
        """Read, in one round trip. The server refuses any write."""
        if self._caught_up_for is not self._call and self.connection.is_routed:
            self.write_at_once("RETURN 1", {})  # goes to the leader, whose bookmark a reader then waits for
        return self._retrying("READ", lambda session: _rows(session.run(query, parameters)), repeatable=True)

    def write(
        self,
        work: Callable[[Transaction], T],
        *,
        repeatable: bool = False,
        is_retry: bool = False,
        timeout: float | None = None,
    ) -> T:
        """Run `work` in one transaction. `repeatable` work does no harm if an earlier attempt was committed unseen."""
        attempts = itertools.count(is_retry)

        def commit(session: "neo4j.Session") -> T:
            with session.begin_transaction(timeout=timeout) as transaction:
                return work(Transaction(transaction, is_retry=next(attempts) > 0))

        return self._retrying("WRITE", commit, repeatable)

    def write_at_once(self, query: str, parameters: Row) -> list[Row]:
        """A transaction of one statement, in one round trip. The statement must do no harm if it is run twice."""
        return self._retrying("WRITE", lambda session: _rows(session.run(query, parameters)), repeatable=True)

    def drop_plans(self) -> None:
        """Of our own server, which is set to keep them long. It first brings the indexes' statistics up to date."""
        if self._keeper:
            with contextlib.suppress(GraphMemError):  # the caller's write has been made
                self.run("CALL db.prepareForReplanning()")

    def close(self) -> None:
        self._closed = True
        self._let_go()

    # The driver's own retries wait a second, and can't start the private server again.
    def _retrying(self, mode: str, work: Callable[["neo4j.Session"], T], repeatable: bool) -> T:
        from neo4j import exceptions

        attempt, lost, revived = 0, False, False
        call, began = self._call, time.monotonic()
        while True:
            shared = self._driver(relocate=lost)
            connection = shared.connection
            if self._keeper and mode == "WRITE":
                self._keeper.require_room()
            if not shared.hold():
                continue
            try:
                with shared.driver.session(
                    database=connection.database, default_access_mode=mode, bookmark_manager=self._bookmarks
                ) as session:
                    result = work(session)
                if mode == "WRITE":
                    self._caught_up_for = call
                return result
            except (exceptions.Neo4jError, exceptions.DriverError) as error:
                attempt += 1
                code = getattr(error, "code", None)
                if self._keeper and code in (_NOT_STARTED, *_NOT_WRITTEN):
                    self._keeper.kill_if_broken()
                    self._keeper.require_room()
                    if not revived and (repeatable or code == _NOT_STARTED):
                        lost = revived = True
                        continue
                if isinstance(error, exceptions.IncompleteCommit) and not repeatable:
                    raise Unavailable("Neo4j went away during a commit. Check whether the change was made.") from error
                if isinstance(error, exceptions.AuthError) and self._locate() != connection:
                    lost = True  # the private server has been restarted with a new password
                    continue
                if not (error.is_retryable() or code == _VANISHED or _is_lost(error)):
                    raise _translated(error, connection) from error
                is_electing = connection.is_routed and _lacks_leader(error)
                if attempt >= _ATTEMPTS and not (is_electing and time.monotonic() - began < _ELECTION_SECONDS):
                    raise Unavailable(f"Neo4j at {connection.uri} is not answering: {error}") from error
                lost = _is_lost(error)
                time.sleep(_FIRST_PAUSE_SECONDS * 2 ** min(attempt, _ATTEMPTS - 1) * random.random())
            finally:
                shared.let_go()

    def _driver(self, *, relocate: bool = False) -> _SharedDriver:
        process = os.getpid()
        shared = self._drivers.get(process)
        if relocate or shared is None:
            with self._locks.setdefault(process, threading.Lock()):
                if self._closed:
                    raise closed_client()
                connection, shared = self._locate(), self._drivers.get(process)
                if shared is None or shared.connection != connection:
                    self._let_go()
                    shared = self._drivers[process] = _SharedDriver(connection, self._connect(connection))
        if self._closed:
            self._let_go()  # of one that was opened during the close
            raise closed_client()
        return shared

    def _let_go(self) -> None:
        if shared := self._drivers.pop(os.getpid(), None):
            shared.let_go()

    def _connect(self, connection: Connection) -> "neo4j.Driver":
        import neo4j

        if connection.is_routed:
            # Lets a caller read its own writes from any member of a cluster.
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
        try:
            return neo4j.GraphDatabase.driver(
                connection.uri,
                auth=(connection.username, connection.password) if connection.password else None,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
                connection_timeout=5,
                fetch_size=-1,
            )
        except (neo4j.exceptions.ConfigurationError, ValueError) as error:
            raise InvalidInput(f"neo4j_uri must look like neo4j://host:7687. {error}") from None


def _is_lost(error: Exception) -> bool:
    from neo4j import exceptions

    return isinstance(error, exceptions.ServiceUnavailable | exceptions.SessionExpired | exceptions.DatabaseUnavailable)


def _lacks_leader(error: Exception) -> bool:
    """If no member answers at all, the error is ServiceUnavailable instead."""
    from neo4j import exceptions

    return isinstance(error, exceptions.SessionExpired | exceptions.NotALeader | exceptions.DatabaseUnavailable)


def _translated(error: Exception, connection: Connection) -> GraphMemError:
    from neo4j import exceptions

    if isinstance(error, exceptions.AuthError):
        return InvalidInput(f"Neo4j at {connection.uri} refused the login. Check neo4j_username and neo4j_password.")
    if isinstance(error, exceptions.ClientError):
        return InvalidInput(f"Neo4j refused the request: {error.message}")
    if isinstance(error, exceptions.DatabaseError) and error.code in (_NOT_STARTED, *_NOT_WRITTEN):
        return Unavailable(
            f"Neo4j at {connection.uri} could not write its files. See whether its disk is full. {error.message}"
        )
    return Unavailable(f"Neo4j at {connection.uri} failed: {error}")
