"""Functions that run inside the sandbox as well as on CPython.

Each module is mounted there as source, so it stands alone and keeps to Monty's subset of Python.
The one exception, `analysis.holding`, becomes a call to the host.
"""
