"""Fit text into a number of tokens."""

from graphmem.language.passages import count_tokens

_CHARACTERS_A_TOKEN = 4
_GAP = " […] "


def estimate(text: str) -> int:
    """What a text takes of a prompt. It errs high."""
    return max(count_tokens(text) + text.count("\n"), len(text) // _CHARACTERS_A_TOKEN) + 1


def surely_exceeds(characters: int, tokens: int) -> bool:
    """Saves counting the tokens of a text that is far too long."""
    return characters // _CHARACTERS_A_TOKEN > tokens


def shortened(text: str, tokens: int) -> str:
    """The text, or as much of its start and end as fits. Empty if next to nothing would."""
    if not surely_exceeds(len(text), tokens) and estimate(text) <= tokens:
        return text
    kept = min(len(text), tokens * _CHARACTERS_A_TOKEN)
    while (kept := kept * 9 // 10) >= 6:
        short = text[: kept * 2 // 3] + _GAP + text[-(kept // 3) :]
        if estimate(short) <= tokens:
            return short
    return ""
