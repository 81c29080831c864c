"""What a paused program can wait for: one module for each SDK function that pauses."""
