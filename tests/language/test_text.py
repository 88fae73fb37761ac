import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem.language.names import names, plain_aliases
from graphmem.language.passages import WHOLE_TOKENS, count_tokens, passages
from graphmem.language.terms import terms
from graphmem.model.vectors import Encoded, unit_vectors, word_agreement, word_signs

prose = st.lists(st.sampled_from(["word", "Sentence.", "\n", "\n\n", "北京大学", "x" * 90, "12345", "?"]), max_size=900)


@given(
    prose.map(lambda parts: " ".join(f"{part}{place}" if part == "word" else part for place, part in enumerate(parts)))
)
def test_passages_fit_the_window_and_leave_nothing_out(text):
    parts = passages(text)
    assert all(count_tokens(part) <= WHOLE_TOKENS and part in text for part in parts)
    assert all(any(word in part for part in parts) for word in set(text.split()))


@given(st.text())
def test_terms_are_single_tokens_whatever_the_text(text):
    assert all(term.split() == [term] for term in terms(text))


@pytest.mark.parametrize(
    ("one", "other"), [("Café", "cafe"), ("ＡＢＣ", "abc"), ("running", "ran"), ("Straße", "STRASSE")]
)
def test_spellings_that_meet(one, other):
    assert terms(one) == terms(other)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yesterday Dr. Okafor's team flew to New York.", ["Dr. Okafor", "New York"]),
        ("Thanks! I'm free on Monday, May 5.", []),
        ("He studied at the University of Pisa!", ["University of Pisa", "Pisa"]),
        ("Why does getUser raise ERR_4012?", ["ERR_4012", "getUser"]),
    ],
)
def test_names(text, expected):
    assert list(names(text).values()) == expected


def test_two_titles_are_two_people():
    assert plain_aliases(["mr okafor", "mrs okafor", "ngozi okafor"]) == {}


@given(st.integers(0, 1000))
def test_compact_vectors_keep_their_meaning(seed):
    states = np.random.default_rng(seed).normal(size=(4, 128)).astype(np.float32)
    encoded = Encoded.of(states[0])
    sketched, missing = unit_vectors([encoded.sketch, None], 128) @ encoded.vector
    assert sketched > 0.999 and missing == 0
    agreement = word_agreement(word_signs(states[:2]), [word_signs(states[1:]), word_signs(-states[:1])], 128)
    assert (agreement[0, 1], agreement[1, 0]) == (1, -1)
