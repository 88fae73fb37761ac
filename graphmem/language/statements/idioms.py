"""Turn phrases whose sense is not in their verb alone into verbs that `frames` knows."""

from graphmem.language.statements.clauses import Clause
from graphmem.language.statements.grammar import POSSESSIVE
from graphmem.language.statements.values import Kind, split_value
from graphmem.language.statements.verb_groups import DONE, Tense


def in_plain_words(clause: Clause) -> Clause:
    """The clause with a plainer verb, if it has such a phrase."""
    match (clause.verb, *clause.rest[:4]):
        case ("take", "place", *_):
            is_dated = split_value(clause.rest[2:])[0].kind is Kind.TIME
            return clause._replace(verb="be" if is_dated else "hold", rest=clause.rest[1:], passive=not is_dated)
        case ("switch" | "change", things, "from", *_) if things.endswith("s"):  # switched banks from
            return clause._replace(verb="switch", rest=clause.rest[1:])
        case ("move", "to", *_) if "as" in clause.rest:  # moved to Vite as its bundler
            return clause._replace(verb="switch")
        case ("quit" | "leave", _, mark, "job", "at") if mark == POSSESSIVE:
            return clause._replace(rest=clause.rest[4:])
        case ("start", "a", "new", "job", "at") if clause.tense in DONE:
            return clause._replace(
                verb="work", rest=clause.rest[3:], tense=Tense.PRESENT, markers=clause.markers | {"now"}
            )
        case ("drop" | "remove" | "end", "support", "for", *_) if clause.tense in DONE and not clause.markers:
            return clause._replace(
                verb="support", rest=clause.rest[2:], tense=Tense.PRESENT, markers=frozenset({"no longer"})
            )
        case ("be", "down", "to", *_) if clause.tense is Tense.PRESENT:
            return clause._replace(verb="come down", rest=clause.rest[1:], tense=Tense.PERFECT)
        case (_, "back" | "forward", "to", *_):
            return clause._replace(rest=clause.rest[1:])
    return clause
