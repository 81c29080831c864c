"""Where runs, programs and keys are kept: a folder, or S3."""
