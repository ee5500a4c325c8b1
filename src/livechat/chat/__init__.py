"""The rules of the chat and their SQL. Nothing here knows HTTP."""
