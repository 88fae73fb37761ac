"""A drawn fact is a further way to its source, so the two take one place in the results."""

from collections import defaultdict

from graphmem.model.records import EXTRACTORS, Step
from graphmem.recall.ranking import Lift, Ranking
from graphmem.recall.reading import Reading


def fold_into_sources(ranking: Ranking, reading: Reading) -> dict[str, list[str]]:
    """The facts that each source now stands for, the best first. One whose source is filtered out stays a hit."""
    pool = ranking.pool
    drawn = [row for row, card in enumerate(pool.cards) if card.row.get("made_by") in EXTRACTORS]
    if not drawn:
        return {}
    drawn.sort(key=lambda row: -ranking.points[row])
    shown = reading.selected([pool.cards[row] for row in drawn])
    sources = {row: pool.cards[row].row["sources"][0] for row, stands in zip(drawn, shown, strict=True) if stands}
    ranking.add(reading.cards(id for id in sources.values() if id not in pool.rows))
    present = [id for id in set(sources.values()) if id in pool.rows]
    standing = dict(zip(present, reading.selected([pool.cards[pool.rows[id]] for id in present]), strict=True))
    folded: dict[str, list[str]] = defaultdict(list)
    for row, source in sources.items():
        if standing.get(source):
            step = Step(source=pool.cards[row].id, relation="derived_from")
            ranking.lift(pool.rows[source], Lift(row, step, "fact", ranking.points[row]))
            folded[source].append(pool.cards[row].id)
    return folded
