"""Mail as the Internet carries it: one message, or a mailbox of them."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import MAXYEAR, datetime
from email import message_from_bytes, policy
from email.header import decode_header
from email.message import Message as Part
from email.utils import getaddresses, parsedate_to_datetime
from pathlib import Path

from charset_normalizer import from_bytes

from sac_ingest import limits
from sac_ingest.formats.mail.message import Attachment, Body, Message, Person
from sac_sdk.errors import Invalid, TooLarge

# Not every program escapes a line of the body that starts with "From ".
_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?From (?:\S* .*\d\d:\d\d.*|-?\s*)$")
_ESCAPED = re.compile(rb">+From ")
_GROUP = re.compile(r'^[^<>@":]*:')  # as in "undisclosed-recipients:;"
_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w.-]+")
_SIGNATURES = {"application/pgp-signature", "application/pkcs7-signature"}
# Mail that names the first of these is most often written in the second, which has more letters.
_WIDER = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}


def mailbox(path: Path) -> Iterator[bytes]:
    """Each message's bytes, one at a time."""
    with path.open("rb") as raw:
        data = bytearray()
        while line := raw.readline(2**20):
            if _ENVELOPE.match(line):
                if data.strip():
                    yield bytes(data)
                data.clear()
            else:
                data += line[1:] if _ESCAPED.match(line) else line
            if len(data) > limits.FILE_BYTES:
                raise TooLarge(f"It has a message of more than {limits.FILE_BYTES:,} bytes.")
        if data.strip():
            yield bytes(data)


def parse(data: bytes) -> Message:
    # The newer policy is several times slower, and raises at some malformed headers.
    part = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.compat32)
    if not any(name in part for name in ("From", "To", "Subject", "Date")):
        raise Invalid("It is not mail: it has no From, To, Subject or Date.")
    return _message(part)


def ids_in(header: str) -> list[str]:
    return re.findall(r"<([^<>\s]+)>", header) or header.split()[:1]


def _message(part: Part) -> Message:
    message = Message(
        subject=_words(_header(part, "Subject")),
        people={name: people_in(_header(part, name)) for name in ("From", "To", "Cc", "Bcc")},
        sent=moment_in(_header(part, "Date")),
        id=next(iter(ids_in(_header(part, "Message-ID"))), None),
        earlier=ids_in(_header(part, "References")) or ids_in(_header(part, "In-Reply-To")),
        bodies=[],
        attachments=[],
    )
    _gather(part, message)
    return message


def moment_in(header: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(header)
        return moment if moment.year < MAXYEAR else None  # or in UTC it could be past the last year
    return None


def people_in(header: str) -> list[Person]:
    """Outlook parts people with semicolons, and not every program quotes a name with a comma."""
    header = _GROUP.sub("", header).replace(";", ",").strip(", ")
    people, surname = [], list[str]()
    for name, address in getaddresses([header]):
        if "@" in address:
            people.append(Person(_words(", ".join([*surname, name]).strip(", ")), address))
        surname = [] if "@" in address else [address]
    people = people or [Person("", each) for each in _ADDRESS.findall(header)]
    by_address = {each.address: each for each in people}
    return list(by_address.values()) or [Person(_words(header), "")] * bool(header)


def _header(part: Part, name: str) -> str:
    values = ", ".join(value for key, value in part.raw_items() if key.lower() == name.lower())
    return " ".join(_decoded(values.encode("utf-8", "surrogateescape"), None).split())


def _words(header: str) -> str:
    """Without the encoding of RFC 2047."""

    def plain(words: re.Match[str]) -> str:
        with suppress(Exception):  # as it was written, if it is malformed
            return "".join(_decoded(data, charset) for data, charset in decode_header(words[0]))
        return words[0]

    word = r"=\?[\w:.*-]+\?[bBqQ]\?[^?]*\?="
    return re.sub(rf"{word}(?:\s*{word})*", plain, header)


def _decoded(data: bytes, charset: str | None) -> str:
    with suppress(UnicodeError, LookupError):
        return data.decode(_WIDER.get(charset or "", charset or "utf-8"))
    with suppress(UnicodeError):
        return data.decode()
    return str(from_bytes(data, cp_isolation=["cp1252", "cp1251"]).best() or data.decode("latin-1"))


def _gather(part: Part, message: Message) -> None:
    kind, inner = part.get_content_type(), part.get_payload()
    parts = [each for each in inner if isinstance(each, Part)] if isinstance(inner, list) else []
    name = _words(_name_of(part))
    if kind == "message/rfc822" and parts:
        forwarded = _message(parts[0])
        message.attachments.append(Attachment(name or forwarded.subject or "message", forwarded))
    elif kind == "multipart/alternative":
        before = len(message.bodies)
        for each in parts:  # the last is the richest, and the first may say only to look there
            kept = len(message.bodies)
            _gather(each, message)
            if message.bodies[kept:]:
                del message.bodies[before:kept]
    elif kind == "message/delivery-status":
        message.bodies += [Body(str(each)) for each in parts]
    elif parts:
        for each in parts:
            _gather(each, message)
    elif kind not in _SIGNATURES and isinstance(data := part.get_payload(decode=True), bytes):
        is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
        if is_text and not name and part.get_content_disposition() != "attachment":
            text = _decoded(data, part.get_content_charset())
            if re.sub(r"<[^<>]*>", "", text).strip():
                message.bodies.append(Body(text, kind == "text/html"))
        else:
            suffix = "" if Path(name).suffix else mimetypes.guess_extension(kind) or ""
            in_body = kind.startswith("image/") and "Content-ID" in part
            message.attachments.append(Attachment((name or "attachment") + suffix, data, in_body))


def _name_of(part: Part) -> str:
    """Its headers may hold raw UTF-8, which the parser would otherwise turn into question marks."""
    decoded = Part()
    for name in ("Content-Disposition", "Content-Type"):
        decoded[name] = _header(part, name)
    return decoded.get_filename("")
