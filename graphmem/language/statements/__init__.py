"""Tell from wording alone when a later statement repeats, changes, negates, refines or defines an earlier one.

`read` cuts a text into sentences (`words`) and clauses (`clauses`), and makes each clause a claim with a subject, an
attribute, a value and a polarity (`claims`). `compare` asks whether a later claim surely ends an earlier one
(`conflicts`), and otherwise falls back on weaker verdicts. Knowledge of English is kept apart, in `grammar`, `verbs`,
`lexicon`, `places`, `idioms` and `frames`; the little that is known of other languages is in `glosses`.

Hiding a true fact is far worse than showing an old one. So an attribute has many values unless it is known to have
one, and words that are not understood stay in a claim, where they keep it from matching.
"""

from graphmem.language.statements.doubts import doubt, other_person, says_several_things
from graphmem.language.statements.grammar import SPEAKER
from graphmem.language.statements.statement import Statement, read
from graphmem.language.statements.verdicts import Verdict, compare

__all__ = ["SPEAKER", "Statement", "Verdict", "compare", "doubt", "other_person", "read", "says_several_things"]
