"""The vocabulary of time, and pieces of patterns made from it. All in lower case."""

from collections.abc import Iterable


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(words: str, first: int) -> dict[str, int]:
    """Number the entries in order. Spellings of one entry are joined by a slash."""
    return {word: number for number, entry in enumerate(words.split(), first) for word in entry.split("/")}


def any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(words, key=lambda word: (-len(word), word)))})"


MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep "
    "october/oct november/nov december/dec",
    1,
)
WEEKDAYS = _numbered(
    "monday/mon tuesday/tues/tue wednesday/weds/wed thursday/thurs/thur/thu friday/fri saturday/sat sunday/sun", 0
)
# The month in which each starts: meteorological seasons, in the northern hemisphere.
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
ORDINALS = _numbered(
    "first/1st second/2nd third/3rd fourth/4th fifth/5th sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}
_ONES = _numbered("one two three four five six seven eight nine", 1)
_TEENS = _numbered("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
_TENS = {word: 10 * n for word, n in _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 2).items()}
NUMBERS = _ONES | _TEENS | _TENS | {"a": 1, "an": 1}
# The fewest and the most that each means.
VAGUE_COUNTS = {"couple": (2, 2), "few": (2, 4), "several": (3, 6)}
_UNIT_NAMES = "second minute hour day week weekend fortnight month quarter year decade".split()
_UNIT_SPELLINGS = {unit: unit for unit in _UNIT_NAMES} | {
    "sec": "second",
    "min": "minute",
    "hr": "hour",
    "wk": "week",
    "yr": "year",
}
UNITS = {word + plural: unit for word, unit in _UNIT_SPELLINGS.items() for plural in ("", "s")}

# Days from today. Left out for their other meanings: "mañana" and "morgen" (morning), "hier" (here).
DAY_WORDS = _numbered(
    "anteayer/vorgestern/anteontem/eergisteren/позавчера "
    "yesterday/ayer/gestern/ontem/ieri/gisteren/wczoraj/вчера "
    "today/tonight/tonite/hoy/heute/hoje/oggi/vandaag/dzisiaj/сегодня "
    "tomorrow/tmrw/tmr/tomorow/tommorow/tommorrow/demain/amanhã/domani/завтра "
    "übermorgen/dopodomani/overmorgen/послезавтра",
    -2,
)
# These scripts put no space around a word.
UNSPACED_DAY_WORDS = _numbered("昨天/昨日/어제 今天/今日/오늘 明天/明日/내일", -1)

# "That Friday" counts from something other than now, and "every Friday" is no one day.
DETERMINERS = word_set("a an the my your his her its our their that one every each any some other whose very same")
# What may follow a date, where a noun would show that the number counts something or the month is a verb.
FUNCTION_WORDS = word_set(
    "i we you he she it they my our your his her their the a an and or but so when while with at in on for to "
    "from after before because as if that then there too though until about by near last next this"
)
MEASURES = frozenset(UNITS) | word_set(
    "am pm bytes bits kb mb gb tb px pixels tokens words characters chars lines rows pages steps items units pieces "
    "times ms miles km m meters metres feet ft kg g grams lbs ml calories kcal dollars euros pounds bucks usd eur "
    "gbp percent people users points rpm hz mhz degrees cases copies requests records files iterations more"
)

MONTH = any_of(MONTHS)
WEEKDAY = any_of(WEEKDAYS)
SEASON = any_of(SEASONS)
UNIT = any_of(UNITS)
YEAR = r"(?:1[5-9]|2[01])\d\d"
DAY_OF_MONTH = rf"(?:[0-3]?\d(?:st|nd|rd|th)?|(?:(?:twenty|thirty)[-\s])?{any_of(ORDINALS)})"
COUNT = rf"(?:\d{{1,5}}|{any_of(_TENS)}[-\s]{any_of(_ONES)}|(?:a )?(?:couple(?: of)?|few)|several|{any_of(NUMBERS)})"


def number_of(words: str) -> int:
    """The value of "7", "7th", "seventh" or "twenty-one"."""
    if words[0].isdigit():
        return int(words.rstrip("stndrh"))
    return sum(NUMBERS.get(word) or ORDINALS[word] for word in words.replace("-", " ").split())


def bounds_of(count: str) -> tuple[int, int]:
    """The fewest and the most that a match of COUNT means."""
    for word in count.split():
        if word in VAGUE_COUNTS:
            return VAGUE_COUNTS[word]
    return number_of(count), number_of(count)
