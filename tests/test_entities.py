import pytest

from graphmem import NotFound
from tests.support import texts


def names(mem):
    mem.flush()
    return {entity.name: entity.aliases for entity in mem.entities.list()}


def test_names_that_are_nearly_alike_stay_apart(mem):
    mem.add_many(["Pier 31 is closed", "Pier 32 is open", "Malia is in Crete", "Mali is in Africa"])
    assert {"Pier 31", "Pier 32", "Malia", "Mali"} <= {name for name, aliases in names(mem).items() if not aliases}
    assert mem.count() == 4
    assert not any(hit.conflicts or hit.replaces for hit in mem.search("Pier Malia Mali"))


def test_a_short_form_joins_only_while_it_is_unambiguous(mem):
    mem.add_many(["Dr. Okafor prescribed the inhaler", "Ngozi Okafor cycles daily"])
    assert names(mem)["Ngozi Okafor"] == ["Dr. Okafor"]
    assert "Ngozi Okafor cycles daily" in texts(mem.search("inhaler", mode="keyword"))
    namesake = mem.add("Chidi Okafor sells pianos")
    assert names(mem)["Ngozi Okafor"] == []
    assert len(mem.search("inhaler", mode="keyword")) == 1
    mem.delete(namesake)
    assert names(mem)["Ngozi Okafor"] == ["Dr. Okafor"]


def test_a_person_joins_and_splits_for_good(mem):
    mem.add_many(["Dr. Okafor prescribed the inhaler", "Ngozi Okafor cycles daily", "Lunch with Zizi went well"])
    mem.flush()
    assert mem.entities.split("Dr. Okafor").aliases == []
    joined = mem.entities.join("Ngozi Okafor", "zizi")
    assert (joined.name, joined.aliases, joined.mentions) == ("Ngozi Okafor", ["Zizi"], 2)
    mem.add("N. Okafor signed the form")
    assert sorted(names(mem)["Ngozi Okafor"]) == ["N. Okafor", "Zizi"]
    with pytest.raises(NotFound):
        mem.scope(user="bo").entities.get("Zizi")


def test_lower_case_chat_and_identifiers(mem):
    mem.add_many(["my sister priya is visiting", "priya hates olives lol", "retry_policy lives in utils/net.py"])
    assert {"priya", "retry_policy", "utils/net.py"} <= set(names(mem))
    assert mem.entities.get("Priya").mentions == 2


def test_a_weekday_is_no_part_of_the_name_after_it(mem):
    mem.add("On Sundays Lena Roux closes the shop")
    mem.flush()
    assert [entity.name for entity in mem.entities.list()] == ["Lena Roux"]
