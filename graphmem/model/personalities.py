"""A personality as the impressions that made it. The bounds on how far each one moves it are all here."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from graphmem.model.profiles import label
from graphmem.model.records import Record
from graphmem.model.values import Input, Line

HEADING = "Your personality:"
FACETS = ("traits", "tendencies", "language_style", "response_patterns")
MOST_PHRASES = 6
PHRASE_CHARACTERS = 200
PROMPT_STEP = 0.15
WORDS_STEP = 0.02
# So the agent's own words never make up more than a third, and can't overturn its prompts.
_KEPT = {"prompt": 30, "words": 20, "hand": 1}
_FAINT, _STRONG = 0.1, 0.5

Origin = Literal["prompt", "words", "hand"]
Weights = dict[tuple[str, str], float]


class Impression(Record):
    """What one system prompt, one run of the agent's replies, or a person says that it is like."""

    origin: Origin
    facets: dict[str, list[str]]
    at: datetime
    sources: list[str] = Field(default_factory=list)
    digest: str | None = None  # of a prompt, so that reading it again costs no call

    @property
    def weights(self) -> Weights:
        return {(facet, phrase.casefold()): 1.0 for facet, phrases in self.facets.items() for phrase in phrases}


class PersonalityLedger(Record):
    impressions: list[Impression] = Field(default_factory=list)

    @classmethod
    def combined(cls, ledgers: Sequence[Self]) -> Self:
        """The earlier in the list is drift from the later."""
        return cls(impressions=[impression for ledger in reversed(ledgers) for impression in ledger.impressions])

    def __bool__(self) -> bool:
        return bool(self.impressions)

    @property
    def is_set(self) -> bool:
        """The agent's own words only move a personality that it was given."""
        return bool(self.of("prompt") or self.of("hand"))

    def of(self, origin: Origin) -> list[Impression]:
        return [impression for impression in self.impressions if impression.origin == origin]

    @property
    def weights(self) -> Weights:
        if by_hand := self.of("hand"):
            return by_hand[-1].weights
        first, *later = [prompt.weights for prompt in self.of("prompt")] or [{}]
        prompted = _moved(first, later, PROMPT_STEP)
        return _moved(prompted, (words.weights for words in self.of("words")[-_KEPT["words"] :]), WORDS_STEP)

    @property
    def data(self) -> dict[str, dict[str, float]]:
        """Each facet's phrases with their weights, the strongest first."""
        spellings = {
            phrase.casefold(): phrase
            for impression in reversed(self.impressions)
            for phrases in impression.facets.values()
            for phrase in phrases
        }
        ranked = sorted(self.weights.items(), key=lambda item: -item[1])
        return {
            facet: {
                spellings[key]: round(weight, 3) for (own, key), weight in ranked if own == facet and weight > 0.005
            }
            for facet in FACETS
        }

    @property
    def text(self) -> str:
        top = max(self.weights.values(), default=1.0)
        lines = [HEADING]
        for facet, weights in self.data.items():
            shown = [
                phrase if weight >= _STRONG * top else f"only slightly: {phrase}"
                for phrase, weight in weights.items()
                if weight >= _FAINT * top
            ]
            lines += [f"- {label(facet)}: {'; '.join(shown[: 2 * MOST_PHRASES])}"] * bool(shown)
        return "\n".join(lines)

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(id for impression in self.impressions for id in impression.sources))

    @property
    def metadata(self) -> dict[str, Any]:
        return {"ledger": [self.model_dump(mode="json", exclude_defaults=True)]}

    def learning(self, impression: Impression) -> Self:
        """With this one too, in the order they were made, whichever job came first."""
        ordered = type(self)(impressions=sorted([*self.impressions, impression], key=lambda each: each.at))
        dropped = ordered.of(impression.origin)[: -_KEPT[impression.origin]]
        return type(self)(impressions=[each for each in ordered.impressions if each not in dropped])


def _moved(weights: Weights, targets: Iterable[Weights], step: float) -> Weights:
    for target in targets:
        weights = {key: (1 - step) * weights.get(key, 0) + step * target.get(key, 0) for key in weights | target}
    return weights


def distance(a: Weights, b: Weights) -> float:
    return max((abs(a.get(key, 0) - b.get(key, 0)) for key in a | b), default=0.0)


Phrases = Annotated[list[Annotated[Line, Field(max_length=PHRASE_CHARACTERS)]], Field(max_length=MOST_PHRASES)]


class Facets(Input):
    traits: Phrases
    tendencies: Phrases
    language_style: Phrases
    response_patterns: Phrases
