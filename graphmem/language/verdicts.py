"""What one memory says about another: the wording's verdict, limited by who spoke and in what setting."""

from enum import Enum, auto

from graphmem.language.statements import Verdict, compare, doubt, says_several_things
from graphmem.language.support import is_negated, speaks_to_the_model, supported
from graphmem.language.voices import statement_of, voice_of
from graphmem.model.records import Memory
from graphmem.model.values import flatten


class Finding(Enum):
    NOTHING = auto()
    RESTATES = auto()
    SUPERSEDES = auto()
    AMENDS = auto()  # a part of the earlier one has changed
    DISAGREES = auto()  # two people, so time does not settle it
    EXTENDS = auto()


def judge(earlier: Memory, later: Memory) -> Finding:
    first, second = voice_of(earlier).person, voice_of(later).person
    if first is None or second is None or _other_setting(earlier, later) or not _may_bear_on(earlier, later):
        return Finding.NOTHING
    match compare(statement_of(earlier), statement_of(later)):
        case Verdict.REPLACES | Verdict.AMENDS if first != second:
            return Finding.DISAGREES
        case Verdict.REPLACES if not earlier.protected:
            return Finding.SUPERSEDES
        case Verdict.REPLACES | Verdict.AMENDS:
            return Finding.AMENDS
        case Verdict.REPEATS if first == second and _interchangeable(earlier, later):
            return Finding.RESTATES
        case Verdict.EXTENDS:
            return Finding.EXTENDS
    return Finding.NOTHING


def on_a_models_word(earlier: Memory, later: Memory) -> Finding:
    """What may follow when a model says that the later outdates the earlier."""
    first, second = voice_of(earlier).person, voice_of(later).person
    if first is None or second is None or _other_setting(earlier, later) or not _may_bear_on(earlier, later):
        return Finding.NOTHING
    old, new = statement_of(earlier), statement_of(later)
    if speaks_to_the_model(later.text) or doubt(old, new):
        return Finding.NOTHING
    if first != second:
        return Finding.DISAGREES
    is_whole = compare(old, new) is Verdict.REPLACES or not says_several_things(old)
    return Finding.SUPERSEDES if is_whole and not earlier.protected else Finding.AMENDS


def may_be_merged(earlier: Memory, later: Memory) -> bool:
    """Whether, on a model's word that they say the same, the later's wording could stand for both."""
    verdict = compare(statement_of(earlier), statement_of(later))
    return (
        verdict not in (Verdict.REPLACES, Verdict.AMENDS, Verdict.RIVALS)
        and voice_of(earlier).person is not None
        and _interchangeable(earlier, later)
        and not (_other_setting(earlier, later) or speaks_to_the_model(later.text))
        and supported(earlier.text, [later.text])
        and is_negated(earlier.text) == is_negated(later.text)
        and statement_of(earlier).parts <= statement_of(later).parts
        and statement_of(earlier).asserts == statement_of(later).asserts
    )


def _may_bear_on(earlier: Memory, later: Memory) -> bool:
    """A drawn fact can be corrected, but corrects only other drawn facts. Whatever else is derived stays out of it."""
    if earlier.made_by is None:
        return later.made_by is None
    if not earlier.is_drawn or later.id in earlier.sources:
        return False
    return later.made_by is None or (later.is_drawn and later.sources[0] != earlier.sources[0])


def _other_setting(a: Memory, b: Memory) -> bool:
    """Whether their labels set them apart, as with the gate codes of two sites. Ids and counters don't count."""
    ours, theirs = flatten(a.metadata), flatten(b.metadata)
    # Where a memory was imported from is no setting.
    labels = [(ours[path], theirs[path]) for path in ours.keys() & theirs.keys() if not path.startswith("imported.")]
    return (
        any(x and y and x != y for x, y in ((a.key, b.key), (a.title, b.title)))
        or bool(a.tags and b.tags and set(a.tags).isdisjoint(b.tags))
        or any(x != y and _is_word(x) and _is_word(y) for x, y in labels)
    )


def _is_word(value: object) -> bool:
    return isinstance(value, str) and not any(map(str.isdigit, value))


def _interchangeable(a: Memory, b: Memory) -> bool:
    """Whether one memory could stand for both, with nothing lost."""
    return (
        a.kind != "message"
        and not (a.made_by or b.made_by or a.key or a.thread or a.protected or a.expires)
        and all(
            getattr(a, field) == getattr(b, field)
            for field in ("kind", "title", "uri", "data", "key", "thread", "protected", "expires", "speaker", "author")
        )
        and all(b.metadata.get(name, value) == value for name, value in a.metadata.items())
        and (not statement_of(a).deictic or a.at.date() == b.at.date())
    )
