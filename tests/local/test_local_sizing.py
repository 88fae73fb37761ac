import pytest

from graphmem.local.sizing import sizes_for


@pytest.mark.parametrize("machine", [1024, 2048, 8192, 65536, 1 << 20])
@pytest.mark.parametrize("store", [0, 60, 6000, 500_000])
def test_leaves_room_for_the_rest_of_the_machine(machine: int, store: int) -> None:
    sizes = sizes_for(machine, store)
    assert sizes.heap + sizes.page_cache <= machine * 2 // 3
    assert sizes.young_generation <= sizes.heap // 4


def test_grows_with_the_store() -> None:
    small, large = sizes_for(32768, 60), sizes_for(32768, 6000)
    assert large.heap > small.heap
    assert large.page_cache >= 6000 > small.page_cache
    assert large.optimises_all and not small.optimises_all
