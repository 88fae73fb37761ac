"""The options that commands share, declared once."""

import functools
import gc
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphmem.client import GraphMem
from graphmem.errors import InvalidInput
from graphmem.local.repository import repository_of
from graphmem.settings import Settings, load_settings

_SCOPE = functools.partial(Option, rich_help_panel="Scope", show_default=False)
_FILTER = functools.partial(Option, rich_help_panel="Filters", show_default=False)

_EVERYWHERE = {
    "home": Annotated[Path | None, Option(help="The folder that holds the data.", show_default=False)],
    "as_json": Annotated[bool | None, Option("--json", help="Print JSON.")],
}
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


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def read_json(text: str | None, option: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"""{option} must be JSON, such as '{{"site": "north"}}'. {error}""") from None


def with_common_options(command: Callable[..., None], *, scoped: bool) -> Callable[..., None]:
    """Turn a command's parameter `common`, and `filters` if it has one, into the options that they stand for."""
    own = inspect.signature(command).parameters
    shared = _EVERYWHERE | (_SCOPED if scoped else {})
    filters = _FILTERS if "filters" in own else {}

    @functools.wraps(command)
    def run(**options: Any) -> None:
        arguments = given(**{name: options.pop(name) for name in shared})
        if (folder := arguments.pop("project_dir", None)) or "project" in arguments:
            arguments["project"] = repository_of(folder or Path.cwd())
        if filters:
            options["where"] = read_json(options["where"], "--where")
            options["filters"] = given(**{name: options.pop(name) for name in filters})
        command(common=Common(as_json=arguments.pop("as_json", False), arguments=arguments), **options)

    parameters = [parameter for name, parameter in own.items() if name not in ("common", "filters")]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in (shared | filters).items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
