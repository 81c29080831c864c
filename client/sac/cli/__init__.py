"""The `sac` command's subcommands, shared options and reports."""
