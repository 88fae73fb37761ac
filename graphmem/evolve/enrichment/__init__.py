"""One call to the LLM for new memories.

`queue` says which go together, `sitting` gathers what the model is shown, `proposals` is what it may answer, `notes`,
`facts` and `verdicts` check that against the texts, and `job` applies what is left.
"""

from graphmem.evolve.enrichment.queue import calls_for

__all__ = ["calls_for"]
