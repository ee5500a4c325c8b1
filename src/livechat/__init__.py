"""A team chat with a durable live stream."""
