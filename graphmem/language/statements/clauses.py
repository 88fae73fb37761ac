"""From a sentence to clauses, each with a subject, a verb and the rest."""

from collections.abc import Iterator
from typing import NamedTuple

from graphmem.language.statements import grammar
from graphmem.language.statements.grammar import AUXILIARIES, SPEAKER, SPEAKERS
from graphmem.language.statements.verb_groups import AFTER_VERBS, DONE, JOINTS, PERSONS, Tense, find_verb, read_verbs
from graphmem.language.statements.verbs import KNOWN_VERBS, Form, analyse
from graphmem.language.statements.words import PAUSES, Phrases, Sentence, Words


class Clause(NamedTuple):
    subject: Words
    verb: str  # the dictionary form
    rest: Words
    tense: Tense
    passive: bool
    participle: str  # the verb as written, if it follows a form of "be"
    markers: frozenset[str]  # the adverbs and negations that were taken out
    setting: Words  # what came before the subject: "on weekends, ..."


_MARKERS = Phrases(grammar.CHANGE_MARKERS | grammar.NEGATIONS | grammar.HEDGES - {"or"} | grammar.ADVERBS)
_NOT_ALONE = grammar.word_set("always even exclusively just merely necessarily only simply solely to yet")


def is_question(sentence: Sentence) -> bool:
    """Chat often leaves out the question mark."""
    first, second = (*sentence.words, "")[:2]
    inverted = first in AUXILIARIES and (second in PERSONS or second in grammar.POINTERS or second == "the")
    inverted |= first in ("are", "does") and second != "not"
    return sentence.asks or inverted or first in grammar.QUESTION_WORDS


def is_command(words: Words) -> bool:
    words = _MARKERS.remove(words)[0]
    if not words or "please" in words or words[0] in ("let", "do"):
        return bool(words)
    if KNOWN_VERBS.get(words[0], ("", None))[1] is not Form.BASE:
        return False
    return words[1:2] != ("of",) and (len(words) == 1 or words[1] in AFTER_VERBS or not find_verb(words))


def split_clauses(words: Words, implied_subject: Words) -> list[Clause]:
    """The clauses of a sentence. A piece with no verb stays with its neighbour, whose meaning it may narrow."""
    clauses: list[Clause] = []
    for piece in _pieces_with_verbs(words):
        clause = _parse(piece, clauses[-1].subject if clauses else implied_subject)
        if clause:
            # "In the game I am rich and I live in Paris": the setting reaches every clause.
            clauses.append(clause._replace(setting=clauses[0].setting + clause.setting) if clauses else clause)
    return _join_announcement(*clauses) if len(clauses) == 2 else clauses


def _join_announcement(first: Clause, second: Clause) -> list[Clause]:
    """Read "the code changed, it's 9021 now" and "I changed my number, it's 555-0101" as one clause."""
    if first.verb == "get" and first.rest[-1:] == ("wrong",):
        first = first._replace(verb="change", rest=first.rest[:-1])
    announces = (
        first.verb in ("change", "update", "reschedule", "postpone") and first.tense in DONE and not first.markers
    )
    if not announces or second.subject != ("it",) or not grammar.PREPOSITIONS.isdisjoint(first.rest):
        return [first, second]
    return [second._replace(subject=first.rest or first.subject, markers=second.markers | {"now"})]


def _pieces_with_verbs(words: Words) -> Iterator[Words]:
    joints = [index for index, word in enumerate(words) if word in JOINTS and index]
    start = 0
    for joint, end in zip(joints, [*joints[1:], len(words)], strict=False):
        if _has_verb(words[joint + 1 : end]) and _has_verb(words[start:joint]):
            yield words[start:joint]
            start = joint + (words[joint] not in grammar.RELATIVES)
    yield words[start:]


def _has_verb(words: Words) -> bool:
    return find_verb(_MARKERS.remove(words)[0]) is not None


def _parse(words: Words, implied_subject: Words) -> Clause | None:
    words, markers = _MARKERS.remove(_spell_out_contrast(words))
    if words[:2] in (("typo", ","), ("typo", ":"), ("edit", ":")):
        words, markers = words[2:], markers | {"correction"}
    words = _trim(words)
    position = find_verb(words)
    if position is None:
        return _parse_label(words)
    setting, subject = _split_setting(words[:position])
    verb, tense, passive, rest = read_verbs(words[position:])
    if verb == "have" and rest[:1] == ("no",):
        markers, rest = markers | {"not"}, rest[1:]
    if verb == "use" and tense is Tense.PAST and not passive and rest[:1] == ("to",) and rest[1:]:
        verb, _, passive, rest = read_verbs(rest[1:])
    if rest and _stops(verb, tense, rest[0]) and not markers & grammar.NEGATIONS:
        verb, tense, rest, markers = analyse(rest[0])[0], Tense.PRESENT, rest[1:], markers | {"no longer"}
    last_verb = words[len(words) - len(rest) - 1]
    participle = last_verb if (passive or tense is Tense.ONGOING) and " " not in verb else ""
    return Clause(subject or implied_subject, verb, rest, tense, passive, participle, frozenset(markers), setting)


def _spell_out_contrast(words: Words) -> Words:
    """In "it is 6, not 5" the verb is not negated."""
    if "not" not in words[1:-1]:
        return words
    index = words.index("not", 1)
    if words[index - 1] != "," or words[index + 1] in _NOT_ALONE:
        return words
    return (*words[: index - 1], "instead", "of", *words[index + 1 :])


def _parse_label(words: Words) -> Clause | None:
    """Read "timeout: 30" as a clause whose verb is the colon."""
    if ":" not in words[1:-1] or len(words) - words.index(":") > 4:
        return None
    colon = words.index(":")
    return Clause(words[:colon], ":", words[colon + 1 :], Tense.PRESENT, False, "", frozenset(), ())


def _stops(verb: str, tense: Tense, following: str) -> bool:
    return tense in DONE and verb in ("stop", "quit", "give up") and analyse(following)[1] is Form.GERUND


def _trim(words: Words) -> Words:
    while words and (words[0] in PAUSES or words[0] in grammar.CONJUNCTIONS):
        words = words[1:]
    while words and words[-1] in PAUSES:
        words = words[:-1]
    return words


def _split_setting(words: Words) -> tuple[Words, Words]:
    if len(words) > 1 and words[-1] in (SPEAKER, SPEAKERS) and words[-2] != "and":
        return _trim(words[:-1]), words[-1:]
    opens_with_setting = bool(words) and (words[0] in grammar.PREPOSITIONS or words[0] in grammar.RELATIVE_TIMES)
    for index, word in enumerate(words):
        if word == ":" or (word == "," and opens_with_setting):
            return words[:index], words[index + 1 :]
    return (), words
