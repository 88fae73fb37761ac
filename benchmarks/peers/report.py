"""A run's results as JSON, a Markdown table and a chart."""

import json
import os
import platform
from dataclasses import asdict
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from benchmarks.peers.catalog import Contender
from benchmarks.peers.measure import Result
from benchmarks.peers.system import MODEL, MODEL_FILE
from benchmarks.peers.workload import Workload
from benchmarks.timing import markdown

Results = dict[Contender, Result]

COLUMNS = ("", "recall@10", "search p50 / p95, ms", "one add, ms", "load, turns/s", "embedder alone, turns/s")
OURS, THEIRS = "#0b6bcb", "#6b7280"


def write(results: Results, workload: Workload, out: Path) -> str:
    """Write the three files, and return the Markdown."""
    out.mkdir(parents=True, exist_ok=True)
    conditions = _conditions(workload)
    systems = {c.name: {"version": c.version, "mode": c.mode, **asdict(result)} for c, result in results.items()}
    (out / "side-by-side.json").write_text(json.dumps({**conditions, "systems": systems}, indent=2) + "\n")
    page = (
        "\n\n".join([markdown(COLUMNS, map(_row, results, results.values())), _caption(conditions), *_notes(results)])
        + "\n"
    )
    (out / "side-by-side.md").write_text(page)
    _chart(results).savefig(out / "side-by-side.png", dpi=160)
    return page


def _conditions(workload: Workload) -> dict[str, str | int | None]:
    return {
        "conversations": len(workload.corpora),
        "turns": sum(len(corpus.items) for corpus in workload.corpora),
        "questions": sum(len(corpus.questions) for corpus in workload.corpora),
        "warm_up_searches": len(workload.warm_up_queries),
        "adds": len(workload.adds),
        "model": MODEL,
        "model_file": MODEL_FILE,
        "cores": os.cpu_count(),
        "machine": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
    }


def _row(contender: Contender, result: Result) -> tuple[str, ...]:
    return (
        contender.label,
        f"{result.recall_at_10:.3f}",
        f"{result.search_p50_ms:.1f} / {result.search_p95_ms:.1f}",
        f"{result.add_p50_ms:.1f}",
        f"{result.load_turns_per_s:.0f}",
        f"{result.embedder_turns_per_s:.0f}" if result.embedder_turns_per_s else "",
    )


def _caption(conditions: dict[str, str | int | None]) -> str:
    return (
        "LoCoMo, {turns:,} turns and {questions:,} questions, on {cores} cores. Every system ran without an LLM, "
        "which is not how the peers usually run. All used {model} (`{model_file}`), and the embedding is inside "
        "every time."
    ).format_map(conditions)


def _notes(results: Results) -> list[str]:
    notes = [
        f"graphmem's background work ended {result.flush_s:.1f} s after the loads, in all (`flush`). "
        f"The first search in a scope took {result.first_search_p50_ms:.1f} ms (p50)."
        for contender, result in results.items()
        if contender.name == "graphmem"
    ]
    return notes + [
        f"{contender.name} had {result.adds_found_at_once:.0%} of the single adds in its top ten straight afterwards."
        for contender, result in results.items()
        if result.adds_found_at_once < 1
    ]


def _chart(results: Results) -> Figure:
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for contender, result in results.items():
        _plot(axes, contender.name, result)
    fastest = min(result.search_p50_ms for result in results.values())
    slowest = max(result.search_p95_ms for result in results.values())
    axes.set(xscale="log", xlim=(fastest / 2, slowest * 2), ylim=(0, 1))
    axes.set(xlabel="Search time in ms, embedding included (dot: p50; line: to p95)", ylabel="recall@10")
    axes.set_title("LoCoMo, with the same embedder and no LLM", loc="left", fontweight="bold")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e7eb")
    return figure


def _plot(axes: Axes, name: str, result: Result) -> None:
    colour, weight = (OURS, "bold") if name == "graphmem" else (THEIRS, "normal")
    time, recall = result.search_p50_ms, result.recall_at_10
    axes.plot([time, result.search_p95_ms], [recall, recall], color=colour, linewidth=2, alpha=0.4)
    axes.plot(time, recall, "o", color=colour, markersize=9)
    axes.annotate(name, (time, recall), (0, 9), textcoords="offset points", ha="center", color=colour, weight=weight)
