"""A model reads documents for `find`, `review` and `extract`. `table.py` is the way in."""
