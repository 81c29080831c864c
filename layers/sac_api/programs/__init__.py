"""Saved programs behind the routes: who may see them, and how they are saved and run."""
