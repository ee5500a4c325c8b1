"""The load driver: one thread on raw sockets, so that it costs less than any server it times."""
