"""What a query asks for, beyond its words: whom, when, and exactly which phrases."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from graphmem.language.dates import Period, asks_when, find_dates, recency_of
from graphmem.language.names import spelled_as_key
from graphmem.language.secrets import mask
from graphmem.language.terms import STOP_WORDS, UNSPACED, content_terms, terms
from graphmem.model.filters import Search
from graphmem.store.lucene import MOST_TERMS

# People tell of an event in the days after it.
TOLD_WITHIN = timedelta(days=7)

_QUOTED = re.compile(r'(?<!\w)["“]([^"“”]{1,500})["”](?!\w)')
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NAME_WORD = re.compile(r"[\w.&-]+")
_MOST_PHRASES = 8


@dataclass(frozen=True)
class Query:
    text: str
    hint: str
    meaning: str  # the text to embed
    terms: list[str]
    identifiers: list[str]
    as_name: str  # spelled as the keys of names are, between spaces
    speakers: frozenset[str]
    speaker_terms: list[str]
    phrases: list[str]
    only_phrases: bool
    period: Period | None
    asks_when: bool
    recency: float

    @property
    def telling_period(self) -> tuple[datetime, datetime] | None:
        """When a memory about the period would have been said."""
        return self.period and (self.period.start, self.period.end + TOLD_WITHIN)


def analyse(search: Search, speakers: Sequence[str], now: datetime, keep_secrets: bool) -> Query:
    """The speakers and dates of a hint count as the query's own."""
    text, hint = (part if keep_secrets else mask(part)[0] for part in (search.query, search.hint or ""))
    both = f"{text}\n{hint}" if hint else text
    named = _named(both, speakers)
    speaker_terms = [term for spelling in named.values() for term in terms(spelling)]
    all_terms = content_terms(text)[:MOST_TERMS]
    topic_terms = [term for term in all_terms if term not in speaker_terms]
    phrases = quoted_phrases(search.query)
    dates = [mention.period for mention in find_dates(both, now, asking=True)]
    return Query(
        text=search.query.strip(),
        hint=hint,
        meaning=_in_first_person(text, named.values()) if topic_terms else text,
        terms=topic_terms or all_terms,
        identifiers=[term for term in all_terms if not term.isalnum() and not term.replace("-", "").isalpha()],
        as_name=f" {spelled_as_key(' '.join(_NAME_WORD.findall(text)))} ",
        speakers=frozenset(named),
        speaker_terms=speaker_terms,
        phrases=phrases,
        only_phrases=bool(phrases) and not terms(_QUOTED.sub("", search.query)),
        period=Period(min(start for start, _ in dates), max(end for _, end in dates)) if dates else None,
        asks_when=asks_when(search.query),
        recency=recency_of(search.query) if search.recency is None else search.recency,
    )


def quoted_phrases(query: str) -> list[str]:
    return [phrase for phrase in _QUOTED.findall(query) if terms(phrase)][:_MOST_PHRASES]


def _named(text: str, speakers: Sequence[str]) -> dict[str, str]:
    """The speakers that the text names, in full or by first name, each with the spelling used."""
    lowered = text.lower()

    def spelling(name: str) -> str | None:
        if len(name) < 2 or name.lower() not in lowered:
            return None
        # "Will" and "May" are names only where a capital inside the sentence says so.
        is_word = name.lower() in STOP_WORDS or name.lower() == "may"
        found = re.search(rf"(?<=\w ){re.escape(name)}\b" if is_word else rf"(?i)\b{re.escape(name)}\b", text)
        return found.group() if found else None

    in_full = {speaker: spelled for speaker in speakers if (spelled := spelling(speaker))}
    taken = {spelled.split()[0].lower() for spelled in in_full.values()}
    first_names = {speaker: speaker.split()[0] for speaker in speakers if speaker.split()[0].lower() not in taken}
    return in_full | {speaker: spelled for speaker, name in first_names.items() if (spelled := spelling(name))}


def _in_first_person(text: str, names: Iterable[str]) -> str:
    """Speakers call themselves "I". Their names turn up in what others say to them, which misleads an embedder."""
    for name in names:
        text = re.sub(rf"\b{re.escape(name)}\b(['’]s\b)?", lambda found: "my" if found[1] else "I", text)
    return text


def _letter_pattern(letter: str) -> str:
    return "['’]" if letter in "'’" else rf"\x{{{ord(letter):x}}}[\u0300-\u036f]*"


def phrase_pattern(phrase: str) -> str:
    """A Java pattern for decomposed texts that hold this phrase, whatever the case, accents and spacing."""
    bare = "".join(letter for letter in unicodedata.normalize("NFD", phrase) if not "\u0300" <= letter <= "\u036f")
    words = r"\s+".join("".join(map(_letter_pattern, word)) for word in bare.split())
    if not _UNSPACED.search(phrase):
        words = rf"(?<![\p{{L}}\p{{N}}]){words}(?![\p{{L}}\p{{N}}])"
    return f"(?isU).*{words}.*"
