from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.language.statements import SPEAKER, Verdict, compare, read

SURE = (Verdict.REPLACES, Verdict.AMENDS)
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def test_each_home_replaces_any_other() -> None:
    homes = ["I live in Porto", "I moved to Braga", "I moved to Faro", "The user lives in Lagos"]
    assert {compare(read(a), read(b)) for a, b in permutations(homes, 2)} == {Verdict.REPLACES}


@pytest.mark.parametrize(
    "template",
    [
        "entry {}",
        "Invoice {} was paid",
        "This is note {}",
        "The harbour ferry number {} is green",
        "Ana's note number {}",
        "Ana is working on ticket {}",
        "The patch fixes bug {}",
        "The log mentions {} errors",
    ],
)
def test_a_numbered_series_never_retires_itself(template: str) -> None:
    series = [read(template.format(number)) for number in (1, 2, 3, 10, 250, 2024)]
    assert not {compare(a, b) for a, b in permutations(series, 2)} & {*SURE, Verdict.REPEATS}


def test_a_negation_can_be_taken_back() -> None:
    yes, no = read("I enjoy rowing"), read("I no longer enjoy rowing")
    assert compare(yes, no) is compare(no, yes) is Verdict.REPLACES


def test_i_is_whoever_speaks() -> None:
    mine = read("I live in Porto", "Ana")
    assert mine.subject == read("I live in Porto").subject == {SPEAKER}
    assert compare(mine, read("Ana lives in Porto", "Ana")) is Verdict.REPEATS
    assert compare(mine, read("Ana moved to Braga", "Bo")) is Verdict.REPLACES
    assert compare(mine, read("Ana Silva moved to Braga", "Ana")) is Verdict.UNRELATED
    assert compare(mine, read("I live in Porto", "Bo")) is Verdict.UNRELATED


def test_a_long_text_can_only_be_repeated_exactly() -> None:
    long = "I live in Porto. " * 50
    assert compare(read(long), read(long)) is Verdict.REPEATS
    assert compare(read(long), read("I moved to Braga")) is Verdict.UNRELATED


def test_cues_bring_together_only_what_may_be_related() -> None:
    cues = set(read("I live in Porto").cues)
    assert cues & set(read("I moved to Braga").cues)
    assert not cues & {*read("I like tea").cues, *read("Bo lives in Porto").cues}


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("SLA stands for service level agreement.", "SLA"),
        ('The term "cold start" refers to the first request.', "cold start"),
        ("An active user is defined as one who logged in this month.", "active user"),
        ("By churn we mean lost accounts.", "churn"),
        ("That means we are late.", None),
        ("Your help means a lot.", None),
        ("What does SLA mean?", None),
    ],
)
def test_defines(text: str, term: str | None) -> None:
    assert read(text).defines == term


@pytest.mark.parametrize(
    "text",
    [
        "Where do I live?",
        "can you book a table",
        "Set the timeout to 30",
        "If I moved I would cycle",
        "I wish I had a dog",
        "I plan to move to Braga",
        "I'm moving to Braga next year",
        "I need you to call Ana",
    ],
)
def test_asserts_nothing(text: str) -> None:
    assert not read(text).asserts


@pytest.mark.parametrize("text", ["Will lives in Porto", "Order 17 ships Monday", "Took my pills", "Ich mag Tee"])
def test_asserts(text: str) -> None:
    assert read(text).asserts


def test_deictic() -> None:
    assert all(read(text).deictic for text in ("I ran 5k today", "Took my pills", "The exam is on Friday", "It is red"))
    assert not any(read(text).deictic for text in ("I live in Porto", "I was born in 1990"))


# Words that steer the parser reach far more of it than random characters do.
WORDS = """I my we the user 's a is was has been not no longer now moved to from of in at on as with instead and , : ; .
    ? = " Ana Porto new rent manager sister 3 3.1 May pm Monday $ set quit sold stopped used took over place switched
    replaced promoted every that which if disabled running title junior ist 是 ²""".split()
texts = st.text(max_size=40) | st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join)
facts = st.sampled_from(["I live in Porto", "My rent is 900", "Ana is married to Bo", "I don't enjoy rowing"])
changes = st.sampled_from(["I moved to Braga", "My rent is 950", "Ana is married to Cy", "I enjoy rowing"])
numbers = st.lists(st.integers(0, 10**6), min_size=2, max_size=2, unique=True)


@quick
@given(texts, texts, st.none() | st.sampled_from(["Ana", "", "Ana Silva"]))
def test_any_texts_can_be_compared(first: str, second: str, speaker: str | None) -> None:
    a, b = read(first, speaker), read(second, speaker)
    assert compare(a, a) is Verdict.REPEATS
    assert (compare(a, b) is Verdict.REPEATS) == (compare(b, a) is Verdict.REPEATS) == (a.gist == b.gist)
    assert compare(a, b) is Verdict.UNRELATED or set(a.cues) & set(b.cues)


@quick
@given(numbers)
def test_a_number_changes_a_value_but_tells_subjects_and_events_apart(pair: list[int]) -> None:
    def verdict(template: str) -> Verdict:
        return compare(*(read(template.format(number)) for number in pair))

    assert verdict("My locker is {}") is Verdict.REPLACES
    assert verdict("Locker {} is empty") is Verdict.UNRELATED
    assert verdict("I paid {} euros") is Verdict.RIVALS


@quick
@given(facts, changes, st.sampled_from(["{} and I have asthma", "I have asthma. {}", "{}, nut allergy", "{} (celiac)"]))
def test_a_text_that_says_more_is_never_replaced_whole(fact: str, change: str, template: str) -> None:
    assert compare(read(template.format(fact)), read(change)) is not Verdict.REPLACES


@quick
@given(facts, changes, st.sampled_from(["{}?", "What if {}", "Bo says {}", "Maybe {}", "{} in my dreams", '"{}"']))
def test_what_is_not_plainly_asserted_ends_nothing(fact: str, change: str, template: str) -> None:
    assert compare(read(fact), read(template.format(change))) not in SURE
