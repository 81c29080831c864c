"""Keeps a collection up to date with its files, folders and sites."""
