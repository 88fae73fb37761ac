"""Memory for OpenAI's own client."""
