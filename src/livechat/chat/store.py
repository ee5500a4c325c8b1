"""What the chat's rules work with."""

from dataclasses import dataclass

from livechat.chat.markdown.renderer import Renderer
from livechat.db.database import Database


@dataclass(frozen=True)
class Store:
    db: Database
    renderer: Renderer
