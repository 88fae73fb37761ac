"""Text to the terms of the keyword index."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

STOP_WORDS = frozenset(
    """a about above after again all also am an and any are as at be because been before being below between both
    but by can could d did do does doing don down during each few for from further had has have having he her here
    hers herself him himself his how i if in into is it its itself just ll m me might more most must my myself no nor
    not of off on once only or other our ours ourselves out over own re s same shall she should so some such t than
    that the their theirs them themselves then there these they this those through to too under until up us ve very
    was we were what when where which while who whom whose why will with would you your yours yourself""".split()
)

# A stemmer only strips endings, so "bought" would never meet "buy".
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in """become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought
    catch/caught child/children choose/chose/chosen come/came draw/drew/drawn drink/drank drive/drove/driven
    eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown foot/feet
    forget/forgot/forgotten get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hear/heard hold/held
    keep/kept know/knew/known lead/led lend/lent lose/lost make/made man/men mean/meant meet/met pay/paid
    ride/rode/ridden run/ran say/said see/saw/seen sell/sold send/sent shoot/shot sing/sang/sung sleep/slept
    speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam take/took/taken teach/taught tell/told
    think/thought throw/threw/thrown tooth/teeth wake/woke wear/wore/worn wife/wives win/won woman/women
    write/wrote/written""".split()
    for form in forms.split("/")[1:]
}

# Scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han. Hangul joins its particles on.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(
    rf"([{UNSPACED}]+)|({_LETTER}+(?:[_./:@?=&#+-]{{1,3}}{_LETTER}+)*[+#]{{0,2}})|([\U0001f300-\U0001faff])"
)
_PARTS = re.compile(rf"{_LETTER}+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST_TERM = 200
_stemmers = threading.local()


def fold(text: str) -> str:
    """Without case, accents or width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    if word in STOP_WORDS:
        return word
    if not hasattr(_stemmers, "english"):
        _stemmers.english, _stemmers.russian = Stemmer.Stemmer("english", 0), Stemmer.Stemmer("russian", 0)
    stemmer = _stemmers.russian if "а" <= word[0] <= "я" else _stemmers.english
    stem: str = stemmer.stemWord(_IRREGULAR.get(word, word))
    return word if stem in STOP_WORDS else stem


def terms(text: str) -> list[str]:
    """Stems in order. An identifier, version or URL counts whole and by its parts."""
    found: list[str] = []
    for unspaced, word, emoji in _TOKEN.findall(fold(text)):
        if word.isalnum():
            found.append(_stem(word[:_LONGEST_TERM]))
        elif word:
            parts = _PARTS.findall(word)
            found += [word[:_LONGEST_TERM]] * (parts != [word]) + [_stem(part[:_LONGEST_TERM]) for part in parts]
        elif unspaced:
            found += [*unspaced, *(unspaced[at : at + 2] for at in range(len(unspaced) - 1))]
        else:
            found.append(emoji)
    return found


def content_terms(text: str) -> list[str]:
    """The distinct terms worth searching by: stop words only if there is nothing else."""
    distinct = list(dict.fromkeys(terms(text)))
    return [term for term in distinct if term not in STOP_WORDS] or distinct
