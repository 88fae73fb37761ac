"""What people say to keep a chat going. It tells of a topic only where there is no other."""

import re

from graphmem.language.terms import terms

SMALL_TALK = "small_talk"
# Words of praise, assent and vague reference.
CHATTY = frozenset(
    terms(
        """agree appreciate beautiful believe best care congrats congratulations day done enjoy excited experience
        fantastic favorite favourite fun gorgeous happy hard hello help important inspire interesting life long lovely
        lucky man matter mind moment others part people perfect proud remind share show special start strong stunning
        sweet talk thank time together tough true word wrong"""
    )
)
_KINDS = {
    "goodbyes": r"\b(?:good ?bye|bye|farewell|good ?night|take care"
    r"|(?:see|catch) (?:you|ya)|talk (?:to you )?(?:later|soon))\b",
    "greetings": r"\b(?:hello|hi|hey|hiya|howdy|good (?:morning|afternoon|evening)|how (?:are|have) (?:you|things)"
    r"|how(?:'s| is) it going|what'?s up|long time no)\b",
    "thanks": r"\b(?:thanks?|thankful|grateful|appreciated?)\b",
    # About the listener, and no request.
    SMALL_TALK: r"\b(?:your|yourself|(?:are|were|do|did|have) you)\b",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}


def kind_of(text: str) -> str | None:
    plain = text.lower().replace("’", "'")
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(plain)), None)
