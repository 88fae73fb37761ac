"""Memory as tools for a model, declared once for MCP, function calling and the chat."""
