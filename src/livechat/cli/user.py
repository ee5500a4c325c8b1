import click

from livechat.cli.operating import link, with_database
from livechat.cli.terminal import say, say_json


@click.group()
def command() -> None:
    """Manage accounts, on the server's machine."""


@command.command()
@click.option("--token", is_flag=True, help="Print an API token for each, as JSON, and no link.")
@click.option("--admin", is_flag=True, help="Make them admins.")
@click.argument("usernames", nargs=-1, required=True, metavar="NAME...")
def add(usernames: tuple[str, ...], token: bool, admin: bool) -> None:
    """Make accounts, all or none. Prints a link for each, at which its owner sets a password."""
    from livechat.chat import accounts, audit

    secrets = with_database(
        lambda db: accounts.add(db, audit.COMMAND_LINE, usernames, admin=admin, with_tokens=token)
    )
    reset = link("/reset/")
    for username, secret in secrets.items():
        if token:
            say_json({"username": username, "token": secret})
        else:
            say(f"{username} {reset}{secret}")
