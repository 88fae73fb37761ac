"""python -m benchmarks.faults --minutes 10 --seed 1"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import faults
from benchmarks.faults.run import Plan, Result, run
from graphmem.local import server
from graphmem.settings import load_settings


def _listed(counts: Counter[str]) -> str:
    return f"{counts.total()}" + "".join(f"\n  {count:6} {name}" for name, count in counts.most_common())


def _longest_calls(result: Result) -> tuple[float, float]:
    """Of the calls that had to wait for the database to come back, and of the others."""
    answered = [call for call in result.calls if call.acknowledged]
    outages = [
        (killed, min((call.ended for call in answered if call.began > killed), default=float("inf")))
        for victim, killed in result.kills
        if victim == "database"
    ]
    longest = {True: 0.0, False: 0.0}
    for call in result.calls:
        waited = any(call.began < back and killed < call.ended for killed, back in outages)
        longest[waited] = max(longest[waited], call.ended - call.began)
    return longest[True], longest[False]


def report(result: Result) -> None:
    violations = result.violations
    print(f"seconds: {result.seconds:.0f}")
    print("acknowledged:", _listed(result.count("acknowledged")))
    print("refused:", _listed(result.count("refused")))
    unknown = (call.error[:90] or "its client was killed" for call in result.calls if call.outcome == "unknown")
    print("outcome unknown:", _listed(Counter(unknown)))
    print("kills:", _listed(Counter(victim for victim, _ in result.kills)))
    print("model calls:", _listed(result.model.conduct))
    print("memories at the end:", _listed(Counter(memory.status for memory in result.ending.memories.values())))
    print("longest call: {:.1f} s across a kill of the database, {:.1f} s otherwise".format(*_longest_calls(result)))
    print("violations:", _listed(Counter(violation.promise for violation in violations)))
    for violation in violations[:50]:
        print(*violation, sep=": ")


def main() -> int:
    parser = argparse.ArgumentParser(description=faults.__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--home", type=Path, help="an empty home, to keep the store and faults.log in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = arguments.home or Path(scratch)
        try:
            result = run(home, Plan(arguments.seed, arguments.minutes))
        finally:
            server.stop(load_settings(home=home))
    report(result)
    return bool(result.violations)


if __name__ == "__main__":
    sys.exit(main())
