import shutil
import threading

import httpx
import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from graphmem.interfaces import tokens
from graphmem.interfaces.http.app import create_app
from tests.support import eventually, free_port


class Service:
    def __init__(self, url, secret):
        self.url, self.secret = url, secret
        self.http = httpx.Client(base_url=url, timeout=60)

    def token(self, **scope):
        return tokens.issue(self.secret, tokens.Grant(service="api", scope=scope)) if scope else self.secret

    def call(self, operation, body=None, token=None, **scope):
        headers = {"Authorization": f"Bearer {token or self.secret}"}
        return self.http.post(f"/v1/{operation}", json=body, params=scope, headers=headers)


@pytest.fixture(scope="session")
def service(root):
    server = uvicorn.Server(uvicorn.Config(create_app(root), port=free_port(), log_level="warning"))
    thread = threading.Thread(target=server.run)
    thread.start()
    eventually(lambda: server.started)
    service = Service(f"http://localhost:{server.config.port}", tokens.owners_token(root.settings))
    with service.http:
        yield service
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("Install Chromium to test the pages.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium):
    errors = []
    with chromium.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []
