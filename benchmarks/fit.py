"""Fit one set of ranking weights over all the public sets, and check it on folds that the fit did not see."""

import json
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import loading, retrieval, truth
from benchmarks.datasets import Question
from benchmarks.loading import Loaded
from graphmem import GraphMem
from graphmem.model.filters import Search
from graphmem.recall import search
from graphmem.recall.context import ON_TOPIC
from graphmem.recall.ranking import BRIDGE_SIGNALS, Ranking
from graphmem.recall.weights import FITTED, FIXED, signals

FOLDS = 5
ROWS = 120
SHRINKAGE = 0.0002
# Every signal can only help, except these. The bounds keep the ranking sane on data unlike ours.
MAY_HURT = {"is_question"}
SET_SHARES = {"locomo": 0.4, "longmemeval": 0.25, "musique": 0.25, "factconsolidation": 0.1}
NAMES = [name for name in signals() if name not in FIXED]


class Example(NamedTuple):
    set: str
    fold: int
    features: np.ndarray
    right: np.ndarray
    any_will_do: bool


def ranked(mem: GraphMem, user: str, question: Question) -> search.Ranked | None:
    scope, (backend, _, snapshots) = mem.scope(user=user)._scope, mem._runtime.running
    asked = Search(query=question.text, limit=10, now=question.now, **retrieval.options_for(question))
    return search.with_candidates(
        backend, snapshots, scope, asked, lambda found: search.rank(backend, found, asked) if found.cards else None
    )


def features(ranking: Ranking, row: int) -> list[float]:
    """A row that stands in for an older one has that one's signals."""
    if (lift := ranking.lifts.get(row)) and lift.signal == "newer":
        return features(ranking, lift.source)
    bridged = dict(zip(BRIDGE_SIGNALS, ranking.bridges[row].signals, strict=True)) if row in ranking.bridges else {}
    return [ranking.signals[name][row] if name in ranking.signals else bridged.get(name, 0) for name in NAMES]


def folded(corpora: Sequence[Loaded]) -> Iterator[tuple[int, Loaded, Question]]:
    """A fold is whole conversations where there are enough of them, and otherwise every fifth question."""
    for number, loaded in enumerate(corpora):
        for place, question in enumerate(loaded.corpus.questions):
            yield (number if len(corpora) >= FOLDS else place) % FOLDS, loaded, question


def examples(mem: GraphMem, sets: dict[str, list[Loaded]]) -> Iterator[Example]:
    for name, corpora in sets.items():
        for fold, loaded, question in folded(corpora):
            if result := ranked(mem, loaded.user, question):
                ranking = result.ranking
                rows = [row for row in ranking.best() if row not in ranking.outdated or question.evidence]
                rows = list({ranking.pool.cards[row].id: row for row in reversed(rows)}.values())
                rows = sorted(rows, key=lambda row: -ranking.points[row])[:ROWS]
                right = np.array([is_right(ranking, row, question, loaded) for row in rows])
                if right.any() and not right.all():
                    yield Example(
                        name, fold, np.array([features(ranking, row) for row in rows]), right, not question.evidence
                    )


def is_right(ranking: Ranking, row: int, question: Question, loaded: Loaded) -> bool:
    card = ranking.pool.cards[row]
    if question.evidence:
        return not loaded.places[card.id].isdisjoint(question.evidence)
    return any(answer.lower() in card.text.lower() for answer in question.answers)


def loss(weights: np.ndarray, batch: Sequence[Example]) -> tuple[float, np.ndarray]:
    """Each right row competes with the wrong ones, and not with the other right ones."""
    sizes = Counter(example.set for example in batch)
    total, gradient = SHRINKAGE * weights @ weights / 2, SHRINKAGE * weights
    for example in batch:
        points = example.features @ weights
        right, right_features = points[example.right], example.features[example.right]
        if example.any_will_do:
            right, right_features = pooled(right, right_features)
        wrong, wrong_features = pooled(points[~example.right], example.features[~example.right])
        share = SET_SHARES[example.set] / sizes[example.set] / len(right)
        total += share * np.logaddexp(0, wrong - right).sum()
        gradient = gradient + share * expit(wrong - right) @ (wrong_features - right_features)
    return total, gradient


