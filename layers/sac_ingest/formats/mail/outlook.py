"""Outlook's .msg files."""

from dataclasses import replace
from pathlib import Path

import oxmsg
from olefile import OleFileIO
from oxmsg.domain import constants as tags
from oxmsg.storage import Storage

from sac_ingest.formats.mail.message import Attachment, Body, Message, Person
from sac_ingest.formats.mail.mime import ids_in, moment_in, people_in

_ROLES = {2: "Cc", 3: "Bcc"}
_EMBEDDED = "__substg1.0_3701000D"
_PROPERTIES = "__properties_version1.0"


def parse(path: Path) -> Message:
    with OleFileIO(str(path)) as compound:
        return _message(Storage.from_ole(compound))


def _message(storage: Storage) -> Message:
    saved = oxmsg.Message(storage)
    headers = {name.lower(): value for name, value in saved.message_headers.items()}

    def text(tag: int, header: str = "") -> str:
        return (saved.properties.str_prop_value(tag) or headers.get(header, "")).rstrip("\0")

    # Inside Exchange the sender's ordinary address is no address for mail.
    address = text(tags.PID_SENDER_SMTP_ADDRESS) or text(tags.PID_SENDER_EMAIL_ADDRESS)
    sender = Person(text(tags.PID_SENDER_NAME), address if "@" in address else "")
    people = {"From": people_in(headers.get("from", "")) or [sender], "To": [], "Cc": [], "Bcc": []}
    for each in saved.recipients:
        role = _ROLES.get(each.properties.int_prop_value(tags.PID_RECIPIENT_TYPE) or 0, "To")
        name, address = each.name.rstrip("\0"), each.email_address.rstrip("\0")
        people[role].append(Person(name if name != address else "", address * ("@" in address)))
    for role, some in people.items():
        people[role] = list(filter(any, some)) or people_in(headers.get(role.lower(), ""))
    sent = saved.sent_date or saved.properties.date_prop_value(tags.PID_MESSAGE_DELIVERY_TIME)
    html = saved.html_body
    return Message(
        subject=text(tags.PID_SUBJECT),
        people=people,
        sent=moment_in(headers.get("date", "")) or sent,  # the header has the sender's own day
        id=next(iter(ids_in(text(tags.PID_INTERNET_MESSAGE_ID, "message-id"))), None),
        earlier=ids_in(text(tags.PID_INTERNET_REFERENCES, "references"))
        or ids_in(text(tags.PID_IN_REPLY_TO_ID, "in-reply-to")),
        bodies=[Body(body, bool(html))] if (body := html or text(tags.PID_BODY)).strip() else [],
        attachments=list(map(_attachment, storage.iter_attachment_storages())),
    )


def _attachment(storage: Storage) -> Attachment:
    saved = oxmsg.attachment.Attachment(storage)
    text = saved.properties.str_prop_value
    name = saved.file_name or text(tags.PID_ATTACH_FILENAME) or text(tags.PID_DISPLAY_NAME)
    name = (name or "attachment").rstrip("\0")
    inner = next((each for each in storage.storages if each.name == _EMBEDDED), None)
    if inner and any(each.name == _PROPERTIES for each in inner.streams):
        # An attached message's properties have a header 8 bytes shorter than a file's.
        streams = tuple(
            replace(each, bytes_=bytes(8) + each.bytes_) if each.name == _PROPERTIES else each
            for each in inner.streams
        )
        return Attachment(name, _message(replace(inner, streams=streams)))
    in_body = bool(text(tags.PID_ATTACH_CONTENT_ID)) and "image/" in (saved.mime_type or "")
    return Attachment(name, saved.file_bytes, in_body)
