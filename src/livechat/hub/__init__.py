"""One for each process: it listens, reads the log once, and fans out to those it concerns."""
