"""What takes a run on in the background: threads, or Step Functions and Lambda."""
