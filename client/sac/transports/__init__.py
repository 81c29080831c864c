"""How a client's request reaches the routes: in this process, or over HTTP."""
