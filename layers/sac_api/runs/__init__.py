"""Runs behind the routes: how they are admitted, ended, shown and exported."""
