"""Slack's mrkdwn, blocks and attachments as our Markdown."""
