"""From a clause to a claim: a subject, an attribute, a value and a polarity."""

from typing import NamedTuple

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.arity import narrow
from graphmem.language.statements.circumstances import without_circumstances
from graphmem.language.statements.clauses import Clause
from graphmem.language.statements.frames import FRAMES, HOME, PLACE, VALUE, Arity, Frame
from graphmem.language.statements.grammar import ARTICLES, PREPOSITIONS
from graphmem.language.statements.rewrites import in_plain_order
from graphmem.language.statements.subjects import Subject, read_subject
from graphmem.language.statements.values import FIGURES, Kind, Value, split_value
from graphmem.language.statements.verb_groups import Tense
from graphmem.language.statements.verbs import KNOWN_VERBS
from graphmem.language.statements.words import Words, lowered


class Claim(NamedTuple):
    subject: Subject
    attributes: frozenset[str]  # more than one when the verb is ambiguous: "moved to"
    value: Value
    qualifiers: Words  # when, where or for whom it holds
    predicate: Words  # the verb and all after it
    wording: Words  # all after the verb, as written
    former: Words  # the value that it says was given up
    arity: Arity
    tense: Tense
    negated: bool
    changed: bool  # it says that things were otherwise before
    is_event: bool  # it says so with its verb
    firm: bool  # plain enough to replace another claim, or to be replaced


_UNSAID = ARTICLES | {"any", ","}
_NO_ADJECTIVES = PREPOSITIONS | grammar.WEEKDAYS
_UNSETTLED = grammar.POINTERS - {"his", "her", "their"} | grammar.word_set(
    "today tonight tomorrow yesterday next so or"
)


def make_claim(clause: Clause, speaker: Words, *, has_capitals: bool) -> Claim:
    """What a clause claims. `speaker` is the name that "I" stands for, if it is known."""
    clause, former = in_plain_order(clause)
    subject = read_subject(clause.subject, speaker)
    frame, complement = _find_frame(clause, subject)
    if frame.changes or "no longer" in clause.markers:
        whole, clause = clause, without_circumstances(clause, is_event=frame.changes)
        frame, complement = (frame, complement) if clause == whole else _find_frame(clause, subject)
    value, qualifiers = split_value(complement)
    value = _in_context(value, clause, frame, has_capitals)
    is_renewed = "new" in clause.subject and "new" not in subject.words
    changed = frame.changes or not clause.markers.isdisjoint(grammar.CHANGE_MARKERS) or is_renewed
    setting, rest = lowered(clause.setting), lowered(word for word in clause.rest if word not in _UNSAID)
    frame = narrow(frame, clause, subject, value, qualifiers)
    is_denied = not clause.markers.isdisjoint(grammar.NEGATIONS)
    return Claim(
        subject=subject,
        attributes=frame.attributes,
        value=value,
        qualifiers=(*qualifiers, ";", *setting) if setting else qualifiers,
        predicate=(clause.verb, *rest, *setting),
        wording=(*clause.rest, *clause.setting),
        former=former,
        arity=frame.arity,
        tense=Tense.PRESENT if frame.changes else clause.tense,
        negated=is_denied != frame.negates,
        changed=changed,
        is_event=frame.changes,
        firm=subject.is_definite and _is_plain(clause, frame, is_denied) and _UNSETTLED.isdisjoint(rest + setting),
    )


def _is_plain(clause: Clause, frame: Frame, is_denied: bool) -> bool:
    if not clause.markers.isdisjoint(grammar.HEDGES):
        return False
    if frame.changes and frame.negates and clause.rest[:1] in (("a",), ("an",)):  # "I sold a car"
        return False
    # "I haven't moved", "I don't hate it" and "I don't love it" leave much open.
    is_faint = frame.changes or frame.negates or (clause.verb == "love" and not clause.markers & grammar.CHANGE_MARKERS)
    return not (is_denied and is_faint)


def _in_context(value: Value, clause: Clause, frame: Frame, has_capitals: bool) -> Value:
    """Let the verb say what sort of value a plain word is."""
    if value.kind not in (Kind.WORD, Kind.OTHER) or not 0 < len(value.words) <= 2:
        return value
    if clause.verb == "set" and len(value.words) == 1 and value.words[0] not in grammar.FUNCTION_WORDS:
        return value._replace(kind=Kind.OTHER if value.words[0] in KNOWN_VERBS else Kind.WORD)  # "set to resign"
    # In lower-case chat a name shows only by having no article.
    is_bare = value.kind is Kind.WORD and grammar.DETERMINERS.isdisjoint(clause.rest[:3])
    takes_name = not frame.attributes.isdisjoint((HOME, "employer", "spouse"))
    is_name = is_bare and takes_name and not has_capitals and lexicon.NOT_PLACES.isdisjoint(value.words)
    return value._replace(kind=Kind.NAME) if is_name else value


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
    if verb == "be" and rest and (rest[0] not in lexicon.STATES or rest[:2] == ("valid", "until")):
        head = rest[1:] if rest[0] in ARTICLES else rest
        governs = len(head) > 2 and head[1] in PREPOSITIONS and head[0].isalpha() and head[0].islower()
        if head and (f"be {head[0]}" in FRAMES or governs) and head[0] not in _NO_ADJECTIVES:
            verb, rest = f"be {head[0]}", head[1:]
    if len(rest) > 1 and rest[0] in PREPOSITIONS and not (verb == "be" and rest[1] in PREPOSITIONS):
        return f"{verb} {rest[0]}", rest[1:]
    return verb, rest


def _fits(frame: Frame, phrase: str, clause: Clause) -> bool:
    """Whether the verb has the sense that its frame describes: "sold" ends an owning, and "sells" does not."""
    if frame.changes:
        return clause.tense in (Tense.PAST, Tense.PERFECT) or (clause.passive and clause.tense is Tense.PRESENT)
    return clause.passive or phrase not in ("call", "name", "hold in")
