"""Whether one place may lie within another, so that being in both is no contradiction."""

from graphmem.language.statements import lexicon
from graphmem.language.statements.grammar import phrase_set, word_set
from graphmem.language.statements.values import Kind, Value

# Places by size: whoever lives in Portugal may live in Porto too.
CONTINENTS = phrase_set(
    "africa, america, asia, europe, oceania, north america, south america, latin america, scandinavia, middle east, eu"
)
COUNTRIES = phrase_set(
    """afghanistan, albania, algeria, angola, argentina, armenia, australia, austria, bangladesh, belarus, belgium,
    bolivia, bosnia, brazil, bulgaria, cambodia, cameroon, canada, chile, china, colombia, costa rica, croatia, cuba,
    cyprus, czechia, denmark, ecuador, egypt, estonia, ethiopia, finland, france, germany, ghana, greece, guatemala,
    hungary, iceland, india, indonesia, iran, iraq, ireland, israel, italy, jamaica, japan, jordan, kazakhstan, kenya,
    latvia, lebanon, lithuania, luxembourg, malaysia, mali, malta, mexico, mongolia, morocco, nepal, netherlands,
    new zealand, nigeria, norway, pakistan, panama, paraguay, peru, philippines, poland, portugal, qatar, romania,
    russia, rwanda, saudi arabia, senegal, serbia, singapore, slovakia, slovenia, south africa, south korea, spain,
    sri lanka, sweden, switzerland, syria, taiwan, tanzania, thailand, tunisia, turkey, uae, uganda, uk, ukraine,
    uruguay, usa, uzbekistan, venezuela, vietnam, zambia, zimbabwe"""
)
REGIONS = phrase_set(
    """england, scotland, wales, northern ireland, alabama, alaska, arizona, arkansas, california, colorado,
    connecticut, delaware, florida, georgia, hawaii, idaho, illinois, indiana, iowa, kansas, kentucky, louisiana, maine,
    maryland, massachusetts, michigan, minnesota, mississippi, missouri, montana, nebraska, nevada, new hampshire,
    new jersey, new mexico, north carolina, north dakota, ohio, oklahoma, oregon, pennsylvania, rhode island,
    south carolina, south dakota, tennessee, texas, utah, vermont, virginia, washington, west virginia, wisconsin,
    wyoming, alberta, british columbia, ontario, quebec, queensland, new south wales, bavaria, catalonia, andalusia,
    tuscany, sicily, provence, yorkshire, cornwall, bay area"""
)
PLACE_ALIASES = {
    **dict.fromkeys(("us", "u.s", "u.s.a", "states", "united states", "united states of america"), "usa"),
    **dict.fromkeys(("britain", "great britain", "united kingdom"), "uk"),
    **dict.fromkeys(("nyc", "ny", "new york city"), "new york"),
    **{"españa": "spain", "deutschland": "germany", "österreich": "austria", "italia": "italy", "brasil": "brazil"},
    **{"méxico": "mexico", "schweiz": "switzerland", "suisse": "switzerland", "nederland": "netherlands"},
    "holland": "netherlands",
    "korea": "south korea",
    "czech republic": "czechia",
    "la": "los angeles",
    "sf": "san francisco",
}
_DISTRICTS = {
    "new york": "astoria, bronx, brooklyn, bushwick, harlem, manhattan, queens, soho, staten island, williamsburg",
    "london": "brixton, camden, chelsea, clapham, greenwich, hackney, islington, peckham, shoreditch, soho",
    "berlin": "charlottenburg, friedrichshain, kreuzberg, mitte, neukölln, prenzlauer berg, schöneberg",
    "paris": "belleville, le marais, marais, montmartre, montparnasse",
    "tokyo": "meguro, setagaya, shibuya, shinjuku",
    "los angeles": "echo park, hollywood, koreatown, silver lake",
}
_CITY_PARTS = {(city, part) for city, parts in _DISTRICTS.items() for part in phrase_set(parts)}
# "The drawer" may be in any of these.
_ROOMS = word_set(
    """attic balcony basement bathroom bedroom building car cellar flat garage garden hall hallway house kitchen loft
    office pantry room shed study warehouse"""
)
# With one of these, a name is a label and no town: "Plan B", "Team Falcon".
_LABELS = word_set("basic branch desk floor group level mode option phase plan premium pro room stage step team tier")
_HOSTS = word_set("aws azure bitbucket cloudflare gcp github gitlab heroku netlify vercel")


def is_a_tool(value: Value) -> bool:
    """Whether it is a product that one uses, rather than one where a thing can be."""
    return not lexicon.PRODUCTS.isdisjoint(value.words) and _HOSTS.isdisjoint(value.words)


def may_be_a_town(value: Value) -> bool:
    """Whether moving there may be moving house."""
    is_label = not _LABELS.isdisjoint(value.words) or len(value.words[-1]) == 1
    return value.kind is Kind.ADDRESS or (value.kind is Kind.NAME and not is_label)


def may_lie_within(old: Value, new: Value, *, moved: bool) -> bool:
    """Whether two places may be one, or one inside the other. A move to a country is a move from outside it."""
    first, second = (PLACE_ALIASES.get(name, name) for name in (" ".join(old.words), " ".join(new.words)))
    if first == second or (first, second) in _CITY_PARTS or (second, first) in _CITY_PARTS:
        return True
    if (old.words[-1] in _ROOMS) != (new.words[-1] in _ROOMS):
        return not moved
    return _extent(first) > _extent(second) or (_extent(first) < _extent(second) and not moved)


def _extent(place: str) -> int:
    return next((size for size, places in enumerate((REGIONS, COUNTRIES, CONTINENTS), 1) if place in places), 0)
