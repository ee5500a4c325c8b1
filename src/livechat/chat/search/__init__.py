"""Search. docs/search.md explains the index."""
