"""Memory that files itself into a tree. docs/collections.md tells how."""
