"""What words say about how many values a thing can have. Whatever is not listed here may have many."""

from graphmem.language.statements.grammar import phrase_set, word_set

# Nouns of which their owner has one at a time, and whose value is a name or a code.
SINGLE_NOUNS = word_set(
    """address assignee boss boyfriend budget capital captain ceo cfo chair chairman chairperson chairwoman city coach
    coo cto deadline dean dentist domain email employer endpoint fiance fiancee girlfriend governor handle headquarters
    host hostname husband id landlady landlord lead leader licence license limit location manager mayor name number
    owner path postcode president price provider rate region rent salary spouse supervisor surname timezone url username
    venue version wife zone"""
)
# The same, but the value may be any word.
SINGLE_WORD_NOUNS = word_set("branch codename level mode passcode passphrase password priority status theme title")
# Any noun after one of these has a single value.
SINGLE_MODIFIERS = word_set("chief current default favorite favourite main only preferred primary prime sole")
# After such a modifier, these are given by a plain word: "my favourite colour is blue", unlike "my favourite mug".
CATEGORY_NOUNS = word_set(
    """animal browser colour cuisine currency database dessert dish drink editor flavour flower food format fruit game
    genre language meal season shell snack sport subject"""
)
# These may be left out when the thing is mentioned again.
WEIGHTLESS_MODIFIERS = word_set("current only sole team")
# One has many of these, so "my friend" need not be the friend of last time.
MANY_NOUNS = word_set(
    """allergy answer aunt child classmate client colleague condition cousin coworker customer entry error example
    friend goal guest hobby idea interest item kid measurement medication member neighbor neighbour nephew niece note
    option patient payment reading reminder result sample score skill student symptom task teammate todo total uncle"""
)
# One may have a few, so a new value replaces the old only when the text speaks of a change.
FEW_NOUNS = word_set(
    """appointment bill booking brother bus call cat class daughter dinner dog exam flight game granddaughter
    grandfather grandma grandmother grandpa grandson interview invoice lesson lunch match meeting party pet practice
    rehearsal reservation session shift show sister son test train trip visit"""
)
ONE_OFF_NOUNS = word_set("birthday deadline launch release wedding")
PEOPLE = word_set(
    """boss boyfriend brother dad daughter family father girlfriend grandfather grandma grandmother grandpa husband
    manager mom mother mum parents partner sister son spouse wife"""
)
RANKS = word_set("apprentice assistant associate deputy intern junior lead principal senior staff trainee")

# Within a group, each state rules out the others. Words joined by "/" are one state.
_STATES = """
    enabled/on disabled/off, open closed/shut, true false, up/online down/offline, public private, active inactive,
    locked unlocked, valid invalid/expired, available unavailable, employed unemployed/jobless, single married,
    single engaged, married divorced, married widowed, alive dead, paid unpaid, vacant filled/occupied, full empty,
    passing failing, required/mandatory optional, allowed/permitted forbidden/prohibited/banned,
    pending approved rejected, blocked unblocked, broken fixed/repaired, unresolved/open resolved, running stopped,
    supported unsupported, connected disconnected, encrypted unencrypted, muted unmuted, complete incomplete
"""
OPPOSITE_STATES = frozenset(
    (one, other)
    for group in map(str.split, _STATES.split(","))
    for first in group
    for second in group
    if first != second
    for one in first.split("/")
    for other in second.split("/")
)
STATES = frozenset(state for state, _ in OPPOSITE_STATES)

# "My password is weak" describes the password; it does not give it.
DESCRIPTIONS = word_set(
    """awesome bad best better big blank busy cheap clear close common complex cool correct cute dear different
    difficult easy fast fine free fun funny good great hard healthy here important kind large late long lost new nice
    odd old perfect popular pretty quite rare ready right sad safe same secret secure short sick silly simple slow small
    spicy strong sweet tasty terrible ugly unique unknown very weak weird wrong"""
)
DESCRIPTION_ENDINGS = ("ing", "ed", "ful", "ous", "ive", "able", "ible", "less", "ly")
# Written with a capital, but "My manager is Irish" does not name the manager.
CAPITALISED_DESCRIPTIONS = word_set(
    """afk african american arab asian australian austrian awol belgian brazilian british buddhist canadian catholic
    chinese christian czech danish dutch egyptian english european finnish french german greek hindu hungarian indian
    iranian irish israeli italian japanese jewish kenyan korean mexican muslim nigerian norwegian ooo pakistani polish
    portuguese romanian russian scottish spanish swedish swiss thai turkish ukrainian vietnamese welsh wfh"""
)
# One can move to these without moving house.
PRODUCTS = word_set(
    """airflow android angular asana aws azure bitbucket chrome cloud cloudflare confluence datadog debian discord
    django docker dropbox emacs excel fastapi fedora figma firefox flask gcp git github gitlab gmail go google grafana
    graphql heroku ios iphone java javascript jenkins jest jira kafka kotlin kubernetes linear linux mac macos mastodon
    mongodb mysql neovim netlify node notion npm obsidian oracle outlook pnpm poetry postgres postgresql pytest python
    rails react redis rust safari salesforce sentry shopify signal slack snowflake spotify sqlite stripe svelte teams
    telegram terraform trello typescript ubuntu vercel vim vite vitest vscode vue webpack whatsapp windows wordpress
    yarn zoom"""
)
# Nor are these places, though without capitals they look like one.
NOT_PLACES = word_set(
    """bed chaos college days debt denial design downtown engineering fear finance home hope hr luxury management
    marketing night nights pain peace poverty product production sales school shifts silence support tears town"""
)
STREETS = word_set("ave avenue boulevard close court crescent drive lane place rd road square st street terrace way")
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}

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
    "holland": "netherlands",
    "korea": "south korea",
    "czech republic": "czechia",
    "la": "los angeles",
    "sf": "san francisco",
}
