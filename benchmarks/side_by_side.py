"""Run graphmem and its peers on LoCoMo, one after another, and compare recall and speed.

    python -m benchmarks.side_by_side DATA_DIR

The first run installs each peer in its own environment, which takes uv and micromamba. Use an idle machine.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers import databases, environments, report, trial, workload
from benchmarks.peers.catalog import CONTENDERS, Contender
from benchmarks.peers.measure import Result, measure
from benchmarks.peers.system import Setup
from benchmarks.peers.workload import Sizes, Workload

WORK = Path(__file__).parent / ".work"
DOWNLOAD_SETTINGS = {"GRAPHMEM_CACHE", "GRAPHMEM_MAVEN_MIRROR"}


def main() -> int:
    options = _parser().parse_args()
    use_default_settings()
    work = workload.build(options.data, Sizes(options.conversations, options.questions, options.warm_up, options.adds))
    folders = {CONTENDERS[name]: options.work.resolve() / name for name in options.systems}
    # Install everything first, so that no download runs beside a measurement or fails after one.
    pythons = {contender: environments.prepare(contender, folder) for contender, folder in folders.items()}
    model = environments.fetch_model()
    results: report.Results = {}
    for contender, folder in folders.items():
        print(f"Measuring {contender.name}", file=sys.stderr)
        try:
            results[contender] = _measure(contender, pythons[contender], folder, model, work)
        except subprocess.CalledProcessError:
            print(f"{contender.name} failed, and is left out of the results.", file=sys.stderr)
    if results:
        out = options.out or options.work / "results"
        print(report.write(results, work, out))
        print(f"Results are in {out}", file=sys.stderr)
    return 0 if len(results) == len(folders) else 1


def _measure(contender: Contender, python: Path, folder: Path, model: Path, work: Workload) -> Result:
    folder.mkdir(parents=True, exist_ok=True)
    # Not in the system's temporary folder, which may be in memory and make commits look free.
    with TemporaryDirectory(prefix="run-", dir=folder) as name, databases.of(contender, folder, Path(name)) as database:
        return trial.run(python, contender.adapter, Setup(model, Path(name), database), measure, work)


def use_default_settings() -> None:
    """The user's own settings could name an LLM, or a database that holds real memories."""
    for name in list(os.environ):
        if name.upper().startswith(("GRAPHMEM_", "HINDSIGHT_", "MEM0_", "NAM_")) and name not in DOWNLOAD_SETTINGS:
            del os.environ[name]
    os.environ["GRAPHMEM_CONFIG"] = os.devnull


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("data", type=_locomo_file, metavar="DATA_DIR", help="a folder that holds locomo*.json, or the file itself")
    add("--systems", nargs="+", choices=CONTENDERS, default=list(CONTENDERS), help="default: all")
    add("--conversations", type=positive, metavar="N", help="only the first N")
    add("--questions", type=positive, metavar="N", help="only the first N of each conversation")
    add("--warm-up", type=positive, default=Sizes.warm_up, metavar="N", help="unscored searches (%(default)s)")
    add("--adds", type=positive, default=Sizes.adds, metavar="N", help="single adds to time (%(default)s)")
    add("--work", type=Path, default=WORK, metavar="DIR", help="for environments and databases (benchmarks/.work)")
    add("--out", type=Path, metavar="DIR", help="for the JSON, table and chart (results, in the work folder)")
    return parser


def _locomo_file(text: str) -> Path:
    path = Path(text)
    files = [path] if path.is_file() else list(path.glob("locomo*.json"))
    if len(files) != 1:
        raise argparse.ArgumentTypeError(f"expected one locomo*.json in {path}, found {len(files)}")
    return files[0]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number above 0")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
