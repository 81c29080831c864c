"""The web, measured on loopback."""
