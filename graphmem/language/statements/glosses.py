"""The little that is understood of other languages: "no longer", and where one lives and works.

Whatever else a sentence says is kept, and so keeps it from matching.
"""

import re

from graphmem.language.statements.grammar import SPEAKER, phrase_set
from graphmem.language.statements.words import Phrases, Words, is_name, lowered

_OPENINGS = {
    # Not "live in": with no change stated, the other place may be a street or a country that we don't know.
    "dwell in": """vivo en, el usuario vive en, la usuaria vive en, ich wohne in, ich lebe in, der nutzer wohnt in,
        die nutzerin wohnt in, j'habite à, je vis à, l'utilisateur habite à, moro em, eu moro em, o usuário mora em,
        abito a, vivo a, ik woon in""",
    "moved to": """@speaker mudé a, @speaker he mudado a, nos mudamos a, nos hemos mudado a, el usuario se mudó a,
        el usuario se ha mudado a, la usuaria se mudó a, la usuaria se ha mudado a, ich bin nach, wir sind nach,
        der nutzer ist nach, die nutzerin ist nach, j'ai déménagé à, nous avons déménagé à, on a déménagé à,
        l'utilisateur a déménagé à, mudei para, @speaker mudei para, mudei-me para, mi sono trasferito a,
        mi sono trasferita a, ik ben verhuisd naar""",
    "work at": """trabajo para, el usuario trabaja para, la usuaria trabaja para, ich arbeite bei,
        der nutzer arbeitet bei, die nutzerin arbeitet bei, je travaille chez, l'utilisateur travaille chez,
        trabalho para, lavoro per, lavoro presso, ik werk bij""",
}
_ENGLISH = {phrase: tuple(english.split()) for english, phrases in _OPENINGS.items() for phrase in phrase_set(phrases)}
_PHRASES = Phrases(_ENGLISH)
_NOW = Phrases(phrase_set("ahora, jetzt, inzwischen, mittlerweile, maintenant, désormais, agora, adesso, ora, nu"))
_RECENTLY = Phrases(
    phrase_set(
        """el mes pasado, la semana pasada, por fin, letzten Monat, letzte Woche, endlich, le mois dernier,
        la semaine dernière, no mês passado, na semana passada, il mese scorso, la settimana scorsa"""
    )
)
_FIRST_WORDS = frozenset(phrase.split()[0] for phrase in _ENGLISH) | {"ahora", "agora", "maintenant", "adesso", "ora"}

# Each turns the gist of "no longer P" into that of P.
_NO_LONGER = (
    (r"(?:^| )(?:ya no|nicht mehr|já não|niet meer|inte längre|już nie|больше не)\b", ""),
    (r" 不 再(.*?)(?: 了)?$", r"\1"),
    (r" k(ein\w*) (\w+) mehr$", r" \1 \2"),
    (r" kein\w* (\w+) mehr$", r" \1"),
    (r"\b(?:ne |n'|non |não )(\w+) (?:plus|più|mais)\b(?! (?:de|di|que|do) \d)", r"\1"),
)
_NO_LONGER_WORDS = frozenset("ya mehr já meer längre już больше 再 plus più mais".split())


def revoked_gists(words: Words) -> Words:
    """The gists of which a gist may say "no longer"."""
    if _NO_LONGER_WORDS.isdisjoint(words):
        return ()
    gist = " ".join(words)
    results = (re.sub(pattern, plain, gist, count=1).strip() for pattern, plain in _NO_LONGER)
    return tuple(result for result in results if result and result != gist)


def in_english(words: Words) -> Words:
    """The sentence with its opening in English, or else as it was."""
    if words[0].lower() not in _FIRST_WORDS:
        return words
    rest, now = _NOW.remove(_RECENTLY.remove((words[0].lower(), *words[1:]))[0])
    length = _PHRASES.length_at(lowered(rest), 0) if rest else 0
    opening, value = lowered(rest[:length]), rest[length:]
    if not length or not value or not is_name(value[0]):
        return words
    if opening[-1] == "nach":  # the verb comes last, and may be any journey
        if value[-1] not in ("gezogen", "umgezogen"):
            return words
        value = value[:-1]
    return (SPEAKER, *(("now",) if now else ()), *_ENGLISH[" ".join(opening)], *value)
