"""`graphmem report`."""

import csv
import json
import sys
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from typer import Argument, Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common, given
from graphmem.store import reports

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")
_TEXT_PARAMETERS = ("namespace", "user", "id", "containing", "start", "end", "name", "since", "day")


def report(
    common: Common,
    name: Annotated[str | None, Argument(help="Without it, the reports are listed.", show_default=False)] = None,
    parameters: Annotated[list[str] | None, Option("--param", "-p", help="NAME=VALUE. Repeatable.")] = None,
    user: Annotated[str | None, Option(help="Only this user's spaces.")] = None,
    namespace: Annotated[str | None, Option(help="Only this namespace.")] = None,
    limit: Annotated[int | None, Option(help="The most rows; 100 unless given.", min=1)] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    query: Annotated[bool, Option("--query", help="Print its Cypher instead of running it.")] = False,
) -> None:
    """Answer a ready-made question about the whole store."""
    if as_csv and common.as_json:
        raise InvalidInput("Give --csv or --json, not both.")
    if query and name in reports.available():
        print(reports.available()[name or ""].query, end="")
        return
    if name is None:
        rows = [each.model_dump(include={"name", "question", "parameters"}) for each in reports.available().values()]
    else:
        asked = dict(map(_parameter, parameters or [])) | given(user=user, namespace=namespace, limit=limit)
        with common.open_without_model() as mem:
            rows = mem.admin.report(name, **asked)
        if len(rows) == asked.get("limit", reports.available()[name].parameters.get("limit")):
            output.warn([f"These are the first {len(rows):,} rows. Raise --limit for more."])
    if as_csv:
        _write_csv(rows)
    elif common.as_json or not rows:
        output.show(common.as_json, rows, ["No rows."])
    else:
        _write_table(rows if name else [row | {"parameters": ", ".join(row["parameters"])} for row in rows])


def _parameter(pair: str) -> tuple[str, Any]:
    name, equals, text = pair.partition("=")
    try:
        return name, text if equals and name in _TEXT_PARAMETERS else json.loads(text)
    except ValueError:
        raise InvalidInput(f"{pair!r}: --param takes NAME=VALUE, such as days=7 or containing=locker.") from None


def _write_csv(rows: Sequence[dict[str, Any]]) -> None:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""

    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=str)
        return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value

    # Every text is quoted, so that a spreadsheet which splits at semicolons can't start a cell inside one.
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([*map(list, rows[:1]), *(map(cell, row.values()) for row in rows)])


def _write_table(rows: Sequence[dict[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        text = f"{value:%Y-%m-%d %H:%M}" if isinstance(value, datetime) else "" if value is None else str(value)
        return Text(output.brief(text), justify="right" if isinstance(value, int | float) else "left")

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in rows[0]:
        table.add_column(name, overflow="fold", no_wrap=name.endswith("id"))
    for row in rows:
        table.add_row(*map(cell, row.values()))
    Console(width=None if sys.stdout.isatty() else 240).print(table)
