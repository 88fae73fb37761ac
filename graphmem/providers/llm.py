"""Chat completions from an OpenAI-compatible endpoint, in whichever dialect it accepts."""

import contextlib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from graphmem.errors import Unavailable
from graphmem.language.secrets import mask
from graphmem.language.support import substance
from graphmem.providers.openai_api import OPENAI, connect
from graphmem.settings import Settings, revealed

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

_REASONING_TOKENS = 8000  # max_completion_tokens counts a model's hidden reasoning too
_LONGEST_WAIT_SECONDS = 86_400
# Each option in the forms that are tried, and the words by which an error names it.
_FORMS = {
    "temperature": (("temperature", None), ("temperature",)),
    "length": (("max_tokens", "max_completion_tokens", None), ("max_tokens", "max_completion_tokens")),
    "format": (("json_schema", "json_object", None), ("response_format", "json_schema", "json_object")),
    "tools": (("tools", None), ("tools", "tool choice", "tool_choice")),
}


class ModelFailed(Unavailable):
    """`lasting` if the same request would fail again; `busy` if the request itself was not at fault."""

    def __init__(self, message: str, *, lasting: bool = False, busy: bool = False, wait: float = 0) -> None:
        super().__init__(message)
        self.lasting, self.busy, self.wait = lasting, busy, wait


class OptionRefused(Exception):
    """The endpoint doesn't know an option. The next request leaves it out."""


class Request(NamedTuple):
    name: str
    system: str
    user: str
    images: Sequence[str]
    schema: Mapping[str, Any]
    max_tokens: int


class Completion(NamedTuple):
    text: str
    fault: str | None  # why the text is no answer
    prompt_tokens: int | None
    completion_tokens: int | None


class LLM:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._base_url = settings.llm_base_url or OPENAI
        address = urlsplit(self._base_url)
        self.endpoint = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
        self.name = f"the LLM {settings.llm_model} at {self.endpoint}"
        self.name += ", driving Graphiti" if settings.extractor == "graphiti" else ""
        self._refusals = dict.fromkeys(_FORMS, 0)
        self._free_at = 0.0

    @cached_property
    def _client(self) -> "OpenAI":
        return connect(self._base_url, revealed(self._settings.llm_api_key), self._settings.llm_timeout)

    @property
    def asked_to_wait(self) -> float:
        """The seconds that are left of the endpoint's last Retry-After."""
        return max(self._free_at - time.monotonic(), 0)

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def complete(self, request: Request) -> Completion:
        """One HTTP request."""
        refusals = dict(self._refusals)
        with self._translating(refusals, request.user):
            answer = self._client.chat.completions.create(**self._arguments(request, refusals))
            choice, usage = answer.choices[0], answer.usage
            text, refusal = choice.message.content or "", getattr(choice.message, "refusal", None)
        fault = {"length": "was cut off. See llm_max_tokens", "content_filter": "was filtered"}.get(
            choice.finish_reason
        )
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
        return Completion(str(text), "was a refusal" if refusal else fault, *tokens)

    def stream(self, messages: Sequence[Any], tools: Sequence[Any], max_tokens: int) -> Iterator[dict[str, Any]]:
        """The chunks of a free answer, from one HTTP request."""
        refusals = dict(self._refusals)
        arguments = self._lengths(max_tokens)[_FORMS["length"][0][refusals["length"]]]
        arguments |= {"tools": tools} if tools and not refusals["tools"] else {}
        create: Any = partial(self._client.chat.completions.create, model=str(self._settings.llm_model), stream=True)
        with self._translating(refusals), create(messages=messages, **arguments) as chunks:
            yield from (chunk.to_dict() for chunk in chunks)

    @contextlib.contextmanager
    def _translating(self, refusals: Mapping[str, int], sent: str = "") -> Iterator[None]:
        import openai

        try:
            yield
        except openai.APIStatusError as error:
            raise self._failure(error, refusals, sent) from None
        except openai.APITimeoutError:
            raise ModelFailed(f"The LLM took over {self._settings.llm_timeout:g} s. See llm_timeout.") from None
        except openai.APIConnectionError:
            raise ModelFailed(f"The LLM at {self.endpoint} can't be reached. Check llm_base_url.", busy=True) from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            raise ModelFailed(f"{self.endpoint} did not answer with a chat completion. Check llm_base_url.") from None

    def _lengths(self, max_tokens: int) -> dict[str | None, dict[str, Any]]:
        most = self._settings.llm_max_tokens
        return {
            "max_tokens": {"max_tokens": most or max_tokens},
            "max_completion_tokens": {"max_completion_tokens": most or max_tokens + _REASONING_TOKENS},
            None: {},
        }

    def _arguments(self, request: Request, refusals: Mapping[str, int]) -> dict[str, Any]:
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in request.images]
        content = [{"type": "text", "text": request.user}, *pictures] if pictures else request.user
        schema = {"name": request.name, "schema": request.schema}
        options: dict[str | None, dict[str, Any]] = {
            "temperature": {"temperature": 0},
            "json_schema": {"response_format": {"type": "json_schema", "json_schema": schema}},
            "json_object": {"response_format": {"type": "json_object"}},
            "tools": {},
            **self._lengths(request.max_tokens),
        }
        arguments = {
            "model": self._settings.llm_model,
            "messages": [{"role": "system", "content": request.system}, {"role": "user", "content": content}],
        }
        for option, (forms, _) in _FORMS.items():
            arguments |= options[forms[refusals[option]]]
        return arguments

    def _failure(self, error: "APIStatusError", refusals: Mapping[str, int], sent: str) -> Exception:
        status, said = error.status_code, str(error.body or "")
        for option, (forms, words) in _FORMS.items() if status in (400, 422) else ():
            if forms[refusals[option]] and any(word in said.lower() for word in words):
                self._refusals[option] = refusals[option] + 1
                return OptionRefused()
        if wait := _retry_after(error.response.headers.get("retry-after", "")):
            self._free_at = time.monotonic() + wait
        if key := revealed(self._settings.llm_api_key):
            said = said.replace(key, "[llm_api_key]")
        return ModelFailed(
            f"The LLM answered {status}: {_without_words_of(sent, mask(said)[0][:300])}",
            lasting=400 <= status < 500 and status not in (408, 409, 429),
            busy=status in (401, 403, 404, 429, 503),
            wait=wait,
        )


def _without_words_of(sent: str, error: str) -> str:
    """An error may quote the request, and it is kept for longer than a memory that is deleted."""
    private = substance(sent.replace("\\n", " "))
    return re.sub(r"\w+", lambda word: "…" if substance(word[0]) & private else word[0], re.sub(r"\\+n", " ", error))


def _retry_after(header: str) -> float:
    seconds = 0.0
    with contextlib.suppress(ValueError):
        seconds = float(header)
    with contextlib.suppress(ValueError, TypeError):
        seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    return min(seconds, _LONGEST_WAIT_SECONDS) if seconds > 0 else 0
