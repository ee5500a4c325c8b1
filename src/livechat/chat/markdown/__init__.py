"""Markdown to safe HTML, and to the people it mentions, in one pass so that the two agree."""
