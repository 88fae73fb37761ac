"""Vague queries with a hint. The notes and queries here were written for this project by a model."""

from statistics import mean

from graphmem import GraphMem

WAYS = {
    "without collections": {"by_collection": False},
    "with collections": {"by_collection": True},
    "collections only": {"collections_only": True},
}
_OPENINGS = ["what did I ask about that?", "remind me what I wanted", "what came up before?"]

# Each project: its hint, some things that it is about, and what was decided.
_PROJECTS = [
    ("billing service", "invoices, refunds, card payments, VAT rates, dunning emails", "charge through Stripe"),
    ("kitchen renovation", "cabinets, worktops, floor tiles, the sink, the cooker hood", "keep the old oven"),
    ("trip to Japan", "Tokyo hotels, rail passes, Kyoto temples, flights to Osaka, yen", "skip Hokkaido"),
    ("mobile app", "push notifications, Android builds, iOS reviews, screens, crashes", "write it in Flutter"),
    ("wedding", "the guest list, bridesmaids, the ceremony, the cake, invitations", "marry in the barn"),
    ("hiring", "candidates, interviews, job adverts, recruiters, offer letters", "drop the take-home test"),
    ("vegetable garden", "tomatoes, compost, raised beds, seedlings, slugs", "plant beans by the fence"),
    ("marathon training", "long runs, running shoes, pace, intervals, race gels", "run four days a week"),
]
_CHATTER = ["Read up on {}.", "Talked to Sam about {} for the {}.", "The {1} still needs work on {0}."]
_ASPECTS = {
    "what did we decide?": "We decided to {decision}, after comparing {0}.",
    "when is the deadline?": "Everything to do with {1} has to be finished by the 14th.",
    "who is responsible?": "Priya is in charge of {2} from now on.",
    "how much can we spend?": "The budget is 4,000 euros, mostly for {3}.",
    "what are we worried about?": "The biggest risk is trouble with {4}.",
}


def topics(mem: GraphMem, labels: dict[str, tuple[str, str]]) -> None:
    """The hint names a topic, and the query says nothing."""
    names = sorted({topic for topic, _ in labels.values()})
    for way, options in WAYS.items():
        shares = []
        for place, topic in enumerate(names):
            hits = mem.search(_OPENINGS[place % len(_OPENINGS)], hint=topic.replace("_", " "), **options)
            shares.append(sum(labels.get(hit.memory.text, ("",))[0] == topic for hit in hits) / 10)
        print(f"A topic as the hint, {way}: precision@10 {mean(shares):.3f}")


def projects(mem: GraphMem) -> None:
    """Every project has an answer to every query, and the answer does not name its project."""
    for filed in ("by jobs", "by hand"):
        scope, asked = mem.scope(user=f"projects filed {filed}"), []
        for hint, subjects, decision in _PROJECTS:
            things = subjects.split(", ")
            answers = {query: text.format(*things, decision=decision) for query, text in _ASPECTS.items()}
            notes = [*(text.format(thing, hint) for thing in things for text in _CHATTER), *answers.values()]
            place = {"collection": hint} if filed == "by hand" else {}
            scope.add_many({"text": note, "external_id": note, **place} for note in notes)
            asked += [(query, hint, answer) for query, answer in answers.items()]
        scope.flush(timeout=600)
        for way, options in WAYS.items():
            found = [
                [hit.memory.text == answer for hit in scope.search(query, hint=hint, **options)]
                for query, hint, answer in asked
            ]
            shares = ", ".join(f"in the top {k} {mean(any(hits[:k]) for hits in found):.3f}" for k in (1, 3, 10))
            print(f"Projects filed {filed}, {way}: {shares}")
