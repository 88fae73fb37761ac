"""The options that commands share, declared once."""

import functools
import gc
import inspect
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from graphmem.client import GraphMem
from graphmem.errors import InvalidInput
from graphmem.local.repository import repository_of
from graphmem.settings import Settings, load_settings

Command = Callable[..., None]

_SCOPE = functools.partial(Option, rich_help_panel="Scope", show_default=False)
_FILTER = functools.partial(Option, rich_help_panel="Filters", show_default=False)

Id = Annotated[str, Argument(help="A memory's id, as `list` and `search` print it.")]
Title = Annotated[str | None, Option(help="One line, searched with the text.")]
Tags = Annotated[list[str] | None, Option("--tag", help="A label to filter by. Repeatable.")]
At = Annotated[str | None, Option(help="When it was said or became true: 2026-03-04, yesterday.")]
Metadata = Annotated[str | None, Option(help="A JSON object to filter by.")]
Enrich = Annotated[bool, Option(help="Whether the LLM, if there is one, may read it.")]
MostHits = Annotated[int, Option(help="The most hits to show.")]
PageSize = Annotated[int, Option(help="The size of a page.")]
After = Annotated[str | None, Option(help="The last id of the page before.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask.")]

_HOME = {"home": Annotated[Path | None, Option(help="The folder that holds the data.", show_default=False)]}
_JSON = {"as_json": Annotated[bool | None, Option("--json", help="Print JSON.")]}
_SCOPED = {
    "user": Annotated[str | None, _SCOPE(help="Whose memories.")],
    "agent": Annotated[str | None, _SCOPE(help="With which agent.")],
    "group": Annotated[str | None, _SCOPE(help="Write to this group.")],
    "groups": Annotated[list[str] | None, _SCOPE("--groups", help="Also read this group. Repeatable.")],
    "namespace": Annotated[str | None, _SCOPE(help="A separate world of users, agents and groups.")],
    "project": Annotated[bool | None, _SCOPE("--project", help="Write to this git repository's own memory.")],
    "project_dir": Annotated[Path | None, _SCOPE(help="The same, for the repository of this folder.")],
    "shared": Annotated[bool | None, _SCOPE("--shared", help="Change what all of an agent's users read.")],
}
_FILTERS = {
    "kinds": Annotated[list[str] | None, _FILTER("--kind", help="Of this kind. Repeatable.")],
    "except_kinds": Annotated[list[str] | None, _FILTER("--except-kind", help="Not of this kind. Repeatable.")],
    "roles": Annotated[list[str] | None, _FILTER("--role", help="Messages with this role. Repeatable.")],
    "speaker": Annotated[str | None, _FILTER(help="Said by this speaker.")],
    "tags": Annotated[list[str] | None, _FILTER("--tag", help="With this tag. Repeat to require several.")],
    "uri": Annotated[str | None, _FILTER(help="With this URI.")],
    "thread": Annotated[str | None, _FILTER(help="In this thread.")],
    "collection": Annotated[str | None, _FILTER(help="In this collection, or one below it.")],
    "since": Annotated[str | None, _FILTER(help="From this time: 2026-03, 'last week'.")],
    "until": Annotated[str | None, _FILTER(help="To the end of this time.")],
    "status": Annotated[str | None, _FILTER(help="current, superseded, merged, archived or any.")],
    "where": Annotated[str | None, _FILTER(help='On metadata, as JSON: \'{"site": "north"}\'.')],
}
_DETAILS = {
    "title": Title,
    "tags": Tags,
    "key": Annotated[str | None, Option(help="A later memory with the same key supersedes this one.")],
    "at": At,
    "kind": Annotated[str | None, Option(help="note, fact, or a word of your own.")],
    "uri": Annotated[str | None, Option(help="Where it comes from.")],
    "metadata": Metadata,
    "importance": Annotated[float | None, Option(help="From 0 to 1.")],
    "expires": Annotated[str | None, Option(help="When to archive it: 2027-05-01, 'in 3 days'.")],
    "collection": Annotated[list[str] | None, Option(help="File it here, such as work.billing. Repeatable.")],
    "protected": Annotated[bool | None, Option(help="Whether agents and jobs are kept from changing it.")],
}
# A command's parameter of such a name stands for these options, of which one is read as JSON.
_BUNDLES: dict[str, tuple[dict[str, Any], str]] = {"filters": (_FILTERS, "where"), "details": (_DETAILS, "metadata")}


@dataclass
class Common:
    """What the shared options came to."""

    arguments: dict[str, Any]
    as_json: bool

    def open(self, **more: Any) -> GraphMem:
        mem = GraphMem(**self.arguments, **more)
        gc.freeze()  # see __main__
        gc.enable()
        return mem

    def open_without_model(self) -> GraphMem:
        """For commands that embed nothing: quicker, and able to open a store of any embedder."""
        return self.open(embedding_model="none", worker=False)

    @property
    def settings(self) -> Settings:
        return load_settings(**{name: item for name, item in self.arguments.items() if name not in _SCOPED})

    @property
    def scope(self) -> dict[str, Any]:
        return {name: item for name, item in self.arguments.items() if name in _SCOPED}

    def nothing(self, what: str, mem: GraphMem) -> str:
        """An empty result most often means that the scope was left out."""
        return f"No {what} for {mem.space}." + " For a user's, add --user NAME." * (not self.scope)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def read_json(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"""{option} must be JSON, such as '{{"site": "north"}}'. {error}""") from None


def text_or_input(text: str) -> str:
    if text != "-":
        return text
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"Standard input is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def without_json(command: Command) -> Command:
    """For a command that runs until it is stopped, and has no result to print."""
    command.__dict__["without_json"] = True
    return command


def with_common_options(command: Command, *, scoped: bool) -> Command:
    """Turn a command's parameter `common`, and any `filters` or `details`, into the options that they stand for."""
    own = inspect.signature(command).parameters
    shared = _HOME | ({} if hasattr(command, "without_json") else _JSON) | (_SCOPED if scoped else {})
    bundles = {name: bundle for name, bundle in _BUNDLES.items() if name in own}

    @functools.wraps(command)
    def run(**options: Any) -> None:
        arguments = given(**{name: options.pop(name) for name in shared})
        if (folder := arguments.pop("project_dir", None)) or "project" in arguments:
            arguments["project"] = repository_of(folder or Path.cwd())
        for name, (bundled, as_json) in bundles.items():
            options[as_json] = read_json(options[as_json], f"--{as_json}")
            options[name] = given(**{option: options.pop(option) for option in bundled})
        command(common=Common(as_json=arguments.pop("as_json", False), arguments=arguments), **options)

    parameters = [parameter for name, parameter in own.items() if name != "common" and name not in bundles]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for added in (*(bundled for bundled, _ in bundles.values()), shared)
        for name, annotation in added.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
