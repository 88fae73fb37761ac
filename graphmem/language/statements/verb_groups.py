"""Find the verb of a clause, and read its tense and voice."""

from enum import Enum, auto

from graphmem.language.statements import grammar
from graphmem.language.statements.grammar import AUXILIARIES, SPEAKER, SPEAKERS
from graphmem.language.statements.verbs import KNOWN_VERBS, Form, analyse
from graphmem.language.statements.words import PAUSES, Words, is_name


class Tense(Enum):
    PRESENT = auto()
    ONGOING = auto()
    PERFECT = auto()
    PAST = auto()
    FUTURE = auto()
    UNREAL = auto()  # what only may, should or would be


LASTING = (Tense.PRESENT, Tense.ONGOING)
DONE = (Tense.PAST, Tense.PERFECT)


JOINTS = PAUSES | grammar.CONJUNCTIONS | {"which", "where", "who"}
PERSONS = frozenset({SPEAKER, SPEAKERS, "he", "she", "they", "it", "you"})
_BEFORE_NOUNS = grammar.DETERMINERS | grammar.PREPOSITIONS
AFTER_VERBS = (
    grammar.DETERMINERS
    | grammar.PREPOSITIONS
    | {SPEAKER, SPEAKERS, "us", "it", "that", "all", "up", "down", "out", "$"}
)
_NEVER_VERBS = grammar.FUNCTION_WORDS - {"been"}
_INFLECTED = (Form.THIRD_PERSON, Form.PAST)


def find_verb(words: Words) -> int | None:
    """Where the main verb group starts: at the first likely verb outside a relative clause."""
    if "é" in words[1:]:  # Portuguese, where "do" is no verb
        return words.index("é", 1)
    guess = None
    for index, word in enumerate(words):
        if word in grammar.RELATIVES and index and guess is None:
            copulas = [later for later in range(index + 2, len(words)) if words[later] in grammar.COPULAS]
            if copulas:
                return copulas[-1]
        if word in AUXILIARIES or _is_clearly_verb(words, index):
            return index
        if _may_be_verb(words, index) if guess is None else _follows_plural_subject(words, guess, index):
            guess = index
    if guess is None:
        return next((index for index, word in enumerate(words) if index and word in grammar.FOREIGN_COPULAS), None)
    return guess


def _follows_plural_subject(words: Words, guess: int, index: int) -> bool:
    """In "the cache entries in Atlas expire after a day", "entries" only looked like a verb."""
    if words[guess] in KNOWN_VERBS or not words[guess].endswith("s"):
        return False
    is_known = KNOWN_VERBS.get(words[index], ("", None))[1] is Form.BASE
    return (
        is_known and is_name(words[index - 1]) and words[guess + 1] in grammar.PREPOSITIONS and index + 1 < len(words)
    )


def _is_clearly_verb(words: Words, index: int) -> bool:
    word = words[index]
    if index and words[index - 1] in PERSONS:
        return word.isalpha() and word.islower() and word not in grammar.FUNCTION_WORDS
    if word not in KNOWN_VERBS or KNOWN_VERBS[word][1] not in _INFLECTED or not _may_be_verb(words, index):
        return False
    # In "the sales reports for May are late" a later verb has the better claim.
    for later in words[index + 1 :]:
        if later in grammar.RELATIVES or later in PERSONS or later in JOINTS:
            break
        if later in AUXILIARIES:
            return KNOWN_VERBS[word][0] in grammar.REPORTING_VERBS
    return True


def _may_be_verb(words: Words, index: int) -> bool:
    word = words[index]
    if not word.islower() or word in _NEVER_VERBS or not word.replace("-", "").isalpha():
        return False
    previous, following = words[index - 1] if index else "", words[index + 1] if index + 1 < len(words) else ""
    form = analyse(word)[1]
    if previous in _BEFORE_NOUNS or following == "of":
        return False
    if not previous:  # chat drops "I"
        is_ongoing = form is Form.GERUND and following in AFTER_VERBS
        return word in KNOWN_VERBS and bool(following) and (form in _INFLECTED or is_ongoing)
    if word in KNOWN_VERBS:
        is_plural = previous.endswith("s") or "and" in words[:index]
        return form in _INFLECTED or (form is Form.BASE and is_plural)
    if form not in _INFLECTED or not following or not word.isascii():
        return False
    return is_name(previous) or following in AFTER_VERBS or not following.islower() or words[0] == "the"


def read_verbs(words: Words) -> tuple[str, Tense, bool, Words]:
    """The main verb, its tense, whether it is passive, and what follows it."""
    end = 1
    while end < len(words) and _governs(words[end - 1], words[end]):
        end += 1
    verb, form = analyse(words[end - 1])
    passive = end > 1 and form is not Form.GERUND and analyse(words[end - 2])[0] == "be"
    tense, rest = _tense(words[:end], form), words[end:]
    if words[0] in grammar.FOREIGN_COPULAS:
        verb, rest = words[0], rest[1:] if rest[:1] in (("de",), ("di",), ("à",)) else rest
    elif words[0] == "can" and end > 1:
        verb = f"can {verb}"
    elif verb == "get" and tense is Tense.PERFECT:
        verb, tense = "have", Tense.PRESENT
    elif rest[:1] in (("up",), ("down",), ("out",), ("over",), ("away",)) and verb != "be":
        verb, rest = (verb if verb in ("move", "push") and rest[1:2] == ("to",) else f"{verb} {rest[0]}"), rest[1:]
    return verb, Tense.UNREAL if _is_plan(verb, tense, rest) else tense, passive, rest


def _is_plan(verb: str, tense: Tense, rest: Words) -> bool:
    if rest[:1] in (("to",), ("you",)) and (
        verb in grammar.INTENDING_VERBS or (verb == "go" and tense is Tense.ONGOING)
    ):
        return True
    return tense is Tense.ONGOING and not {"next", "tomorrow", "soon"}.isdisjoint(rest)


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
        return Tense.FUTURE if verbs[0] == "will" else Tense.UNREAL
    if analyse(verbs[0])[1] is Form.PAST and verbs[0] != "been":
        return Tense.PAST
    if last_form is Form.GERUND or "being" in verbs:
        return Tense.ONGOING
    return Tense.PERFECT if verbs[0] in ("have", "has", "been") and len(verbs) > 1 else Tense.PRESENT
