"""Server-sent events: frames, and the ways they reach a socket."""
