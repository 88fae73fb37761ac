"""Reasons in the wording to doubt a model that says a later statement outdates an earlier one.

`compare` needs proof to retire a statement. Here the burden is the other way round: the model's word stands unless the
wording shows one of the usual ways in which two like statements both hold.
"""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from graphmem.language.statements import conflicts, grammar, lexicon
from graphmem.language.statements.claims import Claim
from graphmem.language.statements.frames import Arity
from graphmem.language.statements.statement import Statement
from graphmem.language.statements.values import FIGURES
from graphmem.language.statements.verb_groups import DONE, LASTING, Tense
from graphmem.language.statements.verdicts import Verdict, compare
from graphmem.language.statements.words import Words
from graphmem.language.terms import UNSPACED, content_terms

_ADDING = grammar.word_set("also too another additionally también auch aussi também anche")
_CORRECTING = grammar.word_set("actually correction wrong mistake typo oops meant")
_UNREAL = grammar.SUPPOSITIONS | grammar.word_set("might would maybe perhaps someday kidding joking")
_BYGONE = ("as a child", "as a kid", "back in", "years ago", "grew up", "used to", "until 19", "until 20", "from 19")
_PEOPLE = lexicon.PEOPLE | grammar.word_set(
    "friend colleague coworker flatmate roommate neighbour neighbor cousin aunt uncle niece nephew client customer"
)
_ONESELF = grammar.word_set("me us") | {grammar.SPEAKER, grammar.SPEAKERS}
_PARALLEL = 0.6  # the share of their words that two statements on one pattern have in common
_PARALLEL_UNREAD = 0.5
_UNSPACED_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_FILLING = grammar.FUNCTION_WORDS | {grammar.SPEAKER, grammar.SPEAKERS, grammar.POSSESSIVE}


def doubt(old: Statement, new: Statement) -> str | None:
    verdict = compare(old, new)
    if verdict in (Verdict.REPLACES, Verdict.AMENDS):
        return None
    if verdict in (Verdict.REPEATS, Verdict.EXTENDS):
        return "it only repeats it or adds detail"
    if not (old.asserts and new.asserts) or not _UNREAL.isdisjoint(new.words) or new.words[-1:] == ("?",):
        return "it is a question, a wish or an order"
    if not _CORRECTING.isdisjoint(new.words):
        return None
    doubts = (
        (not _ADDING.isdisjoint(new.words), "it adds to it"),
        (_tells_of_the_past(old, new), "what has happened stays so"),
        (_is_of_another(old, new), "it is about someone or something else"),
        (_names_nothing_of_it(old, new), "it does not mention the same thing"),
        (_is_one_more(old, new), "there can be several of these"),
        (_ends_something_else(old, new), "it ends something else"),
        (_only_says_more(old, new), "it keeps all that was said"),
    )
    return next((reason for holds, reason in doubts if holds), None)


def says_several_things(statement: Statement) -> bool:
    """Whether it has more than one claim that could outlast the others."""
    lasting = [claim for claim in statement.claims if claim.tense in LASTING]
    if not statement.words:  # too long to be read
        return True
    return len(lasting) > 1 or statement.parts > 2 or any(_has_a_rider(claim) for claim in statement.claims)


def other_person(statement: Statement) -> Words:
    """The words for whom it is about, if that is a person and the speaker has no part in it."""
    if not statement.claims:
        return ()
    subject = statement.claims[0].subject
    is_involved = not _ONESELF.isdisjoint((*statement.claims[0].wording, *subject.words[1:]))
    return (subject.head,) if subject.is_person and not (subject.is_speaker or is_involved) else ()


def _has_a_rider(claim: Claim) -> bool:
    return not {"and", "but", "who", "which", "because", ";"}.isdisjoint(claim.wording)


def _tells_of_the_past(old: Statement, new: Statement) -> bool:
    is_record = bool(old.claims) and all(claim.tense in DONE and not claim.negated for claim in old.claims)
    is_history = any(
        claim.tense is Tense.PAST and claim.predicate[0] == "be" and claim.subject.is_named for claim in new.claims
    )
    return is_record or is_history or any(phrase in new.gist for phrase in _BYGONE)


