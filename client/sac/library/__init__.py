"""The SDK in ordinary Python, over a client's routes."""
