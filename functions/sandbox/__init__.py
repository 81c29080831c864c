"""The sandbox function. What is here runs before its handler's imports."""

import gc

# Imports, scans and rows are a great many objects with no cycles, which each collection would walk.
gc.set_threshold(50_000)
