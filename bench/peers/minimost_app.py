"""MiniMost with the accounts named in USERS, and their cookies in its data folder."""

import os
import sqlite3
from contextlib import closing

import minimost
import minimost.stun

# Its STUN server would listen on every interface, and the benchmark makes no calls.
minimost.stun.start_stun_server = lambda port: None

app = minimost.create_app()
names = os.environ["USERS"].split()

# Signing up is limited to 20 an hour, so the accounts are made directly. None has a password.
with closing(sqlite3.connect(minimost.auth.AUTH_DB)) as accounts, accounts:
    accounts.executemany("INSERT INTO users (username, password_hash) VALUES (?, '')", zip(names))
for name in names:
    minimost.presence.update_presence(name, "active")

signer = app.session_interface.get_signing_serializer(app)
cookies = (f"session={signer.dumps({'user': name})}\n" for name in names)
(minimost.paths.data_dir() / "cookies.txt").write_text("".join(cookies))
