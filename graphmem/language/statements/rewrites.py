"""Put the many ways of saying that a thing has a value into one order: the thing, the verb, the value."""

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.clauses import Clause, Tense
from graphmem.language.statements.frames import FRAMES, VALUE
from graphmem.language.statements.grammar import POSSESSIVE, SPEAKER, SPEAKERS
from graphmem.language.statements.values import split_value
from graphmem.language.statements.words import Words, is_name, lowered

_OWNERS = ("the", SPEAKER, SPEAKERS)
_TITLES = ((POSSESSIVE, "job", "title"), (POSSESSIVE, "title"), (POSSESSIVE, "role"), (POSSESSIVE, "position"))
_DONE = (Tense.PAST, Tense.PERFECT)


def in_plain_order(clause: Clause) -> tuple[Clause, Words]:
    """The clause rewritten, and the value that it says was given up, if any."""
    clause, former = _without_former(_without_direction(clause))
    for rewrite in (_state_as_value, _object_as_subject, _successor_as_value, _role_as_subject, _noun_as_verb):
        clause = rewrite(clause) or clause
    return clause, former


def _without_direction(clause: Clause) -> Clause:
    """Drop "back" from "moved back to Porto"."""
    if clause.rest[:2] in (("back", "to"), ("forward", "to")):
        return clause._replace(rest=clause.rest[1:])
    return clause


def _without_former(clause: Clause) -> tuple[Clause, Words]:
    """Take "from Vim" out of "switched from Vim to Emacs"."""
    frame, rest = FRAMES.get(f"{clause.verb} to"), clause.rest
    if not (frame and frame.changes and "from" in rest and "to" in rest):
        return clause, ()
    start = rest.index("from")
    former, after = split_value(rest[start + 1 :])
    end = rest.index("to") if rest.index("to") > start else len(rest) - len(after)
    return clause._replace(rest=rest[:start] + rest[end:]), former.words


def _state_as_value(clause: Clause) -> Clause | None:
    """In "is disabled in production" the participle is a value, not a verb."""
    state = clause.participle
    if state not in lexicon.STATES or clause.rest[:1] in (("to",), ("by",), ("from",), ("at",)):
        return None
    if not clause.passive and clause.rest and clause.rest[0] not in grammar.PREPOSITIONS:
        return None
    tense = Tense.PRESENT if clause.tense in (Tense.PERFECT, Tense.ONGOING) else clause.tense
    return clause._replace(verb="be", rest=(state, *clause.rest), tense=tense, passive=False)


def _object_as_subject(clause: Clause) -> Clause | None:
    """From "we moved the launch to May" to "the launch moved to May"."""
    frame, rest = FRAMES.get(f"{clause.verb} to"), clause.rest
    if not (frame and frame.changes and VALUE in frame.attributes) or clause.passive or "to" not in rest[1:]:
        return None
    end = rest.index("to")
    thing = rest[: end - 1] if end and rest[end - 1] in ("out", "back", "over", "up", "down") else rest[:end]
    if not thing or thing[0] in grammar.PREPOSITIONS or clause.verb.split()[0] in ("go", "bring", "fall", "rise"):
        return None
    if thing[0] in ("its", "his", "her", "their"):
        thing = (*clause.subject, POSSESSIVE, *thing[1:])
    return clause._replace(subject=thing, rest=rest[end:], passive=True)


def _successor_as_value(clause: Clause) -> Clause | None:
    """From "Bo took over from Ana as chair" to "the chair changed to Bo"."""
    if clause.verb not in ("take over", "replace", "succeed") or clause.passive or clause.tense not in _DONE:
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
