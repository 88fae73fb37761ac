"""From a clause to a claim: a subject, an attribute, a value and a polarity."""

import re
from typing import NamedTuple

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.clauses import Clause, Tense
from graphmem.language.statements.frames import FRAMES, HOME, PLACE, TITLE, USE, VALUE, Arity, Frame
from graphmem.language.statements.grammar import ARTICLES, PREPOSITIONS, SPEAKER, SPEAKERS
from graphmem.language.statements.rewrites import in_plain_order
from graphmem.language.statements.subjects import Subject, read_subject
from graphmem.language.statements.values import FIGURES, Kind, Value, is_version, split_value
from graphmem.language.statements.words import Words, is_name, lowered


class Claim(NamedTuple):
    subject: Subject
    attributes: frozenset[str]  # more than one when the verb is ambiguous: "moved to"
    value: Value
    qualifiers: Words  # when, where or for whom it holds
    predicate: Words  # the verb and all after it
    former: Words  # the value that it says was given up
    arity: Arity
    tense: Tense
    negated: bool
    changed: bool  # it says that things were otherwise before
    is_event: bool  # it says so with its verb
    firm: bool  # plain enough to replace another claim, or to be replaced


# When or why a change happened. A year or "years ago" is left in: that may be history, with other changes since.
_RECENT = (
    r"(?:(?:earlier )?today|yesterday|(?:last|this) (?:week|weekend|month|night|morning|spring|summer|autumn|fall|"
    r"winter|[a-z]+day)|(?:\d+|a|a few|a couple of) (?:day|week|month)s? ago|for work|because .*|"
    rf"(?:in|since) (?:{'|'.join(sorted(grammar.MONTHS))})|(?:on|since) [a-z]+day)"
)
_RECENT_AT_END = rf"(?:^|(?: ,)? ){_RECENT}$"
_UNSAID = ARTICLES | {"any", ","}
_POINTERS = grammar.POINTERS - {"his", "her", "their"} | {"today", "tonight", "tomorrow", "yesterday", "next", "so"}
_LASTING = (Tense.PRESENT, Tense.ONGOING)


def make_claim(clause: Clause, speaker: Words) -> Claim:
    """What a clause claims. `speaker` is the name that "I" stands for, if it is known."""
    clause, former = in_plain_order(clause)
    subject = read_subject(clause.subject, speaker)
    frame, complement = _find_frame(clause, subject)
    value, qualifiers = split_value(complement)
    changed = frame.changes or not clause.markers.isdisjoint(grammar.CHANGE_MARKERS) or "new" in clause.subject
    setting, rest = lowered(clause.setting), lowered(word for word in clause.rest if word not in _UNSAID)
    if frame.changes or "no longer" in clause.markers:
        qualifiers, setting, rest = _undated(qualifiers), _undated(setting), _undated(rest)
    frame = _narrow(frame, clause, subject, value, qualifiers)
    is_denied = not clause.markers.isdisjoint(grammar.NEGATIONS)
    is_plain = clause.markers.isdisjoint(grammar.HEDGES) and not (is_denied and (frame.changes or frame.negates))
    return Claim(
        subject=subject,
        attributes=frame.attributes,
        value=value,
        qualifiers=qualifiers + setting,
        predicate=(clause.verb, *rest, *setting),
        former=former,
        arity=frame.arity,
        tense=Tense.PRESENT if frame.changes else clause.tense,
        negated=is_denied != frame.negates,
        changed=changed,
        is_event=frame.changes,
        firm=is_plain and subject.is_definite and "or" not in rest and _POINTERS.isdisjoint(rest + setting),
    )


def _undated(words: Words) -> Words:
    return tuple(re.sub(_RECENT_AT_END, "", " ".join(words)).split()) if words else words


def _find_frame(clause: Clause, subject: Subject) -> tuple[Frame, Words]:
    """The attribute that the verb phrase names, and the words left for its value."""
    phrase, rest = _verb_phrase(clause)
    frame = FRAMES.get(phrase)
    if phrase == "be in" and not subject.is_person:
        frame = Frame(frozenset({VALUE if split_value(rest)[0].kind in FIGURES else PLACE}), Arity.USUALLY_ONE)
    if frame is None or not _fits(frame, phrase, clause):
        frame = Frame(frozenset({phrase}))
    if len(rest) > 3 and rest[0] == "the" and rest[1].islower() and rest[2] == "of":  # "speaks the language of"
        return frame._replace(attributes=frozenset(f"{name} {rest[1]}" for name in frame.attributes)), rest[3:]
    return frame, rest


def _verb_phrase(clause: Clause) -> tuple[str, Words]:
    """The verb with the words that belong to it: "live in", "be allergic to", "be member of"."""
    verb, rest = clause.verb, clause.rest
    if verb == "be" and rest and rest[0] not in lexicon.STATES:
        head = rest[1:] if rest[0] in ARTICLES else rest
        governs = len(head) > 2 and head[1] in PREPOSITIONS and head[0].isalpha() and head[0].islower()
        if head and (f"be {head[0]}" in FRAMES or governs) and head[0] not in PREPOSITIONS | grammar.WEEKDAYS:
            verb, rest = f"be {head[0]}", head[1:]
    if len(rest) > 1 and rest[0] in PREPOSITIONS and not (verb == "be" and rest[1] in PREPOSITIONS):
        return f"{verb} {rest[0]}", rest[1:]
    return verb, rest


