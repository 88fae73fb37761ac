"""When one claim surely ends another. Every doubt is settled in favour of keeping both."""

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.arity import is_rate
from graphmem.language.statements.claims import Claim
from graphmem.language.statements.frames import (
    CONTRACTS,
    ENDED_FOR_GOOD,
    ENDS_WHAT_IS_NAMED,
    HELD,
    HOME,
    PLACE,
    TITLE,
    VALUE,
    Arity,
)
from graphmem.language.statements.grammar import POSSESSIVE, SPEAKER, SPEAKERS
from graphmem.language.statements.places import is_a_tool, may_lie_within
from graphmem.language.statements.quantities import changes_a_quantity
from graphmem.language.statements.values import FIGURES, Kind, exclude_each_other
from graphmem.language.statements.verb_groups import LASTING, Tense
from graphmem.language.statements.verbs import KNOWN_VERBS
from graphmem.language.statements.words import Words, is_name

_ADDS_A_FACT = frozenset(
    {"with", "and", ",", "(", ";", "because", "but", "who", "which", "where", "that", "&", "+", "plus", "despite"}
)
_NARROWS = grammar.FREQUENCIES | {"at", "in", "on", "every", "each", "with", "and", "as"}
_OWNERS = frozenset({SPEAKER, SPEAKERS, POSSESSIVE, "his", "her", "their", "its"})
_DEALS = {("sell", "to"), ("trade", "for")}


def about_the_same(old: Claim, new: Claim) -> bool:
    """Whether the subjects are the same, taking "the rent" for "my rent" and "Atlas" for "the Atlas repo"."""
    first, second = old.subject, new.subject
    if first.words == second.words:
        return True
    if first.topic != second.topic:
        return False
    if first.is_owned_by_speaker != second.is_owned_by_speaker:
        return first.head == second.head
    return first.words == second.words[:-1] or second.words == first.words[:-1]


def ends(old: Claim, new: Claim) -> bool:
    """Whether `old` can't be true any more, given `new` about the same subject."""
    if not (old.firm and new.firm):
        return False
    if _may_be_another(old, new) and not new.changed:
        return False
    if old.negated != new.negated:
        return _denies(old, new) or (new.negated and _gives_up(old, new))
    return not old.negated and (_gives_new_value(old, new) or _leaves_behind(old, new) or changes_a_quantity(old, new))


def says_more(old: Claim, new: Claim) -> bool:
    """Whether `old` holds a further fact, of which `new` says nothing: "I live in Porto with my wife"."""
    if changes_a_quantity(old, new) or (new.former and old.qualifiers[1:] == new.former):
        return False
    if old.qualifiers != new.qualifiers and (len(old.qualifiers) > 4 or not _ADDS_A_FACT.isdisjoint(old.qualifiers)):
        return True
    return old.value.words != new.value.words and old.value.kind is Kind.OTHER and len(old.value.words) > 4


def reaffirms(old: Claim, new: Claim) -> bool:
    same_attribute = not old.attributes.isdisjoint(new.attributes)
    if not same_attribute or old.negated != new.negated or old.value.words != new.value.words:
        return False
    return not (new.former or changes_a_quantity(old, new))


def _may_be_another(old: Claim, new: Claim) -> bool:
    """Whether "my sister" may be another sister, or "the rent" another's rent."""
    if old.subject.head in lexicon.FEW_NOUNS or old.subject.words != new.subject.words:
        return True
    return old.value.kind is Kind.NAME and not old.subject.owners.isdisjoint(lexicon.FEW_NOUNS)


def _denies(old: Claim, new: Claim) -> bool:
    """The same thing is said with the other polarity."""
    same_attribute = not old.attributes.isdisjoint(new.attributes)
    same_object = old.value.words == new.value.words and old.qualifiers == new.qualifiers
    if old.is_event or new.is_event:
        return new.tense in LASTING and not new.is_event and same_attribute and same_object
    if old.predicate != new.predicate and not (same_attribute and same_object and VALUE not in old.attributes):
        return False
    if old.tense is new.tense is Tense.PERFECT:  # what has been done stays done
        return old.negated
    if old.tense not in LASTING or new.tense not in LASTING:
        return False
    return old.tense is new.tense or old.changed or new.changed


