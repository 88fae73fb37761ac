"""What words say about how many values a thing can have. Whatever is not listed here may have many."""

from graphmem.language.statements.grammar import word_set

# Nouns of which their owner has one at a time, and whose value is a name or a code.
SINGLE_NOUNS = word_set(
    """accountant address adviser advisor approver assignee bank boss boyfriend budget capital captain carrier ceo cfo
    chair chairman chairperson chairwoman city coach coo coordinator cto deadline dean dentist director domain email
    employer endpoint fiance fiancee girlfriend governor gp handle headquarters headteacher hometown host hostname hq
    husband iban id insurer landlady landlord lead leader licence license limit location manager mayor mentor name nanny
    number owner path physiotherapist plate port postcode president price principal provider rate region registrar rent
    salary seat secretary slug spouse ssid supervisor surname therapist timezone treasurer tutor url username venue
    version vet wife zone"""
)
# The same, but the value may be any word.
SINGLE_WORD_NOUNS = word_set(
    "branch codename level mode passcode passphrase password priority severity status theme title"
)
# Any noun after one of these has a single value.
SINGLE_MODIFIERS = word_set(
    """assigned chief current default designated emergency favorite favourite main on-call only preferred primary prime
    sole"""
)
# After such a modifier, these are given by a plain word: "my favourite colour is blue", unlike "my favourite mug".
CATEGORY_NOUNS = word_set(
    """animal browser colour cuisine currency database dessert dish drink editor flavour flower food format fruit game
    genre language meal season shell snack sport subject"""
)
# These may be left out when the thing is mentioned again.
WEIGHTLESS_MODIFIERS = word_set("current only sole team")
# One has many of these, so "my friend" need not be the friend of last time.
MANY_NOUNS = word_set(
    """allergen allergy answer aunt child classmate client colleague condition cousin coworker customer diagnosis drug
    entry error example friend guest hobby idea interest intolerance item kid measurement medication medicine member
    mutation neighbor neighbour nephew niece note option patient payment prescription reading reminder result sample
    score skill student supplement symptom task teammate todo total uncle vitamin"""
)
# One may have a few, so a new value replaces the old only when the text speaks of a change.
FEW_NOUNS = word_set(
    """appointment bill booking brother bus call cat class daughter dinner dog exam flight game goal granddaughter
    grandfather grandma grandmother grandpa grandson interview invoice lesson lunch match meeting party pet practice
    rehearsal reservation session shift show sister son test train trip visit"""
)
# These may be in several places at once.
MASS_NOUNS = word_set("cash data equipment food gear information luggage medicine money stock stuff wine")
# These say what a name stands for, and are soon dropped: "the Atlas repo".
CLASSIFIERS = word_set("app application codebase library package project repo repository service")
ONE_OFF_NOUNS = word_set("birthday deadline launch release wedding")
PEOPLE = word_set(
    """boss boyfriend brother dad daughter family father girlfriend grandfather grandma grandmother grandpa husband
    manager mom mother mum parents partner sister son spouse wife"""
)
RANKS = word_set("apprentice assistant associate deputy head intern junior lead principal senior sous staff trainee")

# Within a group, each state rules out the others. Words joined by "/" are one state.
_STATES = """
    enabled/on disabled/off, open closed/shut, true false, up/online down/offline, public private, active inactive,
    locked unlocked, valid invalid/expired, available unavailable, employed unemployed/jobless, single married,
    single engaged, married divorced, married widowed, alive dead, paid unpaid, vacant filled/occupied, full empty,
    passing failing, required/mandatory optional, allowed/permitted forbidden/prohibited/banned,
    pending approved rejected, blocked unblocked, broken fixed/repaired, unresolved/open resolved, running stopped,
    supported unsupported, connected disconnected, encrypted unencrypted, muted unmuted,
    complete/completed/done/finished incomplete/unfinished/underway/ongoing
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
    yarn zoom
    accounting accounts admin analytics compliance design engineering finance hr it legal logistics management marketing
    operations ops payroll platform procurement product qa recruiting research sales security support
    ee o2 sprint t-mobile telstra three verizon vodafone"""
)
# Nor are these places, though without capitals they look like one.
NOT_PLACES = word_set(
    """bed chaos college days debt denial design downtown engineering fear finance home hope hr luxury management
    marketing night nights pain peace poverty product production sales school shifts silence support tears town"""
)
STREETS = word_set("ave avenue boulevard close court crescent drive lane place rd road square st street terrace way")
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}

# A number before one of these is a quantity, not a label. They are written without a final "s".
UNITS = word_set(
    """% £ $ € byte calorie cent character chf cm credit cup day degree dollar eur euro feet foot franc g gb gbp gram h
    hour inch inche kb kcal kg kilo kilometer kilometre km kwh lb liter litre m mb mbp mcg meter metre mg mile min
    millisecond minute ml mm month mph night page percent point pound rupee sec second step tb time token unit usd week
    year yen"""
)
CURRENCY_SIGNS = word_set("$ £ € ¥ ₹")
DIMENSIONS = word_set("away deep high long old tall wide")
# A thing has one of each of these: "a limit of 5 MB".
MEASURES = word_set(
    """allowance balance budget cap capacity limit maximum minimum population price quota range rate rent salary target
    threshold timeout ttl"""
)
