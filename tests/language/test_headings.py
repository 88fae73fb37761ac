import pytest

from graphmem.language.headings import Vocabulary
from graphmem.language.terms import terms

GREETINGS = ["Hello there, AI", "Hi AI", "How are you?", "Hey, how have you been?", "Good morning", "What's up"]
THANKS = ["Thanks a lot", "Thank you for that", "I appreciate it", "Thanks, that helps"]
PERSONAL = ["What is your name?", "Do you have a name?", "Are you a robot?", "Where were you born?"]
GLAZES = ["Thanks, Kat! A gorgeous glaze.", "Hey Kat, the glaze ran", "Gorgeous, Kat! Thanks. Which glaze is it?"]
GLAZES += ["The kiln cracked the glaze", "This glaze needs a hot kiln", "Kat, a matt glaze hides marks"]


@pytest.mark.parametrize(
    ("texts", "broad", "name"),
    [
        (GREETINGS, False, "greetings"),
        (THANKS, False, "thanks"),
        (PERSONAL, False, "name"),
        (GREETINGS + THANKS + PERSONAL, True, "small_talk"),
        (GLAZES, False, "glaze"),
    ],
)
def test_pleasantries_and_nicknames_name_nothing_that_has_a_topic(texts, broad, name):
    everything = GREETINGS + THANKS + PERSONAL + GLAZES
    vocabulary = Vocabulary([" ".join(terms(text)) for text in everything], ["Katherine"])
    heading = vocabulary.heading(list(map(vocabulary.wording, texts)), len(texts) / len(everything), broad=broad)
    assert heading.names[0] == name and heading.fits(name) and "kat" not in heading.key_words
