"""What passes between the sandbox and the agent for `find`, `review`, `map_docs` and the web."""
