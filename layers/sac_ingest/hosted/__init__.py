"""What the ingest function does: uploaded batches and files, and the drop folder."""
