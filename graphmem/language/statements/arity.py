"""How many values an attribute has, once its subject and value are known."""

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.clauses import Clause
from graphmem.language.statements.frames import HOME, NAME, PLACE, TITLE, USE, VALUE, Arity, Frame
from graphmem.language.statements.grammar import SPEAKER, SPEAKERS
from graphmem.language.statements.places import may_be_a_town
from graphmem.language.statements.subjects import Subject
from graphmem.language.statements.values import FIGURES, Kind, Value, is_small_count, is_version
from graphmem.language.statements.verb_groups import LASTING
from graphmem.language.statements.words import Words

_SETTING_VERBS = grammar.word_set("change correct default downgrade migrate pin reset set switch update upgrade")
_NO_PLACES = lexicon.PRODUCTS | lexicon.CAPITALISED_DESCRIPTIONS
_ROLES = {("as", owner) for owner in ("its", "their", "his", "her", SPEAKER, SPEAKERS)}


def narrow(frame: Frame, clause: Clause, subject: Subject, value: Value, qualifiers: Words) -> Frame:
    """The frame as it applies to this clause. Its arity is never `ONE_FIGURE`."""
    if frame.negates or not value.words or (clause.tense not in LASTING and not frame.changes):
        return frame._replace(arity=Arity.MANY)
    if HOME in frame.attributes and subject.is_person:
        is_place = may_be_a_town(value) and lexicon.PRODUCTS.isdisjoint(value.words)
        return frame._replace(attributes=frame.attributes - {VALUE}, arity=frame.arity if is_place else Arity.MANY)
    if clause.verb == "be" and subject.is_person and value.words[0] in lexicon.RANKS:
        return Frame(frozenset({TITLE, VALUE}), Arity.USUALLY_ONE)
    if frame.attributes == {PLACE} and clause.verb == "be" and not _NO_PLACES.isdisjoint(value.words):
        return frame._replace(arity=Arity.MANY)  # "the book is in Spanish"
    if frame.arity is Arity.MANY and clause.verb == "prefer" and qualifiers[:1] == ("for",):
        return frame._replace(arity=Arity.USUALLY_ONE)
    if frame.arity is Arity.MANY:
        return frame._replace(arity=_of_other_verb(clause, value, qualifiers))
    if frame.arity is not Arity.ONE_FIGURE:
        if frame.attributes == {PLACE} and _is_one_spot(clause, subject, value):
            return frame._replace(arity=Arity.ONE)
        return frame._replace(arity=Arity.USUALLY_ONE) if _may_be_one_of_two(frame, subject, value) else frame
    arity = _of_use(frame, clause, subject, value, qualifiers) if USE in frame.attributes else None
    return frame._replace(arity=arity or _of_value(frame, clause, subject, value))


def is_rate(words: Words) -> bool:
    """Whether the words are just "a month", "per hour" or "daily"."""
    if len(words) == 2 and words[0] in ("a", "an", "per", "every", "each"):
        return words[1] in grammar.PERIODS
    return len(words) == 1 and words[0] in grammar.FREQUENCIES


def _is_one_spot(clause: Clause, subject: Subject, value: Value) -> bool:
    """One thing is kept in one place: "in the shed" or "at src/net.py", whereas "in a bag" says how it is kept."""
    if value.kind is Kind.CODE:
        return clause.verb in ("host", "live", "locate", "keep", "store")
    is_singular = not subject.head.endswith("s") and subject.head not in lexicon.MASS_NOUNS
    is_spot = clause.rest[1:2] == ("the",) and value.words[-1] not in ("clear", "form", "format", "order", "original")
    return is_singular and is_spot and clause.verb in ("keep", "store", "park", "hold")


def _may_be_one_of_two(frame: Frame, subject: Subject, value: Value) -> bool:
    """A person may have a nickname, offices may be in two cities, and "in a tower" does not rule out "in town"."""
    if frame.changes or TITLE in frame.attributes:
        return False
    if NAME in frame.attributes:
        return subject.is_person
    is_plural = subject.head.endswith("s") and subject.head not in lexicon.SINGLE_NOUNS
    return value.kind is Kind.WORD or (is_plural and PLACE in frame.attributes)


