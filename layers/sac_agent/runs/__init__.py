"""A run in the store: its record, the loop's state, its budget and its rows."""
