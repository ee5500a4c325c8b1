"""Deleting an account, with or without its messages.

Years of messages go through the log in batches, since one commit of them all would pause every
channel. The name is given up last, so that a deletion that was cut short can be asked for again.
"""

import trio

from livechat.chat import accounts, audit
from livechat.chat.accounts import Held
from livechat.chat.audit import Actor
from livechat.chat.users import DELETED
from livechat.db.database import Connection, Database, rows

BATCH = 2_000

_DELETE_MESSAGES = """
    WITH gone AS (
        DELETE FROM message WHERE id = ANY (ARRAY(
            SELECT id FROM message WHERE author_id = %(account)s AND id > %(after)s
            ORDER BY id LIMIT %(batch)s
        )) RETURNING id
    ) SELECT max(id) FROM gone"""

# Readers hold copies that name the account, as author or under a reaction.
_RESEND_MESSAGES = """
    WITH batch AS (
        SELECT id, channel_id FROM message m
        WHERE id > %(after)s AND (author_id = %(account)s OR EXISTS (
            SELECT FROM reaction WHERE message_id = m.id AND account_id = %(account)s
        )) ORDER BY id LIMIT %(batch)s
    ) SELECT max(id), stage(ARRAY(
        SELECT c FROM batch b, message_changes('change', b.channel_id, NULL, b.id, false) c
    )) FROM batch"""


async def delete(db: Database, actor: Actor, username: str, *, messages: bool) -> None:
    async def shut_out(connection: Connection) -> Held:
        await accounts.take_turn(connection, actor)
        account = await accounts.hold(connection, username, deleted_too=True)
        await accounts.spare_last_admin(connection, account)
        action = "delete user and messages" if messages else "delete user"
        await audit.record(connection, actor, action, account.username)
        await rows(connection, "UPDATE account SET active = false WHERE id = %s", [account.id])
        return account

    async def give_up_name(connection: Connection) -> None:
        await _anonymise(connection, account.id)
        if messages:
            await rows(connection, "DELETE FROM account WHERE id = %s", [account.id])

    # A caller who hangs up must not leave it half done.
    with trio.CancelScope(shield=True):
        account = await db.transaction(shut_out)
        if messages:
            await _in_batches(db, _DELETE_MESSAGES, account.id)
        await db.transaction(give_up_name)
        if not messages:
            await _in_batches(db, _RESEND_MESSAGES, account.id)


async def _anonymise(connection: Connection, account_id: int) -> None:
    for statement in (
        f"""UPDATE account SET username = '{DELETED}' || id, display_name = '', avatar_id = NULL,
                password_hash = NULL, is_admin = false, active = false WHERE id = %s""",
        "DELETE FROM credential WHERE account_id = %s",
        "DELETE FROM membership WHERE account_id = %s",
        "DELETE FROM file WHERE owner_id = %s AND message_id IS NULL",
    ):
        await rows(connection, statement, [account_id])


async def _in_batches(db: Database, statement: str, account_id: int) -> None:
    after = 0
    while after is not None:
        parameters = {"account": account_id, "after": after, "batch": BATCH}
        after = (await db.write(statement, parameters))[0][0]
