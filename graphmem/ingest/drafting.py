"""From what a caller gave to a memory: times resolved, credentials masked."""

from datetime import datetime
from typing import Any

from graphmem.errors import InvalidInput
from graphmem.language.dates import happened
from graphmem.language.gists import extract
from graphmem.language.places import after_masking
from graphmem.language.secrets import mask
from graphmem.language.times import first_moment
from graphmem.model.drafts import Draft, Edit
from graphmem.model.records import Memory
from graphmem.model.scope import Scope
from graphmem.model.values import map_strings
from graphmem.settings import Settings
from graphmem.store.spaces import new_id

_MAY_HOLD_SECRETS = ("text", "title", "uri", "tags", "metadata", "data", "collections")
_NEVER_CLEARED = ("text", "kind", "at")


def guarded(value: Any, settings: Settings, found: list[str]) -> Any:
    """The value with its credentials treated as the `secrets` setting says. Their kinds are added to `found`."""

    def guard(text: str) -> str:
        masked, kinds = mask(text)
        if kinds and settings.secrets == "refuse":
            raise InvalidInput(f"This holds a credential ({kinds[0]}), and secrets is 'refuse'. Nothing was stored.")
        found.extend(kind for kind in kinds if kind not in found)
        return masked

    return value if settings.secrets == "keep" else map_strings(value, guard)


def given_fields(edit: Edit, settings: Settings, now: datetime) -> dict[str, Any]:
    """The fields that were given, as a Memory holds them."""
    fields = {name: getattr(edit, name) for name in edit.model_fields_set}
    masked: list[str] = []
    for name in _MAY_HOLD_SECRETS:
        if name in fields:
            fields[name] = guarded(fields[name], settings, masked)
    if edit.landmarks:
        moved = after_masking(edit.landmarks, edit.text or "", fields.get("text") or "")
        fields["landmarks"] = [
            m.model_copy(update={"heading": guarded(m.heading, settings, masked)}) if m.heading else m for m in moved
        ]
    for name in ("at", "expires"):
        if fields.get(name) is not None:
            fields[name] = first_moment(fields[name], now)
    if "importance" in fields:
        fields["importance_by"] = None if fields["importance"] is None else "user"
    return fields | ({"masked": masked} if masked else {})


def drafted(
    draft: Draft, scope: Scope, settings: Settings, now: datetime, llm: str | None = None
) -> tuple[Memory, frozenset[str]]:
    """A new memory, and the names of the fields that the caller gave."""
    given = {name: value for name, value in given_fields(draft, settings, now).items() if value is not None}
    given.pop("enrich", None)
    fields: dict[str, Any] = {"kind": "message" if draft.role else "note", "at": now} | given
    memory = Memory(
        id=new_id(),
        scope=scope.home,
        author=scope.user or scope.agent,
        recorded_at=now,
        llm=llm if draft.enrich else None,
        withheld=not draft.enrich,
        summary=extract(fields["text"]) if fields["kind"] == "document" else None,
        happened=happened(fields["text"], fields["at"]),
        **fields,
    )
    return memory, frozenset(given) - {"importance_by"}


def edited(old: Memory, fields: dict[str, Any]) -> Memory:
    """None clears a field."""
    changes = {}
    for name, value in fields.items():
        if value is None and name in _NEVER_CLEARED:
            raise InvalidInput(f"{name} can be changed, but not removed.")
        changes[name] = Memory.model_fields[name].get_default(call_default_factory=True) if value is None else value
    new = old.model_copy(update=changes)
    if new.text != old.text and "landmarks" not in fields:
        new = new.model_copy(update={"landmarks": []})
    if (new.text, new.at) != (old.text, old.at):
        new = new.model_copy(update={"happened": happened(new.text, new.at)})
    if new.kind == "document" and (new.kind, new.text) != (old.kind, old.text):
        new = new.model_copy(update={"summary": extract(new.text)})
    held = str([getattr(new, name) for name in _MAY_HOLD_SECRETS]) if old.masked or new.masked else ""
    masked = [kind for kind in dict.fromkeys([*old.masked, *new.masked]) if f"[masked: {kind}]" in held]
    return new.model_copy(update={"masked": masked, "dates": old.dates if new.at == old.at else []})
