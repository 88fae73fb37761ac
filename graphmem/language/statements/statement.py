"""Read a text into a statement that can be compared with others."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from graphmem.language.statements import grammar
from graphmem.language.statements.claims import Claim, make_claim
from graphmem.language.statements.clauses import Clause, is_command, is_question, split_clauses
from graphmem.language.statements.definitions import defined_term
from graphmem.language.statements.glosses import in_english, revoked_gists
from graphmem.language.statements.grammar import SPEAKER, SPEAKERS
from graphmem.language.statements.values import Kind
from graphmem.language.statements.verb_groups import Tense
from graphmem.language.statements.verbs import KNOWN_VERBS, Form, analyse
from graphmem.language.statements.words import PAUSES, Sentence, Words, is_name, lowered, split_sentences

LONGEST_TEXT = 600
OPENING_WORDS = 2  # how much of its wording a text with no claim must share with a rival

_AGREEMENT = {"am": "is", "are": "is", "were": "was", "has": "have", "does": "do", "an": "a"}
_SILENT = PAUSES | {'"', "(", ")"}
_DOUBTS = grammar.DOUBTS | grammar.SUPPOSITIONS
_DAY_WORDS = grammar.RELATIVE_TIMES | grammar.WEEKDAYS | {"now", "just"}


@dataclass(frozen=True, slots=True)
class Statement:
    """What a text says, as far as its wording shows. Make one with `read`."""

    gist: str
    """A normal form, equal for texts that make the same claim."""
    cues: tuple[str, ...]
    """Short opaque keys. Related statements nearly always share one."""
    subject: frozenset[str] = frozenset()
    """The words of whom or what it is about, with `SPEAKER` for whoever said it."""
    asserts: bool = True
    """False for questions, requests, commands, hypotheticals, wishes and plans."""
    deictic: bool = False
    """Whether the same words said on another day may mean something else."""
    defines: str | None = None
    """The term that it defines, as written."""

    # The rest is for the comparisons in this package.
    claims: tuple[Claim, ...] = field(default=(), repr=False)
    parts: int = field(default=1, repr=False)  # how many things it says, understood or not
    revokes: Words = field(default=(), repr=False)  # the gists of which it says "no longer" in another language
    words: Words = field(default=(), repr=False)  # of the gist
    names: frozenset[str] = field(default=frozenset(), repr=False)
    keys: frozenset[str] = field(default=frozenset(), repr=False)  # the cues as a set


def read(text: str, speaker: str | None = None) -> Statement:
    """Read `text` as said by `speaker`. With no speaker, "I" and "the user" are the same person."""
    if len(text) > LONGEST_TEXT:
        gist = f"{speaker or ''}: {text.strip()}"
        return Statement(gist, (_key(gist),))
    name = tuple((speaker or "").lower().split())
    sentences = split_sentences(text, name)
    words = tuple(word for sentence in sentences for word in _gist_words(sentence, name))
    gist = " ".join(words) or text.strip().lower()
    clauses = _clauses(sentences)
    claims = tuple(_claims(sentences, clauses, name, has_capitals=not text.islower()))
    asserts = any(map(_asserts, sentences, clauses))
    revokes = revoked_gists(words) if len(sentences) == 1 and not sentences[0].asks else ()
    is_unparsed = not claims and len(words) > OPENING_WORDS and not any(map(is_question, sentences))
    wordings = (*revokes, " ".join(words[:OPENING_WORDS]) if is_unparsed else None)
    cues = tuple(
        dict.fromkeys(map(_key, (gist, *filter(None, wordings), *(cue for claim in claims for cue in _cues(claim)))))
    )
    return Statement(
        gist=gist,
        cues=cues,
        subject=frozenset(SPEAKER if word in name else word for word in _subject_words(claims)),
        asserts=asserts,
        deictic=_is_deictic(words, claims),
        defines=defined_term(text) if asserts else None,
        claims=claims,
        parts=sum(len(sentence) or 1 for sentence in clauses),
        revokes=revokes,
        words=words,
        names=frozenset(word.lower() for sentence in sentences for word in sentence.words if is_name(word)),
        keys=frozenset(cues),
    )


def _gist_words(sentence: Sentence, speaker: Words) -> Iterator[str]:
    """Lower-case words with no punctuation, and with verbs as they are after "I"."""
    awaits_verb = False
    for word in lowered(sentence.words):
        if word in (SPEAKER, SPEAKERS):
            yield from (*speaker, word) if speaker and word == SPEAKERS else speaker or (word,)
            awaits_verb = True
        elif word not in _SILENT:
            yield _AGREEMENT.get(word) or (_after_i(word) if awaits_verb else word)
            awaits_verb &= word in grammar.ADVERBS or word in grammar.HEDGES or word in ("never", "now", "no", "longer")
    if sentence.asks:
        yield "?"


def _after_i(word: str) -> str:
    verb, form = analyse(word)
    if form is not Form.THIRD_PERSON or word == "is":
        return word
    return verb if word in KNOWN_VERBS else word[:-1]


def _clauses(sentences: Sequence[Sentence]) -> list[list[Clause]]:
    """The clauses of each sentence. A missing subject is the last one named, or else the speaker."""
    found: list[list[Clause]] = []
    subject: Words = (SPEAKER,)
    for sentence in sentences:
        found.append(split_clauses(in_english(sentence.words), subject) if _is_assertion(sentence) else [])
        subject = found[-1][-1].subject if found[-1] else subject
    return found


def _is_assertion(sentence: Sentence) -> bool:
    return grammar.SUPPOSITIONS.isdisjoint(sentence.words) and not (is_question(sentence) or is_command(sentence.words))


def _asserts(sentence: Sentence, clauses: Sequence[Clause]) -> bool:
    return (
        any(clause.tense not in (Tense.FUTURE, Tense.UNREAL) for clause in clauses)
        if clauses
        else _is_assertion(sentence)
    )


def _claims(
    sentences: Sequence[Sentence], clauses: Sequence[Sequence[Clause]], speaker: Words, has_capitals: bool
) -> Iterator[Claim]:
    """The claims of a text, less firm where the text around them may change what they mean."""
    doubted = any(not _DOUBTS.isdisjoint(sentence.words) or sentence.words[0] == '"' for sentence in sentences)
    for position, sentence in enumerate(clauses):
        for index, clause in enumerate(sentence):
            claim = make_claim(clause, speaker, has_capitals=has_capitals)
            is_hearsay = any(before.verb in grammar.REPORTING_VERBS for before in sentence[:index])
            is_hearsay |= any(_attributes_it(after) for after in sentence[index + 1 :])
            sets_the_scene = position == index == 0 and (len(sentences) == 1 or claim.changed)
            stands = (sets_the_scene or _is_anchored(claim)) and not doubted and not is_hearsay
            yield claim if stands else claim._replace(firm=False)


def _attributes_it(clause: Clause) -> bool:
    """Whether it is like ", my brother reckons" or ", I think" after a claim."""
    return clause.verb in grammar.REPORTING_VERBS and len(clause.rest) <= 2


def _is_anchored(claim: Claim) -> bool:
    """In "I set up staging. The port is 80", the port is not just any port; but "my rent" is always my rent."""
    return claim.subject.is_speaker or claim.subject.is_owned_by_speaker or claim.subject.is_named


def _cues(claim: Claim) -> Iterator[str]:
    about = " ".join(claim.subject.topic)
    yield from (f"{about}|{attribute}" for attribute in sorted(claim.attributes))
    # A denial or a refinement may name the attribute differently, but keeps the first thing said of it.
    first_words = {*claim.predicate[1:2], *claim.value.words[:1], *claim.former[:1]}
    if claim.value.kind is Kind.NAME:  # a Honda Civic is later "the Civic"
        first_words.add(claim.value.words[-1])
    yield from (f"{about}={word}" for word in sorted(first_words - grammar.FUNCTION_WORDS))


def _key(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _subject_words(claims: Sequence[Claim]) -> Iterator[str]:
    for claim in claims:
        yield from (word for word in claim.subject.words if word and word not in grammar.FUNCTION_WORDS)


def _is_deictic(words: Words, claims: Sequence[Claim]) -> bool:
    """Anything but a lasting state, or an event with its year, may be a different thing each time it is said."""
    if not claims or not _DAY_WORDS.isdisjoint(words):
        return True
    has_year = any(len(word) >= 4 and word[:2] in ("19", "20") and word[:4].isdigit() for word in words)
    happens = any(claim.tense is not Tense.PRESENT or claim.is_event for claim in claims)
    return (happens and not has_year) or claims[0].subject.is_pointer
