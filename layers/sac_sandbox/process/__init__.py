"""Runs a program in a Monty process, and answers its calls."""
