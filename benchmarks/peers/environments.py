"""Each peer's own environment, made on demand with uv and micromamba, and the model that all share."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from huggingface_hub import snapshot_download

from benchmarks.peers.catalog import Contender
from benchmarks.peers.system import MODEL, MODEL_FILE


def fetch_model() -> Path:
    return Path(snapshot_download(MODEL, allow_patterns=[MODEL_FILE, "*.json"]))


def prepare(contender: Contender, folder: Path) -> Path:
    """Install the contender in the folder, unless it is there already, and return its Python."""
    if not contender.pip:
        return Path(sys.executable)
    pins = [requirement.format(version=contender.version) for requirement in contender.pip]
    wanted = "\n".join([sys.version, *pins, *contender.conda, *contender.conda_data])
    stamp = folder / "installed.txt"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {contender.name} in {folder}", file=sys.stderr)
        _install(contender, pins, folder)
        stamp.write_text(wanted)
    return folder / "venv/bin/python"


def programs(folder: Path) -> Path:
    """Where `prepare` put the contender's conda programs."""
    return folder / "conda/bin"


def _install(contender: Contender, pins: list[str], folder: Path) -> None:
    venv = folder / "venv"
    _run("uv", "venv", "--quiet", "--clear", "--python", sys.executable, venv)
    _run("uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", venv, *pins)
    if contender.conda:
        _conda(programs(folder).parent, *contender.conda)
    if contender.conda_data:
        _conda(folder / "data", "--no-deps", *contender.conda_data)
        site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(venv)}))
        (site_packages / "conda-data.pth").write_text(str(folder / "data"))


def _conda(prefix: Path, *arguments: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    _run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, *channel, *arguments)


def _run(tool: str, *arguments: str | Path) -> None:
    program = shutil.which(tool, path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if program is None:
        raise SystemExit(f"Installing the peers needs {tool} on the PATH.")
    subprocess.run([program, *arguments], check=True)
