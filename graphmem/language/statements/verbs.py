"""Common English verbs and their forms: enough to find the verb of a plain sentence without a tagger."""

from enum import Enum, auto


class Form(Enum):
    BASE = auto()
    THIRD_PERSON = auto()
    PAST = auto()
    GERUND = auto()


_REGULAR = """
    abandon accept add adopt aim allow answer arrive ask attend avoid bake bank believe belong book bump cache call
    cancel cap carry change charge check claim clean close collect commit commute consider contain convert cook cost
    cover create dance decrease delay delete deny depart depend deploy die dislike ditch donate doubt downgrade drop
    dwell earn employ enable end enjoy expire explain extend finish fix follow graduate guess handle happen hate help
    hire hope host include increase insist install intend jog join last launch learn like limit listen live locate look
    love lower maintain manage marry measure mention migrate move name need offer open order owe own pass pin plan play
    postpone practice practise prefer promote provide pull push raise rebrand receive reckon reduce refer relocate
    remain remember remind remove rename rent replace report require reschedule reset reside resign retain retire retry
    return revert save schedule scrap seat serve share ship show slip smoke start stay step stop store study subscribe
    support suspect swap switch talk total track trade train transfer translate travel try turn uninstall unsubscribe
    update upgrade use visit volunteer wait walk want watch weigh wonder work
"""
# The base, then the past forms.
_IRREGULAR = """
    be was were been, become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    choose chose chosen, come came, cut cut, do did done, drink drank drunk, drive drove driven, eat ate eaten,
    fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten, get got gotten, give gave given,
    go went gone, grow grew grown, have had, hear heard, hold held, keep kept, know knew known, lead led, leave left,
    lose lost, make made, mean meant, meet met, pay paid, put put, quit quit, read read, ride rode ridden,
    rise rose risen, run ran, say said, see saw seen, sell sold, send sent, set set, sing sang sung, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, swim swam swum, take took taken, teach taught,
    tell told, think thought, wake woke woken, wear wore worn, win won, write wrote written
"""


def _third_person(verb: str) -> str:
    if verb[-1] == "y" and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def _stems(verb: str) -> tuple[str, ...]:
    """What "-ed" and "-ing" may be added to. Spellings that don't exist do no harm."""
    return (verb[:-1],) if verb[-1] == "e" else (verb, verb + verb[-1])


def _conjugate() -> dict[str, tuple[str, Form]]:
    pasts = {base: forms for base, *forms in map(str.split, _IRREGULAR.split(","))}
    for verb in _REGULAR.split():
        pasts[verb] = [stem + "ed" for stem in _stems(verb)] + ([verb[:-1] + "ied"] if verb[-1] == "y" else [])
    table = {}
    for verb, forms in pasts.items():
        table.update({stem + "ing": (verb, Form.GERUND) for stem in _stems(verb)})
        table.update(dict.fromkeys(forms, (verb, Form.PAST)))
        table[_third_person(verb)] = (verb, Form.THIRD_PERSON)
        table[verb] = (verb, Form.BASE)
    del table["bes"], table["bing"]
    present = {"am": "be", "is": "be", "are": "be", "=": "be", "has": "have"}
    table.update({form: (verb, Form.THIRD_PERSON) for form, verb in present.items()})
    return table | {"being": ("be", Form.GERUND), "seeing": ("see", Form.GERUND), "quit": ("quit", Form.PAST)}


KNOWN_VERBS = _conjugate()


def analyse(word: str) -> tuple[str, Form]:
    """The dictionary form of a word taken as a verb, and the form it is in. Unknown verbs get a rough stem."""
    if word in KNOWN_VERBS:
        return KNOWN_VERBS[word]
    for suffix, form in (("ing", Form.GERUND), ("ed", Form.PAST), ("s", Form.THIRD_PERSON)):
        if word.endswith(suffix) and len(word) > len(suffix) + 2 and not word.endswith(("ss", "us", "eed")):
            return _rough_stem(word.removesuffix(suffix)), form
    return _rough_stem(word), Form.BASE


def _rough_stem(stem: str) -> str:
    stem = stem.removesuffix("e")
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem
