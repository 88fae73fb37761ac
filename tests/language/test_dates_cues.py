"""What wording says about time, short of a date."""

import pytest

from graphmem.language.dates import asks_when, recency_of, speaks_of_time


@pytest.mark.parametrize(
    ("grade", "queries"),
    [
        (0.6, "my latest order|The most recent invoice|newest laptop|what did I read most recently?"),
        (0.5, "the last time I swam|what did we just discuss?"),
        (0.3, "Where do I live now?|my current job|currently reading|hobbies these days|lately|Do I still row?"),
        (0.0, "last name|Chicago|pasta|current account|electric current|May said|I know snow|by Friday at the latest"),
        (0.0, "two weeks from now|Now, what is my name?|the current in the wire|still water|I just want pasta"),
    ],
)
def test_recency_is_graded(grade: float, queries: str) -> None:
    assert {query: recency_of(query) for query in queries.split("|")} == dict.fromkeys(queries.split("|"), grade)


@pytest.mark.parametrize(
    "query",
    [
        "When did I move?",
        "And when's the wedding",
        "In what year was Bo born?",
        "What date is the exam?",
        "How long ago was that?",
        "How many days passed between the trips?",
        "Do you remember when we met?",
    ],
)
def test_asks_when(query: str) -> None:
    assert asks_when(query)


@pytest.mark.parametrize(
    "query",
    [
        "What do I eat when I travel?",
        "When I travel, what do I eat?",
        "when I travel what do I eat",
        "How long is the bridge?",
        "How many times did I go?",
        "What time zone is Bo in?",
        "",
    ],
)
def test_does_not_ask_when(query: str) -> None:
    assert not asks_when(query)


@pytest.mark.parametrize("text", ["I rowed for three years", "a 10-day trip", "We met yesterday", "years ago"])
def test_speaks_of_time(text: str) -> None:
    assert speaks_of_time(text)


@pytest.mark.parametrize("text", ["I like pasta", "a second helping", "May said so", "Have a good day", ""])
def test_does_not_speak_of_time(text: str) -> None:
    assert not speaks_of_time(text)
