"""What a system prompt says that an agent is like, read from its wording, for when there is no LLM."""

from graphmem.language.patterns import compiled

_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])|\n"
_BULLET = r"^(?:[-*•]|\d+[.)])\s+"
# The first that matches decides. Any other sentence is background, such as today's date, and says nothing of character.
_CUES = (
    ("", r"(?i)^you(?: are|['’]re) (?:now |currently )?(?:talking|speaking|chatting) (?:to|with)\b"),
    ("traits", r"(?i)^(?:you(?: are|['’]re)|your (?:name|role|personality) is|act (?:as|like)|be|pretend)\b"),
    (
        "language_style",
        r"(?i)^(?:you )?(?:always |never |only )?(?:speak|talk|write|say)\b"
        r"|^(?:you|your|use|keep|avoid|answer|reply|respond)\b.*\b(?:tone|voice|style|slang|jargon|language|emojis?)\b",
    ),
    (
        "response_patterns",
        r"(?i)^(?:you )?(?:always|never|when|whenever|if|do not|don['’]t|must|should|answer|reply|respond|ask|give"
        r"|start|begin|end|keep|use|explain|refuse)\b",
    ),
    ("tendencies", r"(?i)^(?:you|prefer|avoid|focus|try)\b"),
)


def facets_of(prompt: str) -> dict[str, list[str]]:
    """Its sentences by facet."""
    parts = (compiled(_BULLET).sub("", part.strip()).rstrip(".") for part in compiled(_SENTENCE_END).split(prompt))
    sentences = [part for part in parts if part]
    facets: dict[str, list[str]] = {}
    for sentence in sentences:
        if facet := next((facet for facet, cue in _CUES if compiled(cue).search(sentence)), None):
            facets.setdefault(facet, []).append(sentence)
    return facets
