"""Mask credentials of unmistakable shape. What merely might be a secret is left alone: it may be the memory."""

import re
from typing import NamedTuple

from graphmem.language.patterns import compiled


class _Shape(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # the pattern is compiled and run only if the text, in lower case, holds one of these
    pattern: str  # its group `secret` is what gets masked


# A token starts a word, though an escape such as \n or %3D may touch it.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_END = r"(?![A-Za-z0-9])"
_ALNUM = "[A-Za-z0-9]"
_URL_SAFE = "[A-Za-z0-9_-]"


def _token(kind: str, hints: str, pattern: str) -> _Shape:
    return _Shape(kind, tuple(hints.split()), f"{_START}(?P<secret>{pattern}){_END}")


def _private_key() -> _Shape:
    label = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    # Lines may be joined by JSON escapes, quoted in an email, or be strings in source code.
    gap = r"""(?:[\s"',>#]|\\{1,4}[nr]|\+(?=\s))*+"""
    header = r"(?:(?:Proc-Type|DEK-Info): ?[\w,-]{1,80}+|(?:Version|Comment|Hash|Charset): [^\r\n\\]{0,200}+)"
    base64 = r"(?:[A-Za-z0-9+/=]|\\/)"
    to_the_end_line = rf"(?:[^-]|-(?!---))*+-{{4,5}} ?END {label}"
    last_short_line = rf"""(?:\r?\n|(?:\\r)?\\n){base64}++(?=["'…]|\.\.\.|\s*+\Z|(?<==))"""
    cut_off = rf"(?:{gap}{base64}{{16,}}+)*+(?:{last_short_line})?"
    opening = rf"-{{4,5}} ?BEGIN {label}(?:{gap}{header}){{0,6}}{gap}{base64}{{16,}}+"
    return _Shape("private key", ("private key",), f"(?P<secret>{opening}(?:{to_the_end_line}|{cut_off}))")


_URL_PASSWORD = _Shape(
    "URL password",
    ("://",),
    r"""(?<=\w)://[^\s:/?#\[\]"'<>,]{0,256}+:"""
    r"(?!\d{1,5}[?#,;')\]\\|])"  # a port, with an email address somewhere after it
    # People leave "@" and "#" in a password unescaped, so it runs to the last "@" before the host.
    r"""(?P<secret>[^\s/"][^\s/"@]{0,512}+(?:@[^\s/"@?#,;']{0,64}+){0,3})@(?=[\w\[])""",
)
_PLACEHOLDER = (
    r"(?i)[$%]\(?[a-z_]+\)?[%s]?|\$?\{.*\}|<.*>|\[.*\]|[*x.•…_-]+|redacted|changeme"
    r"|(?:(?:your|my|the|db|some|api|access|user)[_-]?)*(?:pass(?:word|wd)?|pwd?|secret|token|key)(?:[_-]?here)?"
)

# In order: what can contain another shape comes before it.
_SHAPES = (
    _private_key(),
    _Shape(
        "JWT",
        ("eyj",),
        rf"{_START}(?<![_-])(?P<secret>eyJ{_URL_SAFE}{{10,}}+\.ey{_URL_SAFE}{{8,}}+\.{_URL_SAFE}{{16,}}+)",
    ),
    _token("Anthropic key", "sk-ant-", rf"sk-ant-[a-z]{{3,8}}\d\d-{_URL_SAFE}{{20,}}+"),
    _token("OpenRouter key", "sk-or-", rf"sk-or-v1-{_ALNUM}{{64,}}+"),
    _token("OpenAI key", "sk-", rf"sk-(?:proj|svcacct|admin|None)-{_URL_SAFE}{{40,}}+|sk-{_ALNUM}{{32,}}+"),
    _token(
        "GitHub token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        rf"gh[pousr]_{_ALNUM}{{36,}}+|github_pat_[A-Za-z0-9_]{{60,}}+",
    ),
    _token(
        "GitLab token",
        "glpat- gldt- glrt- glptt- gloas- glcbt-",
        rf"gl(?:pat|dt|rt|ptt|oas|cbt)-{_URL_SAFE}{{20,}}+(?:\.[0-9a-z]{{2}}\.[0-9a-z]{{9}}|\.[0-9a-z]{{9}})?",
    ),
    # Without a digit, ASIA and sixteen capitals may be words.
    _token("AWS access key id", "akia asia", r"(?:AKIA|ASIA(?![A-Z]{16}))[A-Z0-9]{16}"),
    _Shape(
        "AWS secret key",
        ("secret",),
        r"(?i:(?:aws[ _.-]?secret(?:[ _.-]?access)?(?:[ _.-]?key)?|secret[ _.-]?access[ _.-]?key)"
        r"""(?: is)?[\s"'\\:=>`]{1,12})(?P<secret>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+])""",
    ),
    _token("Google API key", "aiza", rf"AIza{_URL_SAFE}{{35,}}+"),
    _token("Google OAuth token", "gocspx- ya29.", rf"GOCSPX-{_URL_SAFE}{{28,}}+|ya29\.(?:c\.)?{_URL_SAFE}{{40,}}+"),
    _token("Slack token", "xox xapp-", r"(?:(?:xoxe\.)?xox[abeprs]|xapp)-\d{1,20}-[A-Za-z0-9-]{16,}+"),
    _token(
        "Slack webhook",
        "hooks.slack.com",
        rf"https://hooks\.slack\.com/services/T[A-Z0-9]{{6,14}}/B[A-Z0-9]{{6,14}}/{_ALNUM}{{20,}}+",
    ),
    _token(
        "Stripe key", "k_live_ k_test_ whsec_", rf"[sr]k_(?:live|test)_{_ALNUM}{{24,}}+|whsec_[A-Za-z0-9+/]{{32,}}+=*+"
    ),
    _token("Hugging Face token", "hf_", rf"hf_{_ALNUM}{{34,}}+"),
    _token("npm token", "npm_", rf"npm_{_ALNUM}{{36,}}+"),
    _token("PyPI token", "pypi-age", rf"pypi-AgE{_URL_SAFE}{{50,}}+"),
    _token("SendGrid key", "sg.", rf"SG\.{_URL_SAFE}{{22}}\.{_URL_SAFE}{{43,}}+"),
    _token("Groq key", "gsk_", rf"gsk_{_ALNUM}{{48,}}+"),
    _token("xAI key", "xai-", rf"xai-{_ALNUM}{{80,}}+"),
    _token("Perplexity key", "pplx-", rf"pplx-{_ALNUM}{{48,}}+"),
    _token("DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{64}"),
    _token("Docker token", "dckr_", rf"dckr_[op]at_{_URL_SAFE}{{27,}}+"),
    _token("Shopify token", "shpat_ shpca_ shppa_ shpss_", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}"),
    _token("Telegram bot token", ":aa", rf"\d{{8,10}}:AA{_URL_SAFE}{{33,}}+"),
    _token("age secret key", "age-secret-key-1", r"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
    _URL_PASSWORD,
)
_HINTS = tuple(hint for shape in _SHAPES for hint in shape.hints)


def mask(text: str) -> tuple[str, list[str]]:
    """The text with each credential replaced by `[masked: KIND]`, and the distinct kinds, in order of appearance."""
    lower = text.lower()
    if not any(map(lower.__contains__, _HINTS)):
        return text, []
    kinds = []
    for shape in _SHAPES:
        if any(hint in lower for hint in shape.hints) and (masked := _mask_shape(text, shape)) != text:
            text = masked
            kinds.append(shape.kind)
    return text, sorted(kinds, key=lambda kind: text.find(_marker(kind)))


def _mask_shape(text: str, shape: _Shape) -> str:
    def replace(match: re.Match[str]) -> str:
        if shape is _URL_PASSWORD and compiled(_PLACEHOLDER).fullmatch(match["secret"]):
            return match[0]
        start, end = match.span("secret")
        return text[match.start() : start] + _marker(shape.kind) + text[end : match.end()]

    return compiled(shape.pattern).sub(replace, text)


def _marker(kind: str) -> str:
    return f"[masked: {kind}]"
