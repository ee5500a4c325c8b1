"""Slack's formats: its incoming webhooks and its exports, and the markup that both carry."""
