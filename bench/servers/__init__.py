"""The servers under test: how each is started, and how the driver talks to it."""
