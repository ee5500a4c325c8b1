"""`livechat import slack`."""
