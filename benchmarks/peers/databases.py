"""A database server for each system, on the data in a private folder, and stopped afterwards."""

import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from neo4j import GraphDatabase

from benchmarks.peers import environments
from benchmarks.peers.catalog import Contender
from benchmarks.peers.processes import LOOPBACK, free_port, serving
from benchmarks.peers.system import Database
from graphmem.local import server
from graphmem.settings import load_settings


def of(contender: Contender, installed: Path, store: Path) -> AbstractContextManager[Database]:
    if contender.database == "neo4j":
        return neo4j(store)
    if contender.database == "postgres":
        return postgres(environments.programs(installed), store)
    return nullcontext(Database())


@contextmanager
def neo4j(home: Path) -> Iterator[Database]:
    """graphmem's private server, so that every system on Neo4j has the same version and flags."""
    settings = load_settings(home=home)
    try:
        running = server.ensure_running(settings)
        with GraphDatabase.driver(running.uri, auth=(running.username, running.password)) as driver:
            # While a connection is open, the server's supervisor starts no graphmem worker beside a peer.
            driver.verify_connectivity()
            yield Database(running.uri, running.username, running.password)
    finally:
        server.stop(settings)


@contextmanager
def postgres(programs: Path, folder: Path) -> Iterator[Database]:
    port, options = free_port(), _unprivileged(folder)
    if not (folder / "data").exists():
        _initialise(programs, folder, options)
    password = (folder / "password").read_text()
    address = ["-h", LOOPBACK, "-p", str(port)]

    def ready() -> bool:
        return subprocess.call([programs / "pg_isready", "--quiet", *address]) == 0

    command = [programs / "postgres", "-D", folder / "data", *address, "-k", ""]
    with serving(command, ready, folder / "log", **options):
        yield Database(f"postgresql://postgres:{password}@{LOOPBACK}:{port}/postgres", "postgres", password)


def _unprivileged(folder: Path) -> dict[str, Any]:
    """Options for a process that owns the folder. PostgreSQL does not run as root, which containers often are."""
    if os.geteuid() != 0:
        return {"cwd": folder}
    shutil.chown(folder, "nobody")
    return {"cwd": folder, "user": "nobody", "group": 65534, "extra_groups": []}


def _initialise(programs: Path, folder: Path, options: dict[str, Any]) -> None:
    password_file = folder / "password"
    password_file.write_text(secrets.token_hex(16))
    password_file.chmod(0o644)  # the folder is private, but may belong to another user
    login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={password_file}"]
    command = [programs / "initdb", "-D", folder / "data", "--encoding=UTF8", "--no-locale", *login]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True, **options)
