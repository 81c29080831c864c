"""Mail. A message is a document, and so is each attachment, which names its message."""

import hashlib
from collections.abc import Iterator

from msgspec.structs import replace

from sac_ingest import dates
from sac_ingest.file import File, clean, parsing
from sac_ingest.formats import extension, markup
from sac_ingest.formats.mail import mime
from sac_ingest.formats.mail.message import Attachment, Body, Message
from sac_ingest.formats.members import Members
from sac_ingest.items import Failure, Item, Row
from sac_sdk.documents import Document, Value
from sac_sdk.errors import SacError

_LOGO_BYTES = 20_000  # a smaller picture in a body is a logo or an icon, and not worth OCR


def read(file: File) -> Iterator[Item]:
    reader = _Reader(file)
    if extension(file.name) == ".mbox":
        for number, data in enumerate(mime.mailbox(file.path), 1):
            try:
                with parsing("mail"):
                    message = mime.parse(data)
                # By its id, so that it keeps its address when others are deleted.
                name = hashlib.sha256(message.id.encode() if message.id else data).hexdigest()[:16]
                yield from reader.documents(message, reader.members.url(name))
            except SacError as error:
                yield Failure(f"Message {number:,}: {error}")
    elif extension(file.name) == ".msg":
        from sac_ingest.formats.mail import outlook

        with parsing("an Outlook message"):
            message = outlook.parse(file.path)
        yield from reader.documents(message, file.url)
    else:
        with parsing("mail"):
            message = mime.parse(file.path.read_bytes())
        yield from reader.documents(message, file.url)
    yield from reader.members.remarks()


class _Reader:
    def __init__(self, file: File) -> None:
        self._file, self.members = file, Members(file, strict=False)
        self._threads: dict[str, str] = {}  # by message, for replies that name only their parent

    def documents(self, message: Message, url: str) -> Iterator[Document | Row]:
        shared = self._fields(message, url)
        day = message.sent.date().isoformat() if message.sent else None
        listed = []
        for attachment in message.attachments:
            if attachment.in_body and _size(attachment) < _LOGO_BYTES:
                self.members.leave_out(attachment.name, "It is a small picture in the body.")
                continue
            was_read = False
            for item in self._attached(attachment, url, shared):
                document = item.document if isinstance(item, Row) else item
                document.published, was_read = document.published or day, True
                yield item
            listed.append(attachment.name + " (not read)" * (not was_read))
        if not (message.bodies or message.attachments):
            self.members.leave_out(message.subject, "Its body is empty, or only in rich text.")
        heading = {
            **{role: ", ".join(map(str, people)) for role, people in message.people.items()},
            "Date": message.sent.isoformat(" ") if message.sent else "",
            "Subject": message.subject or "(no subject)",
            "Attachments": ", ".join(listed),
        }
        with parsing("mail"):
            parts = list(map(_text, message.bodies))
        parts.insert(0, "\n".join(f"{name}: {value}" for name, value in heading.items() if value))
        own = replace(self._file, url=url, title=None, published=None)
        yield own.document("\n\n".join(parts), heading["Subject"], day, shared)

    def _fields(self, message: Message, url: str) -> dict[str, Value]:
        senders, *others = (
            [clean(each.address.lower() or each.name) for each in some]
            for some in message.people.values()
        )
        first = clean(next(iter(message.earlier), message.id or url))
        thread = self._threads.get(first, first)
        if message.id:
            self._threads[message.id] = thread
        fields: dict[str, Value] = {
            "sender": next(iter(senders), ""),
            "recipients": [*dict.fromkeys(each for some in others for each in some)],
            "sent": dates.iso(message.sent) if message.sent else "",
            "thread": thread,
        }
        return {name: value for name, value in fields.items() if value}

    def _attached(
        self, attachment: Attachment, message_url: str, shared: dict[str, Value]
    ) -> Iterator[Document | Row]:
        name, url = attachment.name, self.members.url(attachment.name, message_url)
        fields: dict[str, Value] = {**shared, "message": message_url, "attachment": clean(name)}
        if isinstance(attachment.content, Message):
            for item in self.documents(attachment.content, url):
                document = item.document if isinstance(item, Row) else item
                document.fields = fields | document.fields
                yield item
        elif attachment.content is None:
            self.members.leave_out(name, "It is a link or an embedded object.")
        else:
            yield from self.members.read(name, url, [attachment.content], fields)


def _size(attachment: Attachment) -> int:
    return len(attachment.content) if isinstance(attachment.content, bytes) else 0


def _text(body: Body) -> str:
    if not body.is_html:
        return "\n".join(line.rstrip() for line in body.text.strip().splitlines())
    soup = markup.parse(body.text)
    for unseen in soup.find_all(["head", "script", "style"]):
        unseen.extract()
    return markup.to_markdown(soup).strip()