def _gives_up(old: Claim, new: Claim) -> bool:
    """`new` ends something of which `old` is one case: "I quit the choir", "I no longer smoke"."""
    if not new.changed or old.tense not in LASTING or new.tense not in LASTING:
        return False
    if new.is_event:
        same_attribute = not old.attributes.isdisjoint(new.attributes)
        names_buyer = (new.predicate[0], *new.qualifiers[:1]) in _DEALS and len(new.qualifiers) <= 5
        is_outright = new.qualifiers in ((), old.qualifiers) or (
            names_buyer and KNOWN_VERBS.keys().isdisjoint(new.qualifiers)
        )
        return same_attribute and _is_for_good(new) and is_outright and _refers_to(new.value.words, old)
    length = len(new.predicate)
    narrowing = _NARROWS | grammar.PREPOSITIONS if length > 1 else _NARROWS  # "I run for office" is no running
    return old.predicate[:length] == new.predicate and not narrowing.isdisjoint(old.predicate[length : length + 1])


def _is_for_good(event: Claim) -> bool:
    """One leaves the office every day, drops one's phone, and may cancel the gym for one evening."""
    verb = event.predicate[0]
    if verb not in ENDED_FOR_GOOD or not ENDED_FOR_GOOD[verb].isdisjoint(event.value.words[-1:]):
        return True
    return verb in ENDS_WHAT_IS_NAMED and event.value.kind is Kind.NAME and is_name(event.wording[0])


def _refers_to(mention: Words, claim: Claim) -> bool:
    """Whether "my car" or "the Honda" is the thing that a claim has as its value."""
    is_contract = not CONTRACTS.isdisjoint(mention)
    words = [word for word in mention if word not in _OWNERS and word not in CONTRACTS]
    value = [word for word in claim.value.words if word not in CONTRACTS]
    if not words or not set(words) <= set(value):
        return False
    ends_in_name = any(is_name(word) and word.lower() == value[-1] for word in claim.wording)  # a red Ducati Monster
    return words[-1] == value[-1] or is_contract or ends_in_name or claim.value.kind in (Kind.NAME, Kind.NUMBERED)


def _leaves_behind(old: Claim, new: Claim) -> bool:
    """`new` names the old value as given up: "I switched from Vim to Emacs"."""
    if not new.former or new.tense is not Tense.PRESENT or old.tense not in LASTING:
        return False
    if old.attributes.isdisjoint(HELD | new.attributes):
        return False
    if old.value.words == new.value.words and old.qualifiers[1:] == new.former:  # "formats code with Black"
        return old.qualifiers[:1] == new.qualifiers[:1] and old.qualifiers != new.qualifiers
    same_use = old.qualifiers == new.qualifiers or (not new.qualifiers and old.qualifiers[0] in ("for", "as"))
    return same_use and _refers_to(new.former, old) and not _refers_to(new.value.words, old)


def _gives_new_value(old: Claim, new: Claim) -> bool:
    shared = old.attributes & new.attributes
    if not shared or not _is_single(old, new) or not _same_conditions(old, new):
        return False
    if not shared.isdisjoint((HOME, PLACE)) and may_lie_within(old.value, new.value, moved=new.is_event):
        return False
    if shared == {PLACE} and is_a_tool(new.value) and not is_a_tool(old.value):
        return False  # what is hosted on AWS may move to Postgres and stay there
    if shared == {TITLE} and Arity.USUALLY_ONE in (old.arity, new.arity) and new.is_event:
        # A lawyer who is promoted to partner is still a lawyer.
        same_ladder = old.value.words[-1] == new.value.words[-1] or not lexicon.RANKS.isdisjoint(new.value.words)
        return same_ladder and old.value.words[0] in lexicon.RANKS and old.value.words != new.value.words
    return exclude_each_other(old.value, new.value, changed=new.is_event or old.is_event)


def _is_single(old: Claim, new: Claim) -> bool:
    arities = (old.arity, new.arity)
    if Arity.MANY in arities or not (old.value.words and new.value.words):
        return False
    if Arity.USUALLY_ONE not in arities:
        return True
    # "I work at night" and "I now work at home" are no two employers.
    has_role = TITLE in old.attributes or (old.qualifiers[:1] == ("for",) and "prefer" in old.attributes)
    if old.value.kind is Kind.WORD and not new.is_event and not has_role:
        return False
    return new.changed or (old.changed and (old.value.kind is Kind.NAME or old.value.kind in FIGURES))


def _same_conditions(old: Claim, new: Claim) -> bool:
    """Whether both hold at the same times and places. A change need not repeat "a month" or "with my wife"."""
    first, second = (tuple(word for word in claim.qualifiers if word not in _OWNERS) for claim in (old, new))
    if old.qualifiers == new.qualifiers or (first == second and first[:1] == ("as",)):
        return first[:1] != ("and",) and first[:1] != (",",)
    if HOME in old.attributes:
        return all(qualifiers[:1] in ((), ("with",)) and len(qualifiers) < 4 for qualifiers in (first, second))
    return new.changed and not second and is_rate(first)
