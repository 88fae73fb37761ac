"""A loose test of whether two statements are about the same person or thing. It claims nothing about truth."""

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.claims import Claim
from graphmem.language.statements.conflicts import about_the_same
from graphmem.language.statements.statement import Statement
from graphmem.language.statements.subjects import Subject
from graphmem.language.statements.verdicts import Verdict, compare
from graphmem.language.statements.words import Words

_OTHER_PEOPLE = lexicon.PEOPLE | grammar.word_set("aunt child colleague cousin friend neighbour nephew niece uncle")


def same_subject(a: Statement, b: Statement) -> bool:
    """Whether two assertions are about one person or thing, however each is worded."""
    if not (a.asserts and b.asserts):
        return False
    if not a.claims and not b.claims:
        both_say_i = a.words[:1] == b.words[:1] and not grammar.FOREIGN_FIRST_PERSON.isdisjoint(a.words[:1])
        return both_say_i or compare(a, b) is not Verdict.UNRELATED
    pairs = [(one, other) for one in a.claims for other in b.claims]
    if any(_same_party(one, other) for one, other in pairs):
        return True
    if any(_contrast(one.subject.topic, other.subject.topic) for one, other in pairs):
        return False
    if any(_both_belong_to_speaker(one.subject, other.subject) for one, other in pairs):
        return True
    return _mentions_subject(a, b) or _mentions_subject(b, a)


def _same_party(one: Claim, other: Claim) -> bool:
    if one.subject.is_pointer or other.subject.is_pointer:
        return False
    return about_the_same(one, other) or _owns(one.subject, other.subject) or _owns(other.subject, one.subject)


def _owns(owner: Subject, owned: Subject) -> bool:
    """Whether one is "Ana" and the other "Ana's rent", but not "Ana's mother"."""
    length = len(owner.words)
    return owned.words[:length] == owner.words and not _names_another(owned.words[length:])


def _names_another(words: Words) -> bool:
    return any(word.partition("-")[0] in _OTHER_PEOPLE for word in words)


def _contrast(first: Words, second: Words) -> bool:
    """Whether two subjects are alike but for a word that tells them apart: "Pier 31" and "Pier 32"."""
    return len(first) == len(second) > 1 and sum(a != b for a, b in zip(first, second, strict=True)) == 1


def _both_belong_to_speaker(one: Subject, other: Subject) -> bool:
    """Whether they are like "my commute" and "my new flat": either may be what the other is about."""
    is_shared = one.is_owned_by_speaker and other.is_owned_by_speaker and one.words[0] == other.words[0]
    return is_shared and not _names_another(one.topic + other.topic)


def _mentions_subject(one: Statement, other: Statement) -> bool:
    """Whether `other` mentions what `one` is about: by its name if it has one, or else by most of its words."""
    if not one.claims or one.claims[0].subject.is_pointer:
        return False
    subject = one.claims[0].subject
    about = {word for word in subject.topic if word not in grammar.FUNCTION_WORDS}
    if subject.is_speaker:
        if not other.claims:  # "Finally debt-free!"
            return grammar.SPEAKER in about and other.gist.isascii() and other.words[:1] not in ((), ("the",))
        return any(about <= {*claim.subject.words} and "and" in claim.subject.words for claim in other.claims)
    if named := about & one.names:
        return named <= {*other.words}
    return 2 * len(about.intersection(other.words)) > len(about)
