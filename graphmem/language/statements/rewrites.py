"""Put the many ways of saying that a thing has a value into one order: the thing, the verb, the value."""

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.clauses import Clause
from graphmem.language.statements.frames import FRAMES, VALUE
from graphmem.language.statements.grammar import POSSESSIVE, SPEAKER, SPEAKERS
from graphmem.language.statements.idioms import in_plain_words
from graphmem.language.statements.values import FIGURES, Kind, split_value
from graphmem.language.statements.verb_groups import DONE, Tense
from graphmem.language.statements.words import Words, is_name, lowered

_OWNERS = ("the", SPEAKER, SPEAKERS)
_DEFINITE = (*_OWNERS, "its", "his", "her", "their")
_LIMITING_VERBS = grammar.word_set("cache cap keep limit pin retain store")
_SCHEDULING_VERBS = grammar.word_set("be begin end expire hold launch start")
_EXCHANGES = {"replace": "with", "swap": "for", "swap out": "for"}
_PLAIN_MEASURES = grammar.word_set("date price")
_TITLES = ((POSSESSIVE, "job", "title"), (POSSESSIVE, "title"), (POSSESSIVE, "role"), (POSSESSIVE, "position"))


def in_plain_order(clause: Clause) -> tuple[Clause, Words]:
    """The clause rewritten, and the value that it says was given up, if any."""
    clause = in_plain_words(clause)
    clause, former = _switch_from(clause) or _replace_with(clause) or _instead_of(clause) or (clause, ())
    for rewrite in _REWRITES:
        clause = rewrite(clause) or clause
    return clause, former


def _switch_from(clause: Clause) -> tuple[Clause, Words] | None:
    """Take "from Vim" out of "switched from Vim to Emacs"."""
    frame, rest = FRAMES.get(f"{clause.verb} to"), clause.rest
    if not (frame and frame.changes and "from" in rest and "to" in rest):
        return None
    start = rest.index("from")
    former, after = split_value(rest[start + 1 :])
    end = rest.index("to") if rest.index("to") > start else len(rest) - len(after)
    return clause._replace(rest=rest[:start] + rest[end:]), former.words


def _replace_with(clause: Clause) -> tuple[Clause, Words] | None:
    """From "we replaced Jest with Vitest" to "we switched to Vitest"."""
    preposition = _EXCHANGES.get(clause.verb)
    if not preposition or clause.passive or preposition not in clause.rest[1:-1]:
        return None
    joint = clause.rest.index(preposition)
    former, qualifiers = split_value(clause.rest[:joint])
    return (
        None if qualifiers else (clause._replace(verb="switch", rest=("to", *clause.rest[joint + 1 :])), former.words)
    )


def _instead_of(clause: Clause) -> tuple[Clause, Words] | None:
    """Take "instead of Vim" out of "I use Emacs instead of Vim". The marker itself has already gone."""
    if "instead" not in clause.markers or clause.rest[1:].count("of") != 1:
        return None
    joint = clause.rest.index("of")
    former, qualifiers = split_value(clause.rest[joint + 1 :])
    return clause._replace(rest=clause.rest[:joint] + qualifiers), former.words


def _state_as_value(clause: Clause) -> Clause | None:
    """In "is disabled in production" the participle is a value, not a verb."""
    if clause.participle in ("turned", "switched", "toggled") and clause.rest[:1] in (("on",), ("off",)):
        clause = clause._replace(participle="enabled" if clause.rest[0] == "on" else "disabled", rest=clause.rest[1:])
    state = clause.participle
    if state not in lexicon.STATES or clause.rest[:1] in (("to",), ("by",), ("from",), ("at",)):
        return None
    if not clause.passive and clause.rest and clause.rest[0] not in grammar.PREPOSITIONS:
        return None
    tense = Tense.PRESENT if clause.tense in (Tense.PERFECT, Tense.ONGOING) else clause.tense
    return clause._replace(verb="be", rest=(state, *clause.rest), tense=tense, passive=False)


