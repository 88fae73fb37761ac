"""Two claims worded alike but for one quantity. Whatever the verb, the later quantity is the one that holds."""

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.claims import Claim
from graphmem.language.statements.values import plain_figure
from graphmem.language.statements.verb_groups import Tense
from graphmem.language.statements.words import Words, lowered

# What is offered, liked, read off or added up comes in several sizes at once.
_MANY_SIZES = grammar.word_set(
    """accept add alert buy carry come cover donate enjoy fire fit get give include like love make offer print read
    record remind report say score see sell send show stock support trigger want warn"""
)
_TIMETABLE_VERBS = grammar.word_set("arrive depart happen land leave run")
_LIMITING_VERBS = grammar.word_set("allow keep need permit require retain")
_RATES = grammar.PERIODS | grammar.FREQUENCIES | {"per"}
_AFTER_QUANTITY = (grammar.FUNCTION_WORDS | grammar.FREQUENCIES | lexicon.DIMENSIONS | {""}) - {"before", "after"}


def changes_a_quantity(old: Claim, new: Claim) -> bool:
    """Whether they are like "the mailer retries failed sends 3 times" and "... 5 times"."""
    verb = old.predicate[0]
    if not (old.tense is new.tense is Tense.PRESENT) or verb != new.predicate[0]:
        return False
    if verb in _MANY_SIZES and not (new.changed and verb in ("cover", "get", "include")):
        return False
    first, second = lowered(old.wording), lowered(new.wording)
    index = _only_difference(first, second)
    if index is None:
        return False
    before, figures, after = first[:index], (first[index], second[index]), first[index + 1 :]
    if not all(figure[0].isdigit() for figure in figures) or _tells_which(before):
        return False
    return _is_quantity(old, before, figures, after)


def _is_quantity(old: Claim, before: Words, figures: Words, after: Words) -> bool:
    """Whether the words around the figures show that they measure something, of which there is one."""
    verb = old.predicate[0]
    if before == ("at",):
        return verb in _TIMETABLE_VERBS and _happens_once(old)
    if before[-2:] == ("on", "port"):  # a server may well have both 80 and 443
        return verb in ("listen", "run", "serve", "expos") and min(map(len, figures)) > 3
    is_rate = not _RATES.isdisjoint(after[1:]) or before[-1:] == ("every",)
    if before and before[-1] in lexicon.CURRENCY_SIGNS:
        return _ends_quantity(after) and (is_rate or not old.subject.is_person)
    if not after or not _ends_quantity(after[1:]):  # "entry 2", "27 inch monitors"
        return False
    if after[0].removesuffix("s") in lexicon.UNITS:
        return is_rate or not old.subject.is_person  # one runs 5 km on some days and 10 km on others
    is_count = after[0].endswith("s") and after[0] not in grammar.FUNCTION_WORDS
    return is_count and (is_rate or verb in _LIMITING_VERBS or before[-1:] in (("most",), ("least",)))


def _only_difference(old: Words, new: Words) -> int | None:
    if len(old) != len(new):
        return None
    places = [index for index, word in enumerate(old) if plain_figure(word) != plain_figure(new[index])]
    return places[0] if len(places) == 1 else None


def _tells_which(before: Words) -> bool:
    """In "has a loan of $900" the figure tells one loan from another. But there is only one "rate of 4%"."""
    if "a" not in before and "an" not in before:
        return False
    return "of" not in before[1:] or before[before.index("of", 1) - 1] not in lexicon.MEASURES


def _ends_quantity(following: Words) -> bool:
    return (*following, "")[0] in _AFTER_QUANTITY


def _happens_once(claim: Claim) -> bool:
    """A bus leaves many times a day, unlike "my flight" or "the nightly build"."""
    subject = claim.subject
    return not subject.is_person and (subject.is_owned_by_speaker or not grammar.FREQUENCIES.isdisjoint(subject.words))
