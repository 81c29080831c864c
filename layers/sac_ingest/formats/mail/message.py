"""A message, however it was saved."""

from datetime import datetime
from typing import NamedTuple

from msgspec import Struct


class Person(NamedTuple):
    name: str
    address: str

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if all(self) else self.name or self.address


class Body(NamedTuple):
    text: str
    is_html: bool = False


class Attachment(NamedTuple):
    name: str
    content: "bytes | Message | None"  # None if it is only a link, or an embedded object
    in_body: bool = False


class Message(Struct, kw_only=True):
    subject: str
    people: dict[str, list[Person]]  # under From, To, Cc and Bcc
    sent: datetime | None
    id: str | None
    earlier: list[str]  # the ids of the messages that it answers, oldest first
    bodies: list[Body]
    attachments: list[Attachment]
