"""Verb phrases that speak of a known attribute, so that "lives in" and "moved to" can meet."""

from enum import Enum, auto
from typing import NamedTuple

from graphmem.language.statements.grammar import phrase_set, word_set


class Arity(Enum):
    """How many values an attribute has at a time."""

    ONE = auto()
    ONE_FIGURE = auto()  # one amount, date or version, but any number of other values
    USUALLY_ONE = auto()  # one, if either text speaks of a change
    MANY = auto()


class Frame(NamedTuple):
    attributes: frozenset[str]
    arity: Arity = Arity.MANY
    changes: bool = False  # an event that gives or takes away a value
    negates: bool = False


VALUE, HOME, PLACE, TITLE, USE, NAME, MEMBER = "value", "home", "place", "title", "use", "name", "member"

_MADE_WITH = """write in, build with, build on, build in, bas on, power by, licens under, insur with, insur by,
    bank with, serve from, format with, manage with, deploy with, run with"""
# What "switched from X" ends.
HELD = phrase_set(f"{VALUE}, {HOME}, {PLACE}, {USE}, {TITLE}, {_MADE_WITH}, employer, drive, drink, take, attend")
_PURSUITS = "play, drink, eat, smoke, do, practice, practise, study, learn, take, attend, go to, teach, coach, follow"
_POSSESSIONS = "own, have, drive, ride, rent, keep, wear"
_MEMBERSHIPS = f"employer, {MEMBER}, attend, sing in, sing with, play in, play for, volunteer at, volunteer with"
_MEMBERSHIPS += ", chair, lead, sit on, serve on, study at, teach at, enrol in, enrol on, be part of, be chair of"
_SUBSCRIPTIONS = f"subscribe to, pay for, have, {MEMBER}"

CONTRACTS = word_set("account contract job membership subscription")
_COURSES = word_set("antibiotics classes course lessons medication meds pills tablets therapy treatment")
# These verbs end a thing for good only if it is one of these nouns,
ENDED_FOR_GOOD = {
    "leave": CONTRACTS | word_set("band board choir club committee company firm league orchestra society team union"),
    **dict.fromkeys(("stop", "come off"), _COURSES),
    **dict.fromkeys(("cancel", "close", "delete", "drop", "finish"), CONTRACTS),
}
# or, with these, if it is a bare name: "we dropped Jira".
ENDS_WHAT_IS_NAMED = word_set("cancel drop finish leave")


def _frames(phrases: str, attributes: str, arity: Arity = Arity.MANY, **effects: bool) -> dict[str, Frame]:
    return dict.fromkeys(phrase_set(phrases), Frame(phrase_set(attributes), arity, **effects))


def _own_frames(phrases: str, arity: Arity) -> dict[str, Frame]:
    return {phrase: Frame(frozenset({phrase}), arity) for phrase in phrase_set(phrases)}


