"""What was asked and answered. Every text holds a made-up word, its mark, which also tells its space."""

import math
import random
import re
from dataclasses import dataclass, field

SPACES = {
    "b": {"namespace": "faults", "user": "ana"},
    "c": {"namespace": "faults", "user": "bo"},
    "d": {"namespace": "faults", "group": "crew"},
    "f": {"namespace": "more faults", "user": "ana"},
}
_LETTERS = "bcdfghjklmnprtvwz"
_MARK = re.compile(rf"qu[{''.join(SPACES)}][{_LETTERS}]{{8}}x")


def new_mark(space: str, chance: random.Random) -> str:
    return f"qu{space}{''.join(chance.choices(_LETTERS, k=8))}x"


def marks_in(text: str) -> set[str]:
    return set(_MARK.findall(text.lower()))


def space_of(mark: str) -> str:
    return mark[2]


@dataclass
class Call:
    """One that is `unknown` failed or was cut short. It may have taken effect, at any time after it began."""

    kind: str  # add, update, merge, unmerge, delete, get, search or trespass
    space: str
    ids: list[str] = field(default_factory=list)
    text: str = ""
    details: dict[str, str] = field(default_factory=dict)
    began: float = 0.0
    ended: float = math.inf
    outcome: str = "unknown"  # or acknowledged, refused, crashed
    error: str = ""
    found_id: str = ""
    found_text: str = ""
    seen: set[str] = field(default_factory=set)  # the marks anywhere in the answer

    @property
    def acknowledged(self) -> bool:
        return self.outcome == "acknowledged"

    @property
    def settled(self) -> float:
        """The time by which it had surely taken effect."""
        return self.ended if self.acknowledged else math.inf
