"""Serves a program's calls: retrieval, `emit` and its evidence."""
