"""Seeded faults, kills and crowds, with an oracle. docs/internals/faults.md has the commands."""
