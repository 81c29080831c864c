"""`map_docs` over large collections."""