def _is_of_another(old: Statement, new: Statement) -> bool:
    if _people(_subject_words(new)) - _people(old.words):
        return True
    if not (old.claims and new.claims) or any(conflicts.about_the_same(a, b) for a in old.claims for b in new.claims):
        return False
    first, second = old.claims[0], new.claims[0]
    # The same thing is said of both, or they are two of a sort: "the staging database", "the production database".
    of_a_sort = first.subject.head == second.subject.head and _swaps(first.subject.words, second.subject.words)
    same_frame = first.predicate[:2] == second.predicate[:2] or (
        first.predicate[0] == second.predicate[0] and _likeness(old.words, new.words) >= _PARALLEL
    )
    return of_a_sort or (same_frame and _swaps(first.subject.words, second.subject.words))


def _names_nothing_of_it(old: Statement, new: Statement) -> bool:
    """Only the speaker can be meant without a word in common."""
    is_of_a_third = bool(old.subject) and grammar.SPEAKER not in old.subject
    said, says = ({term for term in content_terms(each.gist) if not term.isdigit()} for each in (old, new))
    return is_of_a_third and said.isdisjoint(says)


def _is_one_more(old: Statement, new: Statement) -> bool:
    if any(claim.changed for claim in new.claims) or not grammar.NEGATIONS.isdisjoint({*old.words} ^ {*new.words}):
        return False
    pairs = [(a, b) for a in old.claims for b in new.claims if conflicts.about_the_same(a, b)]
    if alike := [(a, b) for a, b in pairs if not a.attributes.isdisjoint(b.attributes)]:
        return all(Arity.MANY in (a.arity, b.arity) and not _changes_a_figure(a, b) for a, b in alike) and (
            _likeness(old.words, new.words) >= _PARALLEL or all(a.predicate[0] != "be" for a, _ in alike)
        )
    # In wording that we can't read, one word for another tells nothing, unless they are figures.
    first, second = (tuple(_UNSPACED_WORD.findall(each.gist)) for each in (old, new))
    differing = {*first} ^ {*second}
    is_parallel = _likeness(first, second) >= _PARALLEL_UNREAD and _swaps(first, second)
    return not old.claims and is_parallel and not any(letter.isdigit() for word in differing for letter in word)


def _changes_a_figure(old: Claim, new: Claim) -> bool:
    differing = {*old.predicate} ^ {*new.predicate}
    return old.value.kind in FIGURES and all(word[0].isdigit() for word in differing if word)


def _ends_something_else(old: Statement, new: Statement) -> bool:
    """As "no longer uses it for logins" does after "uses it for rate limits"."""
    said = set(old.words)
    return any(
        claim.negated and "longer" in new.words and set(claim.predicate[1:]) - said - _FILLING for claim in new.claims
    )


def _only_says_more(old: Statement, new: Statement) -> bool:
    if any(claim.changed or claim.negated for claim in (*old.claims, *new.claims)) or not old.claims:
        return False
    return all(set(claim.value.words) - _FILLING <= set(new.words) for claim in old.claims) and not any(
        claim.tense in DONE for claim in new.claims
    )


def _subject_words(statement: Statement) -> Words:
    """With those of a reported clause: "mentioned that her husband quit"."""
    owned = (word for before, word in pairwise(statement.words) if before in ("her", "his", "their"))
    reports = not grammar.REPORTING_VERBS.isdisjoint(claim.predicate[0] for claim in statement.claims)
    subjects = (word for claim in statement.claims for word in claim.subject.words)
    return (*subjects, *(owned if reports else ()))


def _people(words: Words) -> frozenset[str]:
    return _PEOPLE.intersection(words)


def _swaps(first: Words, second: Words) -> bool:
    return bool(set(first) - set(second) - _FILLING) and bool(set(second) - set(first) - _FILLING)


def _likeness(first: Words, second: Words) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()
