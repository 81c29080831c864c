from email.message import EmailMessage

import pytest

from sac_sdk.errors import SacError
from tests.fixtures.ingest import pdf, stored, typeset, zipped
from tests.fixtures.outlook import compound_file, properties


def mail(subject="Rent", body="It is due.", id="1@example.org", **headers):
    message = EmailMessage()
    message["From"], message["To"] = "Åsa Lind <Asa@example.org>", '"Bo, J" <bo@example.org>'
    message["Subject"], message["Message-ID"] = subject, f"<{id}>"
    message["Date"] = "Tue, 05 Mar 2024 23:30:00 -0800"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message


def attach(message, name, content):
    message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return message


def mailbox(*messages):
    return b"".join(b"From a@b Tue Mar  5 23:30:00 2024\n%s\n" % bytes(each) for each in messages)


@pytest.mark.parametrize(("mark", "newline"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_a_message_has_its_people_date_and_thread_as_fields(folder, mark, newline):
    saved = bytes(mail("Miete für März", Cc="cy@example.org", References="<0@a> <5@a>"))
    document = folder.read("a.eml", mark + saved.replace(b"\n", newline)).only
    assert (document.title, document.published) == ("Miete für März", "2024-03-05")
    assert document.fields == {
        "sender": "asa@example.org",
        "recipients": ["bo@example.org", "cy@example.org"],
        "sent": "2024-03-06T07:30:00Z",
        "thread": "0@a",
    }
    assert document.text == (
        "From: Åsa Lind <Asa@example.org>\nTo: Bo, J <bo@example.org>\nCc: cy@example.org\n"
        "Date: 2024-03-05 23:30:00-08:00\nSubject: Miete für März\n\nIt is due."
    )


@pytest.mark.parametrize(
    "charset", ["", "; charset=iso-8859-1", "; charset=x-no", "; charset=utf-8"]
)
def test_text_from_windows_is_read_whatever_it_claims_to_be(folder, charset):
    saved = f"Subject: Grüße aus Köln\nContent-Type: text/plain{charset}\n\nDie Gebühr beträgt 5 €."
    document = folder.read("a.eml", saved.encode("cp1252")).only
    assert document.title == "Grüße aus Köln" and document.text.endswith("Die Gebühr beträgt 5 €.")


@pytest.mark.parametrize(
    ("header", "recipients"),
    [
        ("To: a@b.org; Doe, J <d@e.org>;", ["a@b.org", "d@e.org"]),
        ("To: a@b.org <a@b.org>\nTo: d@e.org (Doe)", ["a@b.org", "d@e.org"]),
        ("To: undisclosed-recipients:;", None),
        ("To: Bo Lind", ["Bo Lind"]),
        ("Date: 31 Dec 9999 23:59:00 -0500", None),
    ],
)
def test_headers_are_read_as_programs_really_write_them(folder, header, recipients):
    document = folder.read("a.eml", f"Subject: Rent\n{header}\n\nDue.").only
    assert document.fields.get("recipients") == recipients


def test_of_two_forms_of_a_body_the_richer_is_read_once(folder):
    message = mail(body="See the HTML.")
    table = "<style>p {}</style><table><tr><th>Item<th>Fee<tr><td>Parking<td>40</table>"
    message.add_alternative(table, subtype="html")
    body = folder.read("a.eml", bytes(message)).only.text.partition("\n\n")[2]
    assert body == "| Item | Fee |\n| --- | --- |\n| Parking | 40 |"


def test_attachments_are_documents_that_name_their_message(folder):
    message = attach(mail(), "Vertrag ä.pdf", pdf(typeset("Clause one.")))
    attach(attach(message, "a.zip", zipped({"b.txt": "Packed."})), "tool.exe", b"MZ")
    attach(message, "broken.pdf", b"no").add_attachment(mail("Earlier", id="0@a"))
    read = folder.read("a.eml", bytes(message))
    contract, packed, forwarded, own = read.documents
    assert (contract.text, contract.url) == ("Clause one.", f"{own.url}#Vertrag%20%C3%A4.pdf")
    assert (contract.fields["attachment"], contract.published) == ("Vertrag ä.pdf", "2024-03-05")
    assert (packed.text, forwarded.title) == ("Packed.", "Earlier")
    assert read.column("message") == [own.url] * 3 + [None]
    assert "tool.exe (not read), broken.pdf (not read), Earlier\n" in own.text
    assert [note.partition(":")[0] for note in read.notes] == [
        "Inside it, tool.exe",
        "Inside it, broken.pdf",
    ]


def test_a_mailbox_keeps_threads_together_and_lines_that_start_with_from(folder):
    read = folder.read(
        "a.mbox",
        mailbox(
            mail(body="One.\n\nFrom here on\n>From there"),
            mail(id="2@a", In_Reply_To="<1@example.org>"),
            mail(id="3@a", In_Reply_To="<2@a>"),
            b"no mail",
            mail(id="4@a"),
        ),
    )
    assert read.column("thread") == ["1@example.org"] * 3 + ["4@a"]
    assert read.documents[0].text.endswith("One.\n\nFrom here on\nFrom there")
    assert read.failures[0].startswith("Message 4: It is not mail")


def test_a_message_keeps_its_id_when_another_is_deleted(ingester, folder):
    ingester.ingest(folder.write("a.mbox", mailbox(mail("One"), mail("Two", id="2@a"))))
    before = stored(ingester)
    folder.write("a.mbox", mailbox(mail("Two", id="2@a")))
    ingester.ingest(prune=True)
    assert stored(ingester) == {id: x for id, x in before.items() if x["title"] == "Two"}


def test_an_outlook_message_has_its_people_files_and_forwarded_messages(folder):
    subject, body, sender, name, address, role = 0x37, 0x1000, 0xC1A, 0x3001, 0x39FE, 0xC15
    exchange = {sender: "Åsa", 0xC1F: "/O=FIRM/CN=ASA", 0x5D01: "asa@example.org", 0x1042: "<0@a>"}
    forwarded = properties({subject: "Earlier", body: "Was it paid?", sender: "Bo"}, header=24)
    saved = properties({subject: "Rent", body: "It is due.", **exchange}, header=32) | {
        "__recip_version1.0_#00000000": properties({name: "Cy", address: "cy@a.org", role: 2}),
        "__attach_version1.0_#00000000": properties({0x3707: "terms.txt", 0x3701: b"Monthly."}),
        "__attach_version1.0_#00000001": properties({name: "Earlier"})
        | {"__substg1.0_3701000D": forwarded},
    }
    terms, earlier, own = folder.read("a.msg", compound_file(saved)).documents
    assert own.text == (
        "From: Åsa <asa@example.org>\nCc: Cy <cy@a.org>\nSubject: Rent\n"
        "Attachments: terms.txt, Earlier\n\nIt is due."
    )
    assert (terms.text, terms.fields["thread"]) == ("Monthly.", "0@a")
    assert earlier.text == "From: Bo\nSubject: Earlier\n\nWas it paid?"
    assert earlier.fields["message"] == own.url


@pytest.mark.parametrize("name", ["a.eml", "a.msg"])
def test_what_is_not_mail_says_so(folder, name):
    with pytest.raises(SacError, match=r"is not (mail|an Outlook message)"):
        folder.read(name, "Only words.")
