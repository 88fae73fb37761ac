import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from graphmem.local import server
from graphmem.settings import load_settings

ROOT = Path(__file__).parent.parent


@pytest.mark.private_server
def test_the_demo_runs_from_the_wheel_alone(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    script = "import graphmem.interfaces.cli as cli; print(cli.__file__); cli.run()"
    home = tmp_path / "home"
    try:
        shown = subprocess.check_output(
            [sys.executable, "-c", script, "demo", "--home", home], cwd=tmp_path / "site", text=True
        )
    finally:
        server.stop(load_settings(home=home))
    assert shown.startswith(str(tmp_path)) and "replaces" in shown