def pooled(points: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = np.exp(points - points.max())
    return np.array([points.max() + np.log(shares.sum())]), (shares @ rows / shares.sum())[None]


def fit(batch: Sequence[Example], start: dict[str, float]) -> dict[str, float]:
    bounds = [(None, 0) if name in MAY_HURT else (0, None) for name in NAMES]
    first = [start.get(name, 0) for name in NAMES]
    found = minimize(loss, first, args=(batch,), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-5)
    return {name: round(weight, 2) for name, weight in zip(NAMES, found.x.tolist(), strict=True)}


def fit_topicality(mem: GraphMem, sets: dict[str, list[Loaded]], data: Path) -> dict[str, float]:
    """Tell a scope's own questions from those of other scopes. Half the cases are scopes of only two memories."""
    large = {name: [(loaded.user, q) for _, loaded, q in folded(corpora)] for name, corpora in sets.items()}
    small = []
    for case in truth.cases(data):
        truth.store_pair(mem.scope(user=f"pair {case['id']}"), case)
        small.append((f"pair {case['id']}", Question(case["question"], frozenset())))
    chance = random.Random(0)
    own = [*small, *(pair for pairs in large.values() for pair in chance.sample(pairs, len(small) // len(large)))]
    strangers = json.loads(next(data.glob("clinc150*.json")).read_text("utf-8"))["oos_val"]
    other = [(user, Question(chance.choice(strangers)[0], frozenset())) for user, _ in own]
    results = [ranked(mem, user, question) for user, question in (*own, *other)]
    matches = np.array([result.ranking.pool.evidence if result else 0 for result in results])
    sizes = {user: math.log10(mem.scope(user=user).count(status="any")) for user in {user for user, _ in own}}
    scales, signs = np.array([sizes[user] for user, _ in (*own, *other)]), np.repeat([1, -1], len(own))

    def odds(slope_midpoint_growth: np.ndarray) -> np.ndarray:
        slope, midpoint, growth = slope_midpoint_growth
        return slope * (matches - midpoint - growth * scales)

    found = minimize(lambda p: np.logaddexp(0, -signs * odds(p)).mean(), [15, 0.3, 0.03], method="Nelder-Mead").x
    on_topic = expit(odds(found)) >= ON_TOPIC
    print(f"On topic: {on_topic[: len(own)].mean():.0%} of own questions, {on_topic[len(own) :].mean():.0%} of others")
    return {
        f"topic_{name}": round(p, 3) for name, p in zip(("slope", "midpoint", "growth"), found.tolist(), strict=True)
    }


def check_on_folds(
    home: Path, sets: dict[str, list[Loaded]], batch: Sequence[Example], start: dict[str, float]
) -> None:
    figures: dict[str, list[float]] = {}
    for held_out in range(FOLDS):
        with GraphMem(home=home, ranking=fit([e for e in batch if e.fold != held_out], start)) as mem:
            for name, corpora in sets.items():
                for fold, loaded, question in folded(corpora):
                    if fold == held_out:
                        hits = mem.scope(user=loaded.user).search(
                            question.text, now=question.now, **retrieval.options_for(question)
                        )
                        label, figure = retrieval.measure(name, hits, question, loaded)
                        figures.setdefault(label, []).append(figure)
    for label, values in figures.items():
        print(f"{label}, on folds that the fit did not see: {np.mean(values):.3f}")


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="the walk depends on the weights, so it fits repeatedly")
    parser.add_argument("--write", action="store_true", help="make these the product's weights")
    arguments = parser.parse_args()
    weights = json.loads(FITTED.read_text("utf-8"))
    with GraphMem(home=arguments.home) as mem:
        sets = {name: loading.load(mem, arguments.data, name) for name in loading.SETS}
        weights |= fit_topicality(mem, sets, arguments.data)
    for _ in range(arguments.rounds):
        with GraphMem(home=arguments.home, ranking=weights) as mem:
            batch = list(examples(mem, sets))
        weights |= fit(batch, weights)
    print(json.dumps(weights))
    if arguments.write:
        FITTED.write_text(json.dumps(weights, indent=2) + "\n", "utf-8")
    check_on_folds(arguments.home, sets, batch, weights)


if __name__ == "__main__":
    main()