def _fits(frame: Frame, phrase: str, clause: Clause) -> bool:
    """Whether the verb has the sense that its frame describes: "sold" ends an owning, and "sells" does not."""
    if frame.changes:
        return clause.tense in (Tense.PAST, Tense.PERFECT) or (clause.passive and clause.tense is Tense.PRESENT)
    return clause.passive or phrase not in ("call", "name")


def _narrow(frame: Frame, clause: Clause, subject: Subject, value: Value, qualifiers: Words) -> Frame:
    """Settle how many values the attribute has, now that the subject and the value are known."""
    attributes, arity = frame.attributes, frame.arity
    if frame.negates or (clause.tense not in _LASTING and not frame.changes):
        return frame._replace(arity=Arity.MANY)
    if HOME in attributes and subject.is_person:
        is_place = value.kind not in FIGURES and lexicon.PRODUCTS.isdisjoint(value.words)
        is_place &= value.kind is Kind.NAME or (value.kind is Kind.WORD and _is_bare(clause, value))
        is_address = value.kind is Kind.AMOUNT and is_name(clause.rest[-1])
        return frame._replace(attributes=attributes - {VALUE}, arity=arity if is_place or is_address else Arity.MANY)
    if clause.verb == "be" and subject.is_person and value.words[:1] and value.words[0] in lexicon.RANKS:
        return Frame(frozenset({TITLE, VALUE}), Arity.USUALLY_ONE)
    if arity is Arity.ONE_FIGURE:
        arity = _arity_of_figure(frame, clause, subject, value, qualifiers)
    elif arity is Arity.MANY and value.kind is Kind.AMOUNT:
        is_foreign = clause.verb in grammar.FOREIGN_COPULAS
        arity = Arity.ONE if is_foreign or is_rate(qualifiers[-2:]) or value.words[0] == "every" else arity
    elif HOME in attributes and value.kind is Kind.WORD and not _is_bare(clause, value):
        arity = Arity.USUALLY_ONE
    return frame._replace(arity=arity)


def _is_bare(clause: Clause, value: Value) -> bool:
    """In lower-case chat, a name shows only by having no article."""
    return len(value.words) <= 2 and grammar.DETERMINERS.isdisjoint(clause.rest[:3])


def is_rate(words: Words) -> bool:
    if len(words) == 2 and words[0] in ("a", "an", "per", "every", "each"):
        return words[1] in grammar.PERIODS
    return len(words) == 1 and words[0] in grammar.FREQUENCIES


def _arity_of_figure(frame: Frame, clause: Clause, subject: Subject, value: Value, qualifiers: Words) -> Arity:
    if USE in frame.attributes:
        has_role = qualifiers[:1] == ("as",) and qualifiers[1:2] in (("its",), ("their",), (SPEAKER,), (SPEAKERS,))
        if has_role or is_version(value) or (value.kind is Kind.AMOUNT and clause.verb == "run" and qualifiers):
            return Arity.ONE
        if qualifiers[:1] in (("for",), ("as",)) or value.kind is Kind.AMOUNT:
            return Arity.ONE if frame.changes or value.words[:1] == ("every",) else Arity.USUALLY_ONE
        if VALUE not in frame.attributes or subject.is_person:
            return Arity.MANY
    if value.kind is Kind.STATE:
        return Arity.ONE
    if clause.rest[:1] in (("a",), ("an",)) and value.kind in FIGURES:  # "has a 3 pm meeting"
        return Arity.MANY
    if value.kind in FIGURES:
        return _arity_of_number(frame, clause, subject, value)
    if VALUE not in frame.attributes or clause.rest[:1] in (("at",), ("on",)):
        return Arity.MANY
    return _arity_of_word(clause, subject, value)


def _arity_of_number(frame: Frame, clause: Clause, subject: Subject, value: Value) -> Arity:
    if value.kind is Kind.NUMBERED and (VALUE not in frame.attributes or subject.is_person):
        return Arity.ONE if is_version(value) and clause.verb == "require" else Arity.MANY
    if value.kind is Kind.TIME and (clause.verb == "have" or (subject.is_speaker and VALUE in frame.attributes)):
        return Arity.MANY
    recurs = value.shape == ("<day>",) and clause.verb == "be" and clause.rest[0] == "on"  # "yoga is on Monday"
    return Arity.USUALLY_ONE if recurs and subject.head not in lexicon.ONE_OFF_NOUNS else Arity.ONE


def _arity_of_word(clause: Clause, subject: Subject, value: Value) -> Arity:
    """For "X is V" where V is no figure: only some nouns are identified by V; the others are described by it."""
    is_setting = clause.verb != "be" or "_" in subject.head
    is_about_language = subject.head == "language"
    if not lexicon.NATIONALITIES.isdisjoint(value.words) and not is_about_language and not is_setting:
        return Arity.MANY
    if subject.is_speaker or (clause.rest[:1] in (("a",), ("an",)) and not subject.is_unique):
        return Arity.MANY
    if is_setting or subject.head in lexicon.SINGLE_WORD_NOUNS or (subject.is_unique and not subject.is_person):
        return Arity.ONE
    if value.kind is Kind.WORD:
        return Arity.MANY
    if subject.head in lexicon.SINGLE_NOUNS or subject.is_unique:
        return Arity.ONE
    return Arity.MANY if subject.is_person else Arity.USUALLY_ONE
