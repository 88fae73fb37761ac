"""From a sentence to clauses, each with a subject, a verb and the rest."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from graphmem.language.statements import grammar
from graphmem.language.statements.grammar import AUXILIARIES, SPEAKER, SPEAKERS
from graphmem.language.statements.verbs import KNOWN_VERBS, Form, analyse
from graphmem.language.statements.words import PAUSES, Phrases, Sentence, Words, is_name


class Tense(Enum):
    PRESENT = auto()
    ONGOING = auto()
    PERFECT = auto()
    PAST = auto()
    UNREAL = auto()  # the future, and all that only may, should or would be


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
_JOINTS = PAUSES | grammar.CONJUNCTIONS | {"which", "where", "who"}
_PERSONS = frozenset({SPEAKER, SPEAKERS, "he", "she", "they", "it", "you"})
_BEFORE_NOUNS = grammar.DETERMINERS | grammar.PREPOSITIONS
_AFTER_VERBS = grammar.DETERMINERS | grammar.PREPOSITIONS | {SPEAKER, SPEAKERS, "us", "it", "that", "up", "out", "$"}
_INFLECTED = (Form.THIRD_PERSON, Form.PAST)


def is_question(sentence: Sentence) -> bool:
    """Chat often leaves out the question mark."""
    first, second = (*sentence.words, "")[:2]
    inverted = first in AUXILIARIES and (second in _PERSONS or second in grammar.POINTERS or second == "the")
    return sentence.asks or inverted or first in grammar.QUESTION_WORDS


def is_command(words: Words) -> bool:
    words = _MARKERS.remove(words)[0]
    if not words or "please" in words or words[0] in ("let", "do"):
        return bool(words)
    if KNOWN_VERBS.get(words[0], ("", None))[1] is not Form.BASE:
        return False
    return words[1:2] != ("of",) and (len(words) == 1 or words[1] in _AFTER_VERBS or not _find_verb(words))


def split_clauses(words: Words) -> list[Clause]:
    """The clauses of a sentence. A piece with no verb stays with its neighbour, whose meaning it may narrow."""
    clauses: list[Clause] = []
    for piece in _pieces_with_verbs(words):
        clause = _parse(piece, clauses[-1].subject if clauses else (SPEAKER,))
        if clause:
            # "In the game I am rich and I live in Paris": the setting reaches every clause.
            clauses.append(clause._replace(setting=clauses[0].setting + clause.setting) if clauses else clause)
    return clauses


def _pieces_with_verbs(words: Words) -> Iterator[Words]:
    joints = [index for index, word in enumerate(words) if word in _JOINTS and index]
    start = 0
    for joint, end in zip(joints, [*joints[1:], len(words)], strict=False):
        if _has_verb(words[joint + 1 : end]) and _has_verb(words[start:joint]):
            yield words[start:joint]
            start = joint + (words[joint] not in grammar.RELATIVES)
    yield words[start:]


def _has_verb(words: Words) -> bool:
    return _find_verb(_MARKERS.remove(words)[0]) is not None


def _parse(words: Words, implied_subject: Words) -> Clause | None:
    words, markers = _MARKERS.remove(words)
    words = _trim(words)
    position = _find_verb(words)
    if position is None:
        return None
    setting, subject = _split_setting(words[:position])
    verb, tense, passive, rest = _read_verbs(words[position:])
    if verb == "have" and rest[:1] == ("no",):
        markers, rest = markers | {"not"}, rest[1:]
    if verb == "use" and tense is Tense.PAST and not passive and rest[:1] == ("to",) and rest[1:]:
        verb, tense, passive, rest = _read_verbs(rest[1:])
        markers |= {"formerly"} if markers & grammar.NEGATIONS else {"no longer"}
    if rest and _stops(verb, tense, rest[0]) and not markers & grammar.NEGATIONS:
        verb, tense, rest, markers = analyse(rest[0])[0], Tense.PRESENT, rest[1:], markers | {"no longer"}
    last_verb = words[len(words) - len(rest) - 1]
    participle = last_verb if passive or tense is Tense.ONGOING else ""
    return Clause(subject or implied_subject, verb, rest, tense, passive, participle, frozenset(markers), setting)


def _stops(verb: str, tense: Tense, following: str) -> bool:
    is_over = tense in (Tense.PAST, Tense.PERFECT)
    return is_over and verb in ("stop", "quit", "give up") and analyse(following)[1] is Form.GERUND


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


def _find_verb(words: Words) -> int | None:
    """Where the main verb group starts: at the first likely verb outside a relative clause."""
    guess = None
    for index, word in enumerate(words):
        if word in grammar.RELATIVES and index and guess is None:
            copulas = [later for later in range(index + 2, len(words)) if words[later] in grammar.COPULAS]
            if copulas:
                return copulas[-1]
        if word in AUXILIARIES or _is_clearly_verb(words, index):
            return index
        if guess is None and _may_be_verb(words, index):
            guess = index
    if guess is None:
        return next((index for index, word in enumerate(words) if index and word in grammar.FOREIGN_COPULAS), None)
    return guess


def _is_clearly_verb(words: Words, index: int) -> bool:
    word = words[index]
    if index and words[index - 1] in _PERSONS:
        return word.isalpha() and word.islower() and word not in grammar.FUNCTION_WORDS
    if word not in KNOWN_VERBS or KNOWN_VERBS[word][1] not in _INFLECTED or not _may_be_verb(words, index):
        return False
    # In "the sales reports for May are late" a later verb has the better claim.
    for later in words[index + 1 :]:
        if later in grammar.RELATIVES or later in _PERSONS or later in _JOINTS:
            break
        if later in AUXILIARIES:
            return KNOWN_VERBS[word][0] in grammar.REPORTING_VERBS
    return True


def _may_be_verb(words: Words, index: int) -> bool:
    word = words[index]
    if not word.islower() or word in grammar.FUNCTION_WORDS - {"been"} or not word.replace("-", "").isalpha():
        return False
    previous, following = words[index - 1] if index else "", words[index + 1] if index + 1 < len(words) else ""
    form = analyse(word)[1]
    if previous in _BEFORE_NOUNS or following == "of":
        return False
    if not previous:  # chat drops "I"
        return word in KNOWN_VERBS and form in _INFLECTED and bool(following)
    if word in KNOWN_VERBS:
        is_plural = previous.endswith("s") or "and" in words[:index]
        return form in _INFLECTED or (form is Form.BASE and is_plural)
    if form not in _INFLECTED or not following or not word.isascii():
        return False
    return is_name(previous) or following in _AFTER_VERBS or not following.islower() or words[0] == "the"


def _read_verbs(words: Words) -> tuple[str, Tense, bool, Words]:
    """The main verb, its tense, whether it is passive, and what follows it."""
    end = 1
    while end < len(words) and _governs(words[end - 1], words[end]):
        end += 1
    verb, form = analyse(words[end - 1])
    passive = end > 1 and form is not Form.GERUND and analyse(words[end - 2])[0] == "be"
    tense, rest = _tense(words[:end], form), words[end:]
    if words[0] in grammar.FOREIGN_COPULAS:
        verb = words[0]
    elif words[0] == "can" and end > 1:
        verb = f"can {verb}"
    elif verb == "get" and tense is Tense.PERFECT:
        verb, tense = "have", Tense.PRESENT
    elif rest[:1] in (("up",), ("down",), ("out",), ("over",), ("away",)) and verb != "be":
        verb, rest = (verb if verb in ("move", "push") and rest[1:2] == ("to",) else f"{verb} {rest[0]}"), rest[1:]
    if rest[:1] == ("to",) and (verb in grammar.INTENDING_VERBS or (verb == "go" and form is Form.GERUND)):
        tense = Tense.UNREAL
    return verb, tense, passive, rest


def _governs(auxiliary: str, word: str) -> bool:
    """Whether `word` carries on the verb group, as in "has moved" but not "has cats"."""
    if not word.isalpha() or not word.islower() or (word in grammar.FUNCTION_WORDS and word not in KNOWN_VERBS):
        return False
    if auxiliary in grammar.MODALS or auxiliary in ("do", "does", "did", "can"):
        return word in KNOWN_VERBS or analyse(word)[1] is Form.BASE
    helper = analyse(auxiliary)[0]
    is_participle = analyse(word)[1] is Form.PAST or word in ("set", "cut", "put", "run", "reset", "become")
    if helper == "be":
        return auxiliary != "=" and (is_participle or analyse(word)[1] is Form.GERUND)
    return is_participle and helper in ("have", "get")


def _tense(verbs: Words, last_form: Form) -> Tense:
    if verbs[0] in grammar.MODALS:
        return Tense.UNREAL
    if analyse(verbs[0])[1] is Form.PAST and verbs[0] != "been":
        return Tense.PAST
    if last_form is Form.GERUND or "being" in verbs:
        return Tense.ONGOING
    return Tense.PERFECT if verbs[0] in ("have", "has", "been") and len(verbs) > 1 else Tense.PRESENT