# Keyed by the verb's dictionary form and its preposition. Active and passive share a key.
FRAMES = {
    **_frames("live in, live at, reside in, reside at", HOME, Arity.ONE),
    **_frames("dwell in", HOME, Arity.USUALLY_ONE),
    **_frames("bas in, locate in, locate at, headquarter in", f"{HOME}, {PLACE}", Arity.ONE),
    **_frames(
        "store in, store on, store at, park in, park at, host on, host in, host at, hold at", PLACE, Arity.USUALLY_ONE
    ),
    **_frames("deploy on, track in", PLACE, Arity.USUALLY_ONE),
    **_frames("keep in, keep on, keep at, keep under, keep behind, store under", PLACE, Arity.USUALLY_ONE),
    **_frames("hold in", PLACE, Arity.ONE),
    **_frames("retain for, keep for, store for, cache for", "retention", Arity.ONE_FIGURE),
    **_frames("be member of, belong to", MEMBER),
    **_frames("be in", f"be in, {MEMBER}"),
    **_frames("join, transfer to", f"employer, {MEMBER}"),
    **_frames("move to, relocate to, move into", f"{HOME}, {PLACE}, {VALUE}", Arity.ONE, changes=True),
    **_frames("work at, work for, employ by, employ at", "employer", Arity.USUALLY_ONE),
    **_frames("work as, employ as", TITLE, Arity.USUALLY_ONE),
    **_frames("rank as", TITLE, Arity.ONE),
    **_frames("promote to, demot to", TITLE, Arity.ONE, changes=True),
    **_frames("marry to", "spouse", Arity.ONE),
    **_frames("be, be at, be on, happen, happen on, happen at", VALUE, Arity.ONE_FIGURE),
    **_frames("set to, set at, set for, pin to, pin at, default to, cap at, limit to, fix at", VALUE, Arity.ONE_FIGURE),
    **_frames("schedule for, schedule on, schedule at, plan for, book for, stand at", VALUE, Arity.ONE_FIGURE),
    **_frames("start at, start on, begin at, begin on, cost, be due, be due on, be due by", VALUE, Arity.ONE_FIGURE),
    **_frames("come down to", f"{VALUE}, weigh, have", Arity.ONE_FIGURE, changes=True),
    **_frames("call, name", f"{NAME}, {VALUE}", Arity.ONE),
    **_frames("rename, rename to, rename as, rebrand to, rebrand as", f"{NAME}, {VALUE}", Arity.ONE, changes=True),
    **_frames(
        """change to, update to, correct to, reset to, postpone to, postpone until, reschedule to, reschedule for,
        delay to, delay until, push to, bring to, extend to, extend until, increase to, decrease to, raise to, lower to,
        reduce to, cut to, bump to, drop to, rise to, fall to, grow to, go up to, go down to, slip to, shift to""",
        VALUE,
        Arity.ONE_FIGURE,
        changes=True,
    ),
    **_frames(
        "switch to, migrate to, upgrade to, downgrade to, revert to, convert to, port to",
        f"{USE}, {VALUE}",
        Arity.ONE_FIGURE,
        changes=True,
    ),
    **_frames("use, run, run on", USE, Arity.ONE_FIGURE),
    **_frames(
        "expire, expire on, expire in, expire at, expire after, be valid until, run until", "expiry", Arity.ONE_FIGURE
    ),
    **_frames("end at, end on, end in, finish at, finish on", "end", Arity.ONE_FIGURE),
    **_own_frames(
        """be worth, weigh, earn, charge, measure, seat, hold, have, employ, last, contain, total, open at, close at,
        wake up at, get up at, renew on, launch on, require, owe, take, ship on, ship by, matur on, resum on,
        fall on""",
        Arity.ONE_FIGURE,
    ),
    **_own_frames(
        "assign to, manage by, own by, maintain by, drive, run at, leave at, arrive at, arrive on",
        Arity.USUALLY_ONE,
    ),
    **_own_frames(
        "listen on, engag to, meet on, meet at, meet in, sit at, sit in, point to, point at", Arity.USUALLY_ONE
    ),
    **_own_frames(f"{_MADE_WITH}, study at, go by, supervis by, run by, handle by", Arity.USUALLY_ONE),
    **_own_frames("licens under, report to, lead by, head by, chair by", Arity.ONE),
    **_frames("relicens under", "licens under", Arity.ONE, changes=True),
    **_frames(
        "hand over to, reassign to", "manage by, assign to, own by, lead by, maintain by", Arity.ONE, changes=True
    ),
    **_frames("like, love, enjoy", "like"),
    **_frames("dislike, hate", "like", negates=True),
    **_frames(
        "quit, resign from, retire from, drop out of, step down from, withdraw from, pull out of, remove from",
        _MEMBERSHIPS,
        changes=True,
        negates=True,
    ),
    **_frames("leave", _MEMBERSHIPS, changes=True, negates=True),
    **_frames("give up, give up on", f"{_PURSUITS}, {_POSSESSIONS}", changes=True, negates=True),
    **_frames("stop, discontinu, come off", _PURSUITS, changes=True, negates=True),
    **_frames("finish", "read", changes=True, negates=True),
    **_frames(
        "ditch, drop, abandon, uninstall, move off, migrate off, switch away from, move away from",
        f"{USE}, depend on",
        changes=True,
        negates=True,
    ),
    **_frames("sell, give away, trade in, get rid of, scrap, rehom", _POSSESSIONS, changes=True, negates=True),
    **_frames("pay off, close, delete", "have", changes=True, negates=True),
    **_frames("cancel, unsubscribe from", _SUBSCRIPTIONS, changes=True, negates=True),
    **_frames("move out of, move from", HOME, changes=True, negates=True),
    **_frames("break up with, split up with", "dat, see, engag to, be with", changes=True, negates=True),
    **_frames("graduate from", "attend, study at, be student at", changes=True, negates=True),
    **_frames("divorc, divorc from", "spouse", changes=True, negates=True),
}
