"""The manual's examples run, and print what their comments say."""

import re
from pathlib import Path

import pytest

from graphmem.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(example, id=page.name)
    for page in PAGES
    for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example(example, root, capsys):
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", example)
    root.admin.erase(user=re.search(r'user="(\w+)"', example)[1])


def test_links_lead_somewhere():
    for page in PAGES:
        for file, heading in re.findall(
            r"\]\(([\w/.]+)(?:#([\w-]+))?\)", re.sub(r"`.*?`", "", page.read_text("utf-8"))
        ):
            target = page.parent / file
            assert target.exists(), (page.name, file)
            assert not heading or f"# {heading.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
