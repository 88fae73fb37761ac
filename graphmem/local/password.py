"""Give a server its random password."""

import secrets
import shutil
import subprocess

from graphmem.errors import Unavailable
from graphmem.local import jvm
from graphmem.local.detach import NO_WINDOW
from graphmem.local.files import write_atomically
from graphmem.local.home import Home
from graphmem.local.jars import JarCache

TIMEOUT = 120


def ensure_password(home: Home, jars: JarCache) -> None:
    """The server must be stopped."""
    if home.password() and _has_accounts(home):
        return
    _forget_accounts(home)
    password = secrets.token_hex(24)
    _set_initial_password(home, jars, password)
    # Last, so that a start interrupted before this point begins again.
    write_atomically(home.password_file, password.encode(), durable=True)


def _has_accounts(home: Home) -> bool:
    """Without either, Neo4j would come up with its well-known default password."""
    return (home.data / "dbms" / "auth.ini").exists() or (home.data / "databases" / "system").exists()


def _forget_accounts(home: Home) -> None:
    """An initial password counts only for a new `system` database, which holds accounts and no memories."""
    home.password_file.unlink(missing_ok=True)
    for folder in (home.data / "databases" / "system", home.data / "transactions" / "system", home.data / "dbms"):
        if folder.exists():
            shutil.rmtree(folder)


def _set_initial_password(home: Home, jars: JarCache, password: str) -> None:
    (home.conf / "neo4j.conf").write_bytes(b"")  # The tool needs the file, and nothing in it.
    argument_file = home.run / "password.args"
    arguments = [
        "-Xmx256m",
        "-XX:TieredStopAtLevel=1",
        "org.neo4j.cli.AdminTool",
        "dbms",
        "set-initial-password",
        password,
    ]
    try:
        tool = subprocess.run(
            jvm.command(argument_file, jars, arguments),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=jvm.environment(home),
            cwd=home.neo4j,
            timeout=TIMEOUT,
            creationflags=NO_WINDOW,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"Setting the private Neo4j's password took over {TIMEOUT} s. Try again.") from None
    finally:
        argument_file.unlink(missing_ok=True)
    if tool.returncode:
        output = tool.stdout.decode(errors="replace").replace(password, "...").strip()[:1500]
        raise Unavailable(f"Could not set the private Neo4j's password. Fix the cause below and try again.\n{output}")