def _object_as_subject(clause: Clause) -> Clause | None:
    """From "we moved the launch to May" to "the launch moved to May"."""
    joint = "as" if "to" not in clause.rest else "to"
    frame, rest = FRAMES.get(f"{clause.verb} {joint}"), clause.rest
    if not (frame and frame.changes and VALUE in frame.attributes) or clause.passive or joint not in rest[1:]:
        return None
    end = rest.index(joint)
    thing = rest[: end - 1] if end and rest[end - 1] in ("out", "back", "over", "up", "down") else rest[:end]
    if not thing or thing[0] in grammar.PREPOSITIONS or clause.verb.split()[0] in ("go", "bring", "fall", "rise"):
        return None
    if clause.verb == "move" and thing[0] not in _DEFINITE and not is_name(thing[0]):  # "moved money to savings"
        return None
    if thing[0] in ("its", "his", "her", "their"):
        thing = (*clause.subject, POSSESSIVE, *thing[1:])
    return clause._replace(subject=thing, rest=rest[end:], passive=True)


def _object_into_subject(clause: Clause) -> Clause | None:
    """From "the worker keeps logs for 14 days" to "the worker's logs are kept for 14 days"."""
    if clause.passive or clause.verb not in _LIMITING_VERBS:
        return None
    for index, word in enumerate(clause.rest[1:-1], 1):
        if f"{clause.verb} {word}" in FRAMES and split_value(clause.rest[index + 1 :])[0].kind in FIGURES:
            subject = (*clause.subject, POSSESSIVE, *clause.rest[:index])
            return clause._replace(subject=subject, rest=clause.rest[index:], passive=True)
    return None


def _scheduled_as_present(clause: Clause) -> Clause | None:
    """An event that "will be held in Lyon" or "will start on 3 May" has that place or date already."""
    if clause.tense is not Tense.FUTURE or clause.verb not in _SCHEDULING_VERBS:
        return None
    is_dated = split_value(clause.rest[1:])[0].kind is Kind.TIME
    return clause._replace(tense=Tense.PRESENT) if is_dated or (clause.verb == "hold" and clause.passive) else None


def _successor_as_value(clause: Clause) -> Clause | None:
    """From "Bo took over from Ana as chair" to "the chair changed to Bo"."""
    if clause.verb not in ("take over", "replace", "succeed") or clause.passive or clause.tense not in DONE:
        return None
    if "as" not in clause.rest[:-1]:
        return None
    role = clause.rest[clause.rest.index("as") + 1 :]
    role = role[: role.index("from")] if "from" in role[1:] else role
    return clause._replace(subject=("the", *role), verb="change", rest=("to", *clause.subject))


def _role_as_subject(clause: Clause) -> Clause | None:
    """From "Bo is my manager" to "my manager is Bo"."""
    role = clause.rest
    if clause.verb != "be" or not role or role[0] not in _OWNERS or not all(map(is_name, clause.subject)):
        return None
    noun_phrase = lowered(role[: role.index("of")] if "of" in role else role)
    if noun_phrase[-1] in lexicon.SINGLE_NOUNS or not lexicon.SINGLE_MODIFIERS.isdisjoint(noun_phrase):
        return clause._replace(subject=role, rest=clause.subject)
    return None


def _noun_as_verb(clause: Clause) -> Clause | None:
    """From "Ana's job title is Designer" to "Ana ranks as Designer", which a promotion can change."""
    for title in _TITLES:
        if clause.verb == "be" and clause.subject[-len(title) :] == title and len(clause.subject) > len(title):
            return clause._replace(subject=clause.subject[: -len(title)], verb="rank", rest=("as", *clause.rest))
    return None


def _thing_for_its_measure(clause: Clause) -> Clause | None:
    """From "the launch date is 3 May" to "the launch is 3 May", which is how a change will speak of it."""
    subject, rest = clause.subject, clause.rest
    if _PLAIN_MEASURES.isdisjoint(subject) or not rest:
        return None
    if split_value(rest[rest[0] in grammar.PREPOSITIONS :])[0].kind not in (Kind.TIME, Kind.AMOUNT):
        return None
    if len(subject) > 3 and subject[0] == "the" and subject[1] in _PLAIN_MEASURES and subject[2] == "of":
        return clause._replace(subject=subject[3:])
    is_compound = len(subject) > 2 and subject[-1] in _PLAIN_MEASURES and subject[-2] != POSSESSIVE
    return clause._replace(subject=subject[:-1]) if is_compound else None


_REWRITES = (
    _state_as_value,
    _scheduled_as_present,
    _object_as_subject,
    _object_into_subject,
    _successor_as_value,
    _role_as_subject,
    _noun_as_verb,
    _thing_for_its_measure,
)
