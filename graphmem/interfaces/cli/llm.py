"""The commands that spend and limit calls to the LLM."""

import sys
from typing import Annotated

import typer
from typer import Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common, Yes, given

Limit = Annotated[str | None, Option(help="A number, or 'none'.", show_default=False)]


def enrich(
    common: Common,
    withheld: Annotated[bool, Option("--withheld", help="Also those added with --no-enrich.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how many calls it would take.")] = False,
    yes: Yes = False,
) -> None:
    """Have the LLM read the memories that were added without it. Says first how many calls that takes."""
    with common.open() as mem:
        plan = mem.enrich(withheld=withheld, dry_run=True)
        cost = f"Enriching {output.counted(plan.memories)} takes {output.counted(plan.calls, 'call', 'calls')}."
        cost += f" --withheld would add {plan.withheld:,} that were kept from the LLM." * bool(plan.withheld)
        if dry_run or not plan.memories:
            output.show(common.as_json, dict(plan), [cost])
            return
        print(cost, file=sys.stderr)
        if not (yes or sys.stdin.isatty()):
            raise InvalidInput("Nothing was sent. Add --yes to go on.")
        if not yes:
            typer.confirm("Go on?", abort=True, err=True)
        mem.enrich(withheld=withheld)
        with output.progress("Enriching"):
            left = mem.flush(timeout=float("inf"))
    outcome = (
        "Done." if not (left.failed or left.waiting or left.partial) else "Some jobs are left: see `graphmem status`."
    )
    output.show(common.as_json, dict(plan) | dict(left), [outcome])


def limit(
    common: Common,
    calls_per_minute: Limit = None,
    tokens_per_minute: Limit = None,
    calls_per_day: Limit = None,
    tokens_per_day: Limit = None,
) -> None:
    """Show or set the limits on the LLM, for all processes of this store together."""
    asked = given(
        calls_per_minute=calls_per_minute,
        tokens_per_minute=tokens_per_minute,
        calls_per_day=calls_per_day,
        tokens_per_day=tokens_per_day,
    )
    if wrong := [text for text in asked.values() if text.lower() != "none" and not text.isdecimal()]:
        raise InvalidInput(f"A limit is a whole number or 'none', not {wrong[0]!r}.")
    with common.open_without_model() as mem:
        new = {name: int(text) if text.isdecimal() else None for name, text in asked.items()}
        limits = mem.admin.limit_llm(**new) if new else mem.admin.llm_limits()
    lines = [f"{name.replace('_', ' ')}: {'none' if most is None else f'{most:,}'}" for name, most in limits]
    output.show(common.as_json, dict(limits), lines)
