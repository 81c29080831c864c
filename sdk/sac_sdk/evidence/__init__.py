"""Matching, with no index and no model: a quote in its document, and a value in its quote."""
