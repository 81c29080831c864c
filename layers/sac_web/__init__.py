"""Searches the web and fetches its pages. It knows nothing of runs or of the index."""
