"""Calls and screen shares: who is in them, who is rung, and the signals that connect their tabs.

Sound and picture go from browser to browser, and never pass through the server.
"""
