"""Closed classes of English words, and the phrases that colour a clause without being part of its claim."""


def word_set(text: str) -> frozenset[str]:
    """The words of a list written with spaces."""
    return frozenset(text.split())


def phrase_set(text: str) -> frozenset[str]:
    """The phrases of a list written with commas."""
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))


SPEAKER = "@speaker"
SPEAKERS = "@speakers"  # "we": the speaker as a subject, but not a restatement of "I"
POSSESSIVE = "'s"

ARTICLES = word_set("a an the")
PREPOSITIONS = word_set(
    """about across after against among around as at before behind between by during except for from in inside into
    near of off on onto outside over per since through to towards under until till via with within without"""
)
COPULAS = word_set("am is are was were =")
MODALS = word_set("will would shall should may might must could")
AUXILIARIES = COPULAS | MODALS | word_set("have has had do does did can")
CONJUNCTIONS = word_set("and but so because though although while whereas")
RELATIVES = word_set("that which who whom whose where")
QUESTION_WORDS = word_set("what whats how why when where who whom whose which")
# Whom or what these mean depends on a context that we don't have.
POINTERS = word_set("it he she they you him her them his your their this that these those there here someone something")
QUANTIFIERS = word_set("a an some many several most few any one another other either no every each")
DETERMINERS = ARTICLES | word_set("'s his her its their your this these those some any every each no")
FUNCTION_WORDS = (
    DETERMINERS | PREPOSITIONS | AUXILIARIES | CONJUNCTIONS | RELATIVES | QUESTION_WORDS | POINTERS | QUANTIFIERS
) | word_set("i me my we us our or not if be been being all please let")

MONTHS = word_set("january february march april may june july august september october november december")
MONTH_ABBREVIATIONS = {month[:3]: month for month in MONTHS} | {"sept": "september"}
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
PERIODS = word_set("second minute hour day night week fortnight month quarter year")
FREQUENCIES = word_set("hourly daily nightly weekly monthly quarterly yearly annually")
RELATIVE_TIMES = word_set("today tonight tomorrow yesterday ago last next this soon lately recently earlier later")
NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty""".split()
    )
} | {word: str(10 * tens) for tens, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)}
ABBREVIATIONS = word_set("mr mrs ms dr prof st jr sr inc ltd co corp vs mt approx")

CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "cant": "can not",
    "won't": "will not",
    "shan't": "shall not",
    "let's": "let us",
    "im": "i am",
    "ive": "i have",
    "dont": "do not",
    "doesnt": "does not",
    "didnt": "did not",
    "isnt": "is not",
    "arent": "are not",
    "gonna": "going to",
    "wanna": "want to",
}
CLITICS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'s": POSSESSIVE}

# Means nothing wherever it stands.
FILLERS = phrase_set(
    """btw, fyi, lol, haha, um, uh, tbh, actually, honestly, basically, by the way, just so you know,
    for the record, for your information, for what it is worth, ugh, yay, woohoo, phew, omg, hehe, lmao"""
)
# Means nothing at the start of a sentence, or alone between commas.
OPENERS = phrase_set(
    """so, well, oh, ok, okay, hey, hi, hello, yeah, yes, yep, anyway, oops, sorry, wait, thanks, heads up, good news,
    big news, guess what, note that, remember that, please note that, please remember that, please note, reminder,
    just a reminder, keep in mind that, as you know, you know, nope, nah, wow, alright, great news, bad news,
    sad news, exciting news, turns out, it turns out, psa, fun fact, for reference"""
)

# Says that things were otherwise before.
CHANGE_MARKERS = phrase_set(
    """now, nowadays, these days, from now on, going forward, as of now, as of today, instead, anymore, any more,
    any longer, no longer, again, after all, correction, update, quick update, small correction, change of plan,
    change of plans, scratch that, @speaker 's mistake, @speaker 's bad, @speaker misspoke, @speaker mistyped,
    @speaker misremembered, @speaker was wrong, from here on, henceforth"""
)
NEGATIONS = phrase_set("not, never, no longer")
# Says that the claim stands beside others, or holds only at times.
HEDGES = phrase_set(
    """also, too, as well, additionally, in addition, another, both, either, or, sometimes, often, occasionally,
    usually, mostly, partly, temporarily, briefly, for now, maybe, perhaps, probably, possibly, apparently, supposedly,
    allegedly, almost, nearly, once, originally, previously, formerly, initially, not only, not just, not always,
    not yet, rarely, hardly, barely, seldom"""
)
# Adds no more than emphasis.
ADVERBS = phrase_set(
    """really, just, still, currently, presently, finally, officially, recently, already, definitely, totally, always,
    absolutely, completely, permanently, right now, at the moment, at present, at all, for good, very much,
    sadly, unfortunately, thankfully, luckily, happily"""
)

# A sentence with one of these does not say what is so.
SUPPOSITIONS = word_set(
    "if unless whether suppose supposing imagine pretend assume assuming hypothetically wish dreamt dreamed"
)
# A text with one of these may be a joke, an example or a tale with further turns.
DOUBTS = word_set(
    """kidding joking jk joke sarcasm roleplay untrue lie lied dream story fiction character translate rewrite proofread
    sentence example e.g then came returned"""
)
REPORTING_VERBS = word_set("say tell claim mention think believe hear guess suspect doubt deny insist reckon wonder")
INTENDING_VERBS = word_set("want hope plan intend need consider aim")

# Present-tense verbs of other languages that give a thing its value.
FOREIGN_COPULAS = word_set(
    """ist sind beträgt kostet lautet es son cuesta est sont coûte é são custa è sono costa bedraagt kost är kostar er
    beginnt wiegt empieza pesa commence pèse começa inizia jest wynosi kosztuje составляет стоит 是 为 為"""
)
