"""Documents: get a source's bytes, read them as text with landmarks, and keep that up to date."""