def _of_other_verb(clause: Clause, value: Value, qualifiers: Words) -> Arity:
    """Whatever the verb, a thing has one rate, and usually one count or time of day."""
    if value.kind is Kind.TIME and "<day>" not in value.shape and "<month>" not in value.shape:
        return Arity.USUALLY_ONE
    if value.kind is not Kind.AMOUNT:
        return Arity.MANY
    has_rate = value.words[0] == "every" or is_rate(qualifiers[-2:]) or is_rate(qualifiers[-1:])
    if has_rate or clause.verb in grammar.FOREIGN_COPULAS:
        return Arity.ONE
    return Arity.USUALLY_ONE if len(value.words) == 2 and value.words[1].endswith("s") else Arity.MANY


def _of_use(frame: Frame, clause: Clause, subject: Subject, value: Value, qualifiers: Words) -> Arity | None:
    """One uses many things, but one version of each, and one for each role. None if this is no use after all."""
    if qualifiers[:2] in _ROLES or is_version(value) or (clause.verb, value.words[0]) == ("run", "port"):
        return Arity.ONE
    if value.kind is Kind.AMOUNT:
        return Arity.ONE if frame.changes else _of_other_verb(clause, value, qualifiers)
    if qualifiers[:1] in (("for",), ("as",)):
        return Arity.ONE if frame.changes else Arity.USUALLY_ONE
    return Arity.MANY if VALUE not in frame.attributes or subject.is_person else None


def _of_value(frame: Frame, clause: Clause, subject: Subject, value: Value) -> Arity:
    if value.kind is Kind.STATE:
        return Arity.ONE
    if clause.rest[0] in ("a", "an") and not subject.is_unique:  # "has a 3 pm meeting", "is a Honda"
        is_a_make = clause.verb == "be" and subject.is_owned_by_speaker and not subject.is_person
        return Arity.USUALLY_ONE if is_a_make and value.kind in (Kind.NAME, Kind.NUMBERED) else Arity.MANY
    if value.kind in FIGURES:
        return _of_figure(frame, clause, subject, value)
    if VALUE not in frame.attributes or subject.is_speaker or (clause.rest[0] in ("at", "on") and clause.verb == "be"):
        return Arity.MANY
    return _of_word(clause, subject, value)


def _of_figure(frame: Frame, clause: Clause, subject: Subject, value: Value) -> Arity:
    if value.kind is Kind.NUMBERED and (VALUE not in frame.attributes or subject.is_person):
        return Arity.ONE if is_version(value) and clause.verb == "require" else Arity.MANY
    if value.kind is Kind.TIME and (clause.verb == "have" or (subject.is_speaker and VALUE in frame.attributes)):
        return Arity.MANY
    if value.words[-1] in ("late", "early"):  # true of one occasion
        return Arity.MANY
    if clause.verb in ("have", "contain") and len(value.words) > 2 and len(value.words[1]) <= 4:  # "4 mm screws"
        return Arity.MANY
    if clause.verb == "have" and subject.is_person and _may_be_a_model(value):
        return Arity.USUALLY_ONE
    recurs = value.shape == ("<day>",) and clause.rest[0] == "on"  # "yoga is on Monday"
    return Arity.USUALLY_ONE if recurs and subject.head not in lexicon.ONE_OFF_NOUNS else Arity.ONE


def _may_be_a_model(value: Value) -> bool:
    is_measured = value.words[-1].removesuffix("s") in lexicon.UNITS
    return value.words[0].isdecimal() and not is_small_count(value.words[0]) and not is_measured


def _of_word(clause: Clause, subject: Subject, value: Value) -> Arity:
    """For "X is V" where V is no figure: only some nouns are identified by V; the others are described by it."""
    if "_" in subject.head:  # LOG_LEVEL
        return Arity.ONE
    if clause.verb != "be":  # "was raised to 5" gives a value, but "was raised to Ana" does not
        return Arity.ONE if clause.verb in _SETTING_VERBS else Arity.MANY
    if subject.head != "language" and not lexicon.CAPITALISED_DESCRIPTIONS.isdisjoint(value.words):
        return Arity.MANY
    if subject.head in lexicon.SINGLE_WORD_NOUNS or (subject.is_unique and subject.head in lexicon.CATEGORY_NOUNS):
        return Arity.ONE
    if value.kind is Kind.WORD:
        return Arity.MANY
    is_identifier = value.kind is Kind.CODE and subject.is_owned_by_speaker and not subject.is_person
    if subject.head in lexicon.SINGLE_NOUNS or subject.is_unique or is_identifier:
        return Arity.ONE
    return Arity.MANY if subject.is_person else Arity.USUALLY_ONE
