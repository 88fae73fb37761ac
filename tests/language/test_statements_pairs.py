"""Model-labelled pairs, one a line: an earlier text, a bar, a later text."""

import pytest

from graphmem.language.statements import Verdict, compare, read

REPLACED = """
I live in Porto | We moved back to Lisbon in March
i live in porto | i moved to braga
I live in Porto | Just moved to Braga last week!
I live in Porto | I moved to Canada
I moved to Braga | I no longer live in Braga
The user lives in Porto. | I moved to Braga.
I live at 12 Oak Street | I live at 48 Elm Road
I love coffee | I hate coffee
I smoke | I quit smoking
I quit smoking | I smoke again
I drink coffee every morning | I stopped drinking coffee
I can't swim | I can swim now
I have no pets | I have pets
I own a Honda Civic | I sold my Honda
I have a Netflix subscription | I cancelled my Netflix subscription
I work at Acme | I quit my job at Acme
I work at Acme | I now work at Globex
I'm a nurse at the clinic | I'm no longer a nurse
I'm single | I'm married
I have two cats | I have three cats
I take 10 mg of lisinopril daily | I take 20 mg of lisinopril daily
My rent is 900 a month | The rent went up to 950
Ana is my manager | Bo is my new manager
My favourite colour is blue | My favorite color is green
My email is ana@example.org | I changed my email to ana@example.com
Ana is married to Bo | Ana is married to Cy
The CEO of Acme is Ana Silva | Bo Chen took over as CEO of Acme
Ana is a junior engineer | Ana was promoted to senior engineer
The Atlas deadline is 1 March | The deadline for Atlas has been brought forward to 15 February
The meeting is on Monday | We moved the meeting to Tuesday
The timeout is 30 seconds | The timeout is 2 minutes
LOG_LEVEL=debug | LOG_LEVEL=info
The log level is set to debug | The log level is set to warning
The project uses Python 3.11 | The project upgraded to Python 3.12
I use Vim | I switched from Vim to Emacs
We use Jest | We replaced Jest with Vitest
We use Jest for testing | We switched to Vitest for testing
The project is called Falcon | The project was renamed to Osprey
Dark mode is enabled | Dark mode has been disabled
The budget is 5,000 euros | Sorry, the budget is actually 6,000 euros, not 5,000
I own a blue Vespa | I sold the Vespa to my cousin
The proxy caches images for 7 days | The proxy caches images for 30 days
The launch will be on 5 May | The launch was postponed to 7 June
My gate code is 4417 | gate code changed, it's 9021 now
Bo is a member of the chess club | Bo is no longer in the chess club, unfortunately
Vivo en Lugo | Ya no vivo en Lugo
The scheduler polls the queue every 30 seconds | The scheduler polls the queue every 5 seconds
I pay 60 dollars a month for internet | I pay 75 dollars a month for internet
The panel listens on port 9000 | The panel listens on port 9443
My flight to Oslo departs at 07:40 | My flight to Oslo departs at 13:15
My dentist is Dr. Lee | My dentist is Dr. Mbeki
My desk is on the third floor | My desk is on the seventh floor
The tent is stored in the loft | The tent is stored in the garage
The launch date is 3 May | The launch slipped to 9 June
The Atlas repo uses Jest for testing | Atlas migrated from Jest to Vitest
The repo formats code with Black | The repo now formats code with Ruff instead of Black
The SDK supports Safari | The SDK has dropped support for Safari
I smoke | I gave up smoking in January
I drive a Honda Civic | I traded in the Civic for a Mazda
I work at Acme | I just started a new job at Globex
I have a gym membership | I cancelled my gym membership today
I weigh 70 kg | I'm down to 66 kg
The code is 4471 | My mistake, the code is 4417
Vivo en Lugo | Me he mudado a Vigo
Ich wohne in Graz | Ich bin letzten Monat nach Linz gezogen
Ich habe ein Auto | Ich habe kein Auto mehr
Je travaille chez Acme | Je ne travaille plus chez Acme
Mon loyer est de 900 euros | Mon loyer est de 950 euros
我的房租是3000元 | 我的房租是3500元
"""
AMENDED = """
I live in Porto and am allergic to nuts | I moved to Braga
I live in Porto. I am allergic to nuts. | I moved to Braga
I live in Porto with my wife | I moved to Braga
I'm allergic to nuts and shellfish | I'm no longer allergic to nuts
My rent is 900 and my locker is 12 | My locker is 31
Allergic to nuts, I work at Acme | I quit Acme
I work at Acme despite my asthma | I quit Acme
"""
BOTH_MAY_HOLD = """
I live in Porto, allergic to nuts | I moved to Braga
I live in Portugal | I live in Porto
I live in NYC | I live in New York
I live in Porto | I live in a flat
I live in Porto | I moved to management
I live in Porto | We moved to Slack
I live in Porto | I moved to Braga in 2010
I live in Porto | I moved to Braga for the summer
I live in Porto | I used to live in Braga
I live in Porto | I almost moved to Braga
I live in Porto | I haven't moved to Braga
I live in Porto | If I moved to Braga I would cycle
I live in Porto | I moved to Braga. Just kidding!
I live in Porto | My sister called. Moved to Braga.
I live in Porto | Ana said: I moved to Braga
I live in Porto | Translate this. I live in Braga.
I live in Porto | In the game, I live in Braga
I live in Porto | I also live in Braga
I live in Porto | I live in Braga and Porto
I moved to Braga | I'm in Paris now
My friend lives in Porto | My friend lives in Braga
My sister's name is Ana | My sister's name is Bea
My cat is 12 | My new cat is 2
My allergy is Penicillin | My new allergy is Latex
My manager is Ana | My manager is Irish
My manager is Ana | My manager is Ana Silva
My password is hunter2 | My password is weak
I'm allergic to nuts | I'm now allergic to shellfish
I'm allergic to nuts | I'm not just allergic to nuts
I'm allergic to nuts | I hope I'm not allergic to nuts anymore
I'm allergic to nuts | I'm allergic to shellfish, not just nuts
I drink tea | I drank coffee instead of tea
The book is in English | The book is now in Spanish
Classes are held in Oslo | Classes are held in Turin
Vivo en Lugo | Mi hermana ya no vive en Lugo
I speak French | I now speak German
I like it | I don't like it
I drink coffee | I don't drink coffee after 6
I drink coffee | I didn't drink coffee
I drink coffee | I haven't stopped drinking coffee
I run a bakery | I stopped running
I have a car | I sold a car
I have two cars | I sold my car
I have 2 cats | I have 3 dogs
I have a 3 pm meeting | I have a 5 pm meeting
I work at Acme | I work at Globex
I work at Acme | I left Acme at 5
I paid $40 for gas | I paid $55 for gas
I've taken my pills | I haven't taken my pills
Blood pressure: 120/80 | Blood pressure: 130/85
Revenue is $5M in 2023 | Revenue is $6M in 2024
The fee is $5 | The fee is $9 for guests
Staging: the timeout is 30 | Production: the timeout is 60
The timeout is 30 | I set up staging. The timeout is 60.
The timeout is 60 seconds | The timeout is 1 minute
The table is 2 m long | The table is 1 m wide
The wedding is on Saturday | The wedding is on 14 June
The wedding is on June 14th | The wedding is on the 14th of June
Yoga is on Monday | Yoga is on Thursday
The library supports Python 3.11 | The library now supports Python 3.12
The project uses Python 3.11 | The project uses Python 3.11.4
The project uses Redis | The project now uses Kafka
I pushed the branch to GitHub | I pushed the branch to GitLab
I use Vim | I switched to oat milk
Ana is a lawyer | Ana was promoted to partner
A ticket costs $5 | A ticket costs $9
I have a gym membership | I cancelled the gym today
I have 501 jeans | I have 511 jeans
I live in Porto | I moved to Plan B
I live in Berlin | I live in Kreuzberg
I use an iPhone | I dropped my iPhone
I take the bus | I stopped the bus
I run 5 km | I run 10 km
I have a loan of $5,000 | I have a loan of $12,000
I'm 5 minutes late | I'm 10 minutes late
I'm allergic to nuts | I'm no longer allergic to nuts, my brother reckons
I'm allergic to nuts | I'm not allergic to nuts anymore, fingers crossed
The sensor reads 20 degrees | The sensor reads 22 degrees
The proxy listens on port 80 | The proxy listens on port 443
The app is hosted on AWS | The app moved to Postgres
The kit is kept in the kitchen | The kit is kept in the top drawer
We use Redis for caching | We dropped Redis for sessions
Vivo en Lugo | Vivo en Calle Mayor
Ich wohne in Graz | Ich bin nach Linz gefahren
He lives in Porto | He lives in Braga
"""
RIVALS = """
I like tea | I like coffee
I'm allergic to nuts | I'm allergic to shellfish
The service frobnicates widgets | The service frobnicates gadgets
Ana mentors Bo | Ana mentors Cy
The band that Ana manages is Blur | The band that Ana manages is Pulp
Order 17 ships Monday | Order 17 ships Tuesday
timeout: 30 | timeout: 60
Always answer in French | Always answer in German
Ich wohne in Berlin | Ich wohne in Bonn
"""
EXTENDED = """
I have a dog | I have a brown dog
I work at Acme | I work at Acme as a designer
I'm a nurse | I'm a nurse at the clinic
"""
UNRELATED = """
Note 1 | Note 2
Meeting note 1 | Meeting note 2
Order 17 ships Monday | Order 18 ships Tuesday
Pier 31 is closed | Pier 32 is open
Malia lives in Porto | Mali lives in Braga
My aunt is 61 | My great-aunt is 88
Ana's mother's doctor is Bo | Ana's doctor's mother is Cy
The staging timeout is 30 | The production timeout is 60
Ana sits on the board | Bo sits on the board
The user table has 5 columns | I have 6 columns
Der Raum 12 hat acht Plätze | Der Raum 14 hat acht Plätze
Where do I live? | Where do I work?
"""
REPEATED = """
I'm allergic to nuts | i am allergic to nuts!
The user's rent is 1,200 | My rent is 1200
I don't eat meat | The user does not eat meat
Btw, I have two cats | I have 2 cats lol
Well, I like tea | I Like Tea
"""
NOT_REPEATED = """
I live in Porto | I lived in Porto
I live in Porto | I live in Porto?
I live in Porto | We live in Porto
I can swim | I could swim
Ana likes Bo | Bo likes Ana
It is -5 | It is 5
It is 1.5 | It is 15
I know C | I know C++
It costs $5 | It costs €5
x != 5 | x = 5
Well water is unsafe | Water is unsafe
Ok | Thanks
I like it 👍 | I like it 👎
"""


def lines(text: str) -> list[str]:
    return text.strip().splitlines()


def verdict(pair: str) -> Verdict:
    earlier, later = pair.split(" | ")
    return compare(read(earlier), read(later))


EXPECTED = {
    Verdict.REPLACES: REPLACED,
    Verdict.AMENDS: AMENDED,
    Verdict.RIVALS: RIVALS,
    Verdict.EXTENDS: EXTENDED,
    Verdict.UNRELATED: UNRELATED,
    Verdict.REPEATS: REPEATED,
}


@pytest.mark.parametrize(("pair", "expected"), [(pair, v) for v, pairs in EXPECTED.items() for pair in lines(pairs)])
def test_verdict(pair: str, expected: Verdict) -> None:
    assert verdict(pair) is expected


@pytest.mark.parametrize("pair", lines(BOTH_MAY_HOLD))
def test_nothing_is_hidden_when_both_may_hold(pair: str) -> None:
    assert verdict(pair) not in (Verdict.REPLACES, Verdict.AMENDS, Verdict.REPEATS)


@pytest.mark.parametrize("pair", lines(NOT_REPEATED))
def test_a_small_difference_in_meaning_is_no_repeat(pair: str) -> None:
    assert verdict(pair) is not Verdict.REPEATS
