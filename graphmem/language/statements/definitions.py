"""The term that a plainly worded definition defines."""

import re

from graphmem.language.statements import grammar

_TRIGGERS = ("mean", " for ", "defined", "refer", "define", "denote")
_PATTERNS = (
    r"(?i)by (?P<term>.{1,60}?),? (?:we|i) mean \S",
    r"(?i)(?:we|i) define (?P<term>.{1,60}?) as \S",
    r"(?i)(?:(?:in|at|for|on) [^,]{1,40}, |here, )?(?:the (?:term|word|phrase|acronym|abbreviation) |an? |the )?"
    r"(?P<term>[^,;:!?]{1,60}?) (?:means|stands for|refers to|denotes|(?:is|are) defined as|"
    r"is (?:short|shorthand|an abbreviation|an acronym) for) (?!that\b|a lot\b|so much\b|the world\b|everything\b)\S",
)
_NOT_IN_TERMS = grammar.POINTERS | grammar.AUXILIARIES | grammar.QUESTION_WORDS | grammar.word_set("i we my our if by")
_LONGEST_TERM = 5


def defined_term(text: str) -> str | None:
    """The term as written, without its quotes or article."""
    if not any(trigger in text for trigger in _TRIGGERS):
        return None
    for pattern in _PATTERNS:
        if match := re.match(pattern, text.strip()):
            term = match["term"].strip("\"'`“”‘’*")
            words = [word if word.isupper() and len(word) > 1 else word.lower() for word in term.split()]
            if 0 < len(words) <= _LONGEST_TERM and _NOT_IN_TERMS.isdisjoint(words) and ". " not in term:
                return term
    return None
