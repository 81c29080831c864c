"""Requests and replies: routing, the schema, API Gateway and the local server."""
