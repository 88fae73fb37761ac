"""How a later statement bears on an earlier one."""

from enum import StrEnum

from graphmem.language.statements import conflicts, grammar
from graphmem.language.statements.claims import Claim
from graphmem.language.statements.frames import Arity
from graphmem.language.statements.statement import OPENING_WORDS, Statement
from graphmem.language.statements.words import Words

_Pairs = list[tuple[Claim, Claim]]
_FOCUSED = 2  # a text that says more things than this is no rival for one "I like" among them


class Verdict(StrEnum):
    REPEATS = "repeats"
    """The same claim."""
    REPLACES = "replaces"
    """The earlier one, whole, is surely no longer true."""
    AMENDS = "amends"
    """One of the several things that the earlier one says is surely no longer true."""
    RIVALS = "rivals"
    """The same subject and attribute, but both may hold."""
    EXTENDS = "extends"
    """The later one keeps all that the earlier one says, and adds detail."""
    UNRELATED = "unrelated"


def compare(earlier: Statement, later: Statement) -> Verdict:
    """The strongest verdict that the wording supports."""
    if earlier.gist == later.gist:
        return Verdict.REPEATS
    if earlier.keys.isdisjoint(later.keys):
        return Verdict.UNRELATED
    if later.gist in earlier.revokes or earlier.gist in later.revokes:
        return Verdict.REPLACES
    if not earlier.claims and not later.claims:
        return Verdict.RIVALS if _differ_near_the_end(earlier.words, later.words) else Verdict.UNRELATED
    pairs = [(old, new) for old in earlier.claims for new in later.claims if conflicts.about_the_same(old, new)]
    if ended := _ended(pairs):
        is_whole = len({old for old, _ in ended}) == earlier.parts
        return (
            Verdict.REPLACES if is_whole and not any(conflicts.says_more(*pair) for pair in ended) else Verdict.AMENDS
        )
    if earlier.parts == 1 and any(_refines(old, new, later.parts) for old, new in pairs):
        return Verdict.EXTENDS
    is_focused = max(earlier.parts, later.parts) <= _FOCUSED and earlier.asserts and later.asserts
    return Verdict.RIVALS if any(_compete(old, new, is_focused) for old, new in pairs) else Verdict.UNRELATED


def _ended(pairs: _Pairs) -> _Pairs:
    kept = [old for old, new in pairs if conflicts.reaffirms(old, new)]
    return [(old, new) for old, new in pairs if old not in kept and conflicts.ends(old, new)]


def _refines(old: Claim, new: Claim, later_parts: int) -> bool:
    if old.negated or new.negated or old.tense is not new.tense or not new.firm:
        return False
    if old.predicate == new.predicate:
        return later_parts > 1
    remaining = iter(new.predicate)
    keeps_value = old.value.words == new.value.words or old.value.words[-1:] == new.value.words[-1:]
    only_adds = all(word in remaining for word in old.predicate)
    return only_adds and (keeps_value or new.predicate[: len(old.predicate)] == old.predicate)


def _compete(old: Claim, new: Claim, is_focused: bool) -> bool:
    if old.attributes.isdisjoint(new.attributes) or old.subject.is_pointer:
        return False
    return is_focused or Arity.MANY not in (old.arity, new.arity) or old.predicate[:-1] == new.predicate[:-1] != ()


def _differ_near_the_end(first: Words, second: Words) -> bool:
    """For wording that we can't parse: the subject tends to come first, and a value later."""
    opening = _shared_length(first, second)
    ending = _shared_length(first[opening:][::-1], second[opening:][::-1])
    shortest, longest = sorted((len(first), len(second)))
    if opening < OPENING_WORDS or opening == shortest or opening <= ending or 2 * (opening + ending) < longest:
        return False
    is_numbered = first[opening].isdigit() or second[opening].isdigit()
    is_label = is_numbered and first[opening - 1].isascii() and not ending  # "meeting note 2"
    return not is_label or first[opening - 1] in grammar.PREPOSITIONS


def _shared_length(first: Words, second: Words) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))
