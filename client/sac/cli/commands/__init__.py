"""Each module here is the command of its name, and exposes it as `command`."""
