"""`mem.prompts`: what the LLM is told."""

import builtins
from functools import partial

from graphmem.errors import no_such
from graphmem.evolve import asking
from graphmem.ingest.drafting import guarded
from graphmem.model.llm import Wording
from graphmem.model.values import checked
from graphmem.sdk.parts import Part
from graphmem.store import config


class Prompts(Part):
    def list(self) -> builtins.list[str]:
        return [*asking.default_prompts()]

    def get(self, name: str) -> str:
        """As the model gets it in this handle's space, before the shape of the answer."""
        return asking.prompt_for(self._runtime.running.backend, self._scope.home, self._known(name))

    def instruct(self, name: str, text: str | None) -> None:
        """Put your own instructions after a prompt, in place of any earlier ones. None removes them."""
        self._set(asking.INSTRUCTIONS, name, text)

    def replace(self, name: str, text: str | None) -> None:
        """None brings the default back."""
        self._set(asking.PROMPT, name, text)

    def _known(self, name: str) -> str:
        if name not in self.list():
            raise no_such("prompt", name, self.list())
        return name

    def _set(self, topic: str, name: str, text: str | None) -> None:
        self._scope.require_writable()
        text = guarded(checked(Wording, {"text": text}).text, self._runtime.settings, [])
        work = partial(config.put, topic=topic, name=self._known(name), setting=text)
        self._runtime.running.backend.change(self._scope.home, work, repeatable=True)
