"""The names that a text mentions: people, places, products, identifiers."""

import re
from collections.abc import Iterator

from graphmem.language.patterns import compiled
from graphmem.language.terms import STOP_WORDS, fold

MOST_NAMES = 200
_LONGEST_CHAT = 600
TITLES = frozenset("dr prof professor doctor mr mrs ms miss".split())

_CALENDAR = """monday tuesday wednesday thursday friday saturday sunday january february march april may june july
august september october november december today tomorrow yesterday tonight""".split()
_EVERY_WEEK = {f"{day}s" for day in _CALENDAR[:7]}
# Words that are capitalised because they open a sentence.
_OPENERS = """absolutely according actually agreed ah although always amazing another anything anyway appreciate aw aww
awesome based besides best bye check cheers congrats congratulations cool correction currently dear definitely despite
didn doesn even every everyone everything exactly finally first following get give glad go gonna good got gotta great
guess ha haha hang happy heads hello hey hi hmm hope however indeed isn keep last lately later let life like look looks
lots love luckily make many maybe meanwhile much need never new next nice nope note nothing now oh ok okay one oof oops
people perhaps please plus really recently remember right see several since someone something sometimes sorry sounds
speaking still super sure take talk tell thank thanks things though time totally try two unfortunately update use user
wanna well whoa wish without woah wow yay yeah yep yes yet yup""".split()
_NEVER_ALONE = STOP_WORDS | {*_CALENDAR, *_OPENERS, *TITLES}

_CAPITAL = "A-ZÀ-ÖØ-ÞĀĆČĐĞİŁŌŚŞŠŽΑ-ΩА-Я"
_ABBREVIATION = rf"(?:Dr|Prof|Mrs?|Ms|St|[{_CAPITAL}])\.(?:[{_CAPITAL}]\.)*"
_WORD = rf"(?:{_ABBREVIATION}|[{_CAPITAL}]\w*(?:(?:[-&]|['’](?!(?:s|m|d|t|ll|re|ve)\b))\w+)*)"
_PARTICLE = r"(?:of the|of|de|del|da|di|du|van|von|der|la|le|bin|al)"
_CAPITALISED = rf"(?<![\w'’/.-]){_WORD}(?: (?:{_PARTICLE} )?{_WORD}){{0,7}}(?: \d{{1,4}}[A-Za-z]?\b(?![.,:]\d))?"
_IDENTIFIER = r"(?<![\w./@#-])(?:[@#]\w{3,60}|\w[\w./@-]{2,120}\w)"
_LOOKS_LIKE_CODE = r"^[@#]|_|@|[a-z][A-Z]|\w\w\.[a-z]{2,4}$|/.*[/.]|^[A-Za-z]+-?\d{2,}"
_INTRODUCED = (
    r"\b(?:(?:my|our|his|her) (?:friend|sister|brother|wife|husband|partner|boss|manager|colleague|coworker|son|"
    r"daughter|cousin|neighbou?r|dog|cat|aunt|uncle|niece|nephew)|named|called|(?:live[sd]?|living|based) in|"
    r"(?:moved?|moving|flew|flying) to|work(?:s|ed|ing)? (?:at|for)|met|meeting|(?:lunch|dinner|coffee|call) with|"
    r"(?:talked|spoke) (?:to|with)) ([a-z]{3,30})\b"
    r"|\b([a-z]{3,30}) (?:said|says|told me|texted|emailed|asked me|lives in|works at|moved to)\b"
)
_SMALL_WORD = rf"(?:{'|'.join(sorted(STOP_WORDS))})\b"
_PLAIN_PHRASE = rf"((?!{_SMALL_WORD})[a-z][a-z-]+(?: (?!{_SMALL_WORD})[a-z][a-z-]+){{0,2}})"
_SUBJECT = rf"^(?:[Tt]he )?{_PLAIN_PHRASE} (?:is|are|was|were|has|have)\b"
_OBJECT = (
    rf"\b(?:(?:is|are)(?! \w+(?:ed|ing|en|ble|ful|y)\.?$)|of|in|at|to|for|by|with|on) (?:the |an? )?{_PLAIN_PHRASE}\.?$"
)
_ONE_STATEMENT = r"[^\n!?]{1,160}"


