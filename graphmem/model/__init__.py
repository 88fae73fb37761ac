"""Records, scopes and filters. No I/O."""
