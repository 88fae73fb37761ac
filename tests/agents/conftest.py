import pytest

from tests.chatting import chat_partner


@pytest.fixture
def partner():
    with chat_partner() as partner:
        yield partner
