"""One real server for the whole run. Each test has a namespace of its own in it.

It is a private server, unless GRAPHMEM_TEST_NEO4J_URI names another. docs/cluster.md says how to run on one.
"""

import os
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from graphmem import GraphMem
from graphmem.backend import locate
from graphmem.local import processes, server
from graphmem.local.home import Home
from graphmem.settings import load_settings
from tests.scripted import scripted_model
from tests.support import cypher_on

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

URI, SPARE_URI, PASSWORD = (
    os.environ.get(f"GRAPHMEM_TEST_{name}") for name in ("NEO4J_URI", "SPARE_NEO4J_URI", "NEO4J_PASSWORD")
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` runs two groups side by side, so that one's waiting for a server to start is the other's turn."""
    items.sort(key=lambda item: [mark.args for mark in item.iter_markers("restarts_spare")])
    for item in items:
        is_private = item.get_closest_marker("private_server") or item.path.parent == Path(__file__).with_name("local")
        if URI and is_private:
            item.add_marker(pytest.mark.skip(reason="It is about the private server."))
        needs_only_spare = "spare_server" in item.fixturenames and "root" not in item.fixturenames
        is_apart = is_private or needs_only_spare or item.path.parent.name == "language"
        item.add_marker(pytest.mark.xdist_group("apart" if is_apart else "shared"))


@pytest.fixture(scope="session", autouse=True)
def no_settings_of_the_developer(tmp_path_factory):
    """GRAPHMEM_TEST_HOME names a home to keep between runs, which saves starting and warming its server."""
    kept = os.environ.get("GRAPHMEM_TEST_HOME")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("GRAPHMEM_") and name not in ("GRAPHMEM_CACHE", "GRAPHMEM_MAVEN_MIRROR"):
                patch.delenv(name)
        patch.setenv("GRAPHMEM_CONFIG", str(tmp_path_factory.mktemp("config") / "none.toml"))
        patch.setenv("GRAPHMEM_HOME", kept or str(tmp_path_factory.mktemp("home")))
        patch.setenv("GRAPHMEM_TIMEZONE", "UTC")
        if URI:
            patch.setenv("GRAPHMEM_NEO4J_URI", URI)
            patch.setenv("GRAPHMEM_NEO4J_PASSWORD", PASSWORD or "")
        yield
        if not kept and not URI:
            server.stop(load_settings())


@pytest.fixture(scope="session")
def root(no_settings_of_the_developer):
    with GraphMem() as client:
        yield client


@pytest.fixture
def namespace():
    return uuid.uuid4().hex


@pytest.fixture
def mem(root, namespace):
    return root.scope(namespace=namespace, user="ana")


@pytest.fixture(scope="session")
def cypher(root):
    """Runs any Cypher on the shared server, as a person in Browser would."""
    with cypher_on(root.admin.connection) as run:
        yield run


@pytest.fixture(scope="session")
def spare_server(tmp_path_factory, no_settings_of_the_developer):
    home = tmp_path_factory.mktemp("spare")
    yield home
    server.stop(load_settings(home=home))


@pytest.fixture
def spare(spare_server, monkeypatch):
    """The home of an empty store, for tests that need all of one: its embedder, its jobs or its process."""
    if URI:
        monkeypatch.setenv("GRAPHMEM_NEO4J_URI", SPARE_URI or pytest.skip("It needs a second server, to empty."))
    with cypher_on(locate(load_settings(home=spare_server))) as run:
        run("RETURN 1")
        # The open connection keeps the supervisor from starting a worker, but one may be left from before.
        processes.kill(processes.find_all(processes.is_drain, Home(spare_server)))
        run("MATCH (n) DETACH DELETE n")
        yield spare_server


@pytest.fixture(scope="session")
def model_server():
    with scripted_model() as scripted:
        yield scripted


@pytest.fixture
def model(model_server):
    model_server.reset()
    return model_server


@pytest.fixture
def smart(root, model, namespace):
    """Like `mem`, with the scripted model. The model's name is the test's own, so no other test's job reaches it."""
    with GraphMem(namespace=namespace, user="ana", llm_model=namespace, llm_base_url=model.url) as client:
        yield client
