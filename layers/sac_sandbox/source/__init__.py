"""The text that Monty runs: the program, checked and rewritten, and what it may import."""
