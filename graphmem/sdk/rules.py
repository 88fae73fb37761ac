"""`mem.rules` and `mem.reflect`."""

import builtins
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from pydantic import BaseModel

from graphmem.errors import InvalidInput, no_such, require_known
from graphmem.evolve import asking
from graphmem.evolve.learning import reflection, running, waiting
from graphmem.ingest.drafting import guarded
from graphmem.model.reflections import Reflection, Threshold
from graphmem.model.rules import MOST_RULES, REFLECTION, GivenSchema, Learned, Rule, RuleArgs, RunArgs, Setup
from graphmem.model.values import NOT_GIVEN, NotGiven, checked
from graphmem.sdk.parts import Part
from graphmem.store import config
from graphmem.store.spaces import Change

GivenShape = type[BaseModel] | Mapping[str, Any]


class Learner(Part):
    """A part whose settings are in the graph, for the space that its handle writes to and those within it."""

    def _setup(self) -> Setup:
        return waiting.setup_of(self._runtime.running.backend.db, self._scope.home)

    def _configure(self, name: str, setting: Callable[[Setup], Any]) -> None:
        def work(change: Change) -> None:
            config.put(change, waiting.TOPIC, name, setting(waiting.setup_of(change, change.space)))

        self._scope.require_writable()
        self._runtime.running.backend.change(self._scope.home, work, repeatable=True)


class Rules(Learner):
    def get(self, name: str) -> Rule:
        return _known(self._setup(), name)

    def add(self, name: str, *, schema: GivenShape, prompt: str, **options: Unpack[RuleArgs]) -> Rule:
        """Extract memories of the kind `name`. It replaces a rule of yours with that name, so it is safe to repeat."""
        rule = checked(Rule, {"name": name} | self._fields(schema, prompt, options))
        if name in Setup({}).names:
            raise InvalidInput(f"{name!r} is built in. Change it with rules.update.")
        if name in asking.default_prompts():
            raise InvalidInput(f"{name!r} is the name of one of graphmem's prompts. Choose another.")
        if rule.trigger == "liked" and "roles" not in options:
            rule = rule.model_copy(update={"roles": ["user", "assistant"]})

        def stored(setup: Setup) -> dict[str, Any]:
            if name not in setup.names and len(setup.names) >= MOST_RULES:
                raise InvalidInput(f"There are {MOST_RULES} rules here, which is the limit. Remove one.")
            return rule.model_dump()

        self._configure(name, stored)
        return rule

    def update(
        self,
        name: str,
        *,
        schema: GivenShape | NotGiven = NOT_GIVEN,
        prompt: str | NotGiven | None = NOT_GIVEN,
        **options: Unpack[RuleArgs],
    ) -> Rule:
        """Change any rule, built in or not. `enabled=False` switches it off."""
        if not (given := self._fields(schema, prompt, options)):
            raise InvalidInput("Say what to change, such as schema= or enabled=.")

        def stored(setup: Setup) -> dict[str, Any]:
            rule = checked(Rule, setup.fields(_known(setup, name).name) | given)
            return rule.model_dump(include={*setup.stored.get(name, {}), *given})

        self._configure(name, stored)
        return self.get(name)

    def remove(self, name: str) -> None:
        """Take back what was set in this space. The memories that the rule made stay."""
        self.get(name)
        self._configure(name, lambda _: None)

    def run(self, name: str, *, thread: str | None = None, again: bool = False, calls: int = 10) -> Learned:
        """Read now what the rule has not read, whatever its trigger. With `again`, what it has read too."""
        asked = checked(RunArgs, {"thread": thread, "again": again, "calls": calls})
        self._scope.require_writable()
        if self.get(name).trigger == "liked":
            raise InvalidInput(f"The rule {name} runs when an answer is liked. Call feedback(answer).")
        backend = self._runtime.running.backend
        backend.require_llm(f"The rule {name}")
        # A space within this handle's may have its own version of the rule.
        rules = {space: waiting.setup_of(backend.db, space).rule(name) for space in self._owned()}
        return running.on_demand(backend, {s: r for s, r in rules.items() if r and r.trigger != "liked"}, asked)

    def _fields(self, schema: object, prompt: object, options: Mapping[str, Any]) -> dict[str, Any]:
        require_known(options, RuleArgs.__annotations__)
        fields = dict(options)
        if schema is not NOT_GIVEN:
            fields["json_schema"] = checked(GivenSchema, {"schema": schema}).json_schema
        if prompt is not NOT_GIVEN:
            fields["prompt"] = guarded(prompt, self._runtime.settings, []) if isinstance(prompt, str) else prompt
        return fields

    def list(self) -> builtins.list[Rule]:
        """Those that apply where this handle writes."""
        setup = self._setup()
        return [_known(setup, name) for name in setup.names]


def _known(setup: Setup, name: str) -> Rule:
    if rule := setup.rule(name):
        return rule
    raise no_such("rule", name, setup.names)


class Reflector(Learner):
    def __call__(self) -> Reflection:
        """Reflect now, in each space that this handle owns, on what is new there."""
        self._scope.require_writable()
        backend = self._runtime.running.backend
        backend.require_llm("reflect")
        return sum((reflection.reflect(backend, space) for space in self._owned()), Reflection())

    def after(self, importance: float | None) -> None:
        """Reflect unasked each time that this much importance has been added. None switches that off."""
        threshold = checked(Threshold, {"importance": importance})
        self._configure(REFLECTION, lambda _: threshold.model_dump())
