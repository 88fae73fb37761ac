"""Write, search and kill at random, then check the store against what was acknowledged. See docs/faults.md."""
