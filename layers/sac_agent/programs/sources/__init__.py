"""What a saved program read, beside what it read last time, and whether a source has drifted."""
