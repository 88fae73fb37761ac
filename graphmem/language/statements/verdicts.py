"""How a later statement bears on an earlier one."""

from enum import StrEnum

from graphmem.language.statements import conflicts, grammar, lexicon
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
    is_focused = max(earlier.parts, later.parts) <= _FOCUSED
    return Verdict.RIVALS if any(_compete(old, new, is_focused) for old, new in pairs) else Verdict.UNRELATED


def same_subject(a: Statement, b: Statement) -> bool:
    """A loose test that two assertions are about one person or thing, however each is worded."""
    if not (a.asserts and b.asserts):
        return False
    pairs = [(one, other) for one in a.claims for other in b.claims]
    if any(_same_party(one, other) for one, other in pairs):
        return True
    if any(_contrast(one.subject.words, other.subject.words) for one, other in pairs):
        return False
    return _mentions_subject(a, b) or _mentions_subject(b, a)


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
    if old.attributes.isdisjoint(new.attributes) or not grammar.POINTERS.isdisjoint(old.subject.words[:1]):
        return False
    return is_focused or Arity.MANY not in (old.arity, new.arity) or old.predicate[:-1] == new.predicate[:-1] != ()


def _differ_near_the_end(first: Words, second: Words) -> bool:
    """For wording that we can't parse: the subject tends to come first, and a value later."""
    opening = _shared_length(first, second)
    ending = _shared_length(first[opening:][::-1], second[opening:][::-1])
    shortest = min(len(first), len(second))
    if opening < OPENING_WORDS or opening == shortest or opening <= ending or 2 * (opening + ending) < shortest:
        return False
    is_label = first[opening].isdigit() and first[opening - 1].isascii() and not ending  # "meeting note 2"
    return not is_label or first[opening - 1] in grammar.PREPOSITIONS


def _shared_length(first: Words, second: Words) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))


def _same_party(one: Claim, other: Claim) -> bool:
    if one.subject.words[0] in grammar.POINTERS:
        return False
    return conflicts.about_the_same(one, other) or _owns(one, other) or _owns(other, one)


def _owns(owner: Claim, owned: Claim) -> bool:
    """Whether one is about "Ana" and the other about "Ana's rent", but not about "Ana's mother"."""
    length = len(owner.subject.words)
    extra = owned.subject.words[length:]
    is_someone_else = not (lexicon.PEOPLE.isdisjoint(extra) and lexicon.MANY_NOUNS.isdisjoint(extra))
    return owned.subject.words[:length] == owner.subject.words and not is_someone_else


def _contrast(first: Words, second: Words) -> bool:
    """Whether two subjects are alike but for a word that tells them apart: "Pier 31" and "Pier 32"."""
    return len(first) == len(second) > 1 and sum(a != b for a, b in zip(first, second, strict=True)) == 1


def _mentions_subject(one: Statement, other: Statement) -> bool:
    """Whether `other` mentions what `one` is about: by its name if it has one, or else in full."""
    if not one.claims:
        return False
    subject = one.claims[0].subject
    about = {word for word in subject.topic if word not in grammar.FUNCTION_WORDS}
    if subject.is_speaker:  # "Nadira and I"
        return any(about <= {*claim.subject.words} and "and" in claim.subject.words for claim in other.claims)
    if named := about & one.names:
        return named <= {*other.words}
    return bool(about) and 2 * len(about.intersection(other.words)) > len(about)
