"""Sites. Only the command crawls: no route of the API ingests an address."""
