"""Makes a program file from the steps of a run."""