def spelled_as_key(text: str) -> str:
    return " ".join(re.sub(r"\.(?=\s|$)", "", fold(text)).split())


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return spelled_as_key(name).removeprefix("the ")[:200]


def names(text: str) -> dict[str, str]:
    """Each name's key and its first spelling, in order."""
    found: dict[str, str] = {}
    for name in (*_capitalised(text), *_identifiers(text), *_lower_case(text)):
        key = name_key(name)
        if len(key) > 1 and key not in _NEVER_ALONE and len(found) < MOST_NAMES:
            found.setdefault(key, name)
    return found


def _capitalised(text: str) -> Iterator[str]:
    for match in compiled(_CAPITALISED).finditer(text):
        words = match.group().split()
        opens = text[max(0, match.start() - 3) : match.start()].rstrip(' "“(')[-1:] in ".!?:\n-"
        while words and _is_filler(words[0].lower(), opens):
            words.pop(0)
        if not words or words[0][0].isdigit() or (words[0].lower() in _CALENDAR and words[-1][0].isdigit()):
            continue
        if opens and len(words) == 1 and match.group() == words[0] and words[0].endswith(("ing", "ed", "ly")):
            continue
        name = " ".join(words).removesuffix(" I") if opens else " ".join(words)
        yield name
        # "University of Pisa" speaks of Pisa too.
        if " of " in name:
            yield name.split(" of ", 1)[1].removeprefix("the ")


def _is_filler(word: str, opens_sentence: bool) -> bool:
    return (
        word in STOP_WORDS
        or word in _CALENDAR[-4:]
        or word in _EVERY_WEEK
        or (opens_sentence and word != "new" and word in _OPENERS)
    )


def _identifiers(text: str) -> Iterator[str]:
    return (word for word in compiled(_IDENTIFIER).findall(text) if compiled(_LOOKS_LIKE_CODE).search(word))


def _lower_case(text: str) -> Iterator[str]:
    """Names that only their place in a sentence gives away."""
    if text.islower():
        for match in compiled(_INTRODUCED).finditer(text):
            if not (word := match[1] or match[2]).endswith(("ing", "ed", "ly")):
                yield word
    if compiled(_ONE_STATEMENT).fullmatch(text):
        yield from (phrase[1] for pattern in (_SUBJECT, _OBJECT) if (phrase := compiled(pattern).search(text)))


def lower_case_phrases(text: str) -> set[str]:
    """What could be a name in chat that is typed without capitals, to be looked up among the names already known."""
    if not text.islower() or len(text) > _LONGEST_CHAT:
        return set()
    words = re.findall(r"\w[\w-]*", fold(text))
    phrases = {" ".join(words[at : at + length]) for length in (1, 2, 3) for at in range(len(words))}
    return phrases - _NEVER_ALONE


def surname(key: str) -> str | None:
    words = key.split()
    return words[-1] if 1 < len(words) <= 4 and words[-1].isalpha() else None


def plain_aliases(keys: list[str]) -> dict[str, str]:
    """Among names of one surname, each short form that can only mean one full name: "dr okafor", "n okafor"."""
    untitled = {key: " ".join(word for word in key.split() if word not in TITLES) for key in keys}
    full = {name for name in untitled.values() if " " in name and len(name.split()[0]) > 1}
    titles = {key.split()[0] for key in keys} & TITLES
    aliases = {}
    for key, name in untitled.items():
        if name in full:
            meanings = {name}
        elif " " in name:
            meanings = {other for other in full if other[0] == name[0]}
        else:
            # Mr and Mrs Okafor are two people, and a first name doesn't say which.
            meanings = full if len(titles) == 1 else set()
        if len(meanings) == 1:
            aliases[key] = min((other for other in keys if untitled[other] in meanings), key=len)
    return {key: main for key, main in aliases.items() if key != main}
