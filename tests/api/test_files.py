"""Uploaded files: how they are read, who gets their originals and pages, and when those go."""

import base64
import io
import uuid

import pytest
from PIL import Image

from tests.fixtures.ingest import scanned
from tests.fixtures.printed import HEIGHT, LEADING, LEASE, pdf_of

BINARY = {"Accept": "application/octet-stream"}
FEES = b"name,team,fee\nAnn,red,1\nBo,blue,2\n"


class Files:
    def __init__(self, host):
        self.host, self.name = host, f"files-{uuid.uuid4().hex[:8]}"
        self.path = f"/v1/collections/{self.name}"
        host.post("/v1/collections", {"name": self.name}).raise_for_status()

    def upload(self, file, content, **options):
        return self.host.upload(file, content, self.name, **options)

    def original(self, source, key=None, **query):
        query = {"source": source, **query}
        return self.host.get(f"{self.path}/original", params=query, key=key, headers=BINARY)

    def ids(self):
        return [each["id"] for each in self.host.get(f"{self.path}/documents").json()["documents"]]

    def listed(self):
        return {each["file"]: each for each in self.host.get(f"{self.path}/files").json()["files"]}

    def page(self, source, key=None, **body):
        return self.host.post(f"{self.path}/page", {"source": source, **body}, key=key)

    def stored(self):
        return list(self.host.services.store.keys(f"originals/{self.name}/"))


@pytest.fixture
def files(served):
    return Files(served)


def test_originals_and_pages_stay_within_a_keys_scope_and_go_with_their_document(either):
    files, lease = Files(either), "upload:///Mill/Bail%20%C3%A9.pdf"
    assert files.upload("Mill/Bail é.pdf", LEASE, part=400)["documents"] == 1
    assert files.upload("fees.csv", FEES)["documents"] == 2
    ann = files.host.post("/v1/search", {"query": "Ann", "collection": files.name}).json()
    ann = ann["results"][0]["id"]
    mill = either.new_key(scope={"url_prefix": "upload:///Mill/"})
    red = either.new_key(scope={"where": {"team": "red"}})
    other = either.new_key(collections=["elsewhere"])

    assert files.original(lease, mill).content == LEASE
    assert files.page(lease, mill).json()["pages"] == 2
    assert files.original(ann).content == FEES
    assert files.original(ann, red).status_code == 403  # the file holds Bo's row too
    for key in (red, other):
        assert files.original(lease, key).status_code == files.page(lease, key).status_code == 404
    for key, status in ((mill, 403), (other, 404), (either.new_key(read_only=True), 403)):
        assert either.post(f"{files.path}/uploads", {"file": "a.md"}, key=key).status_code == status
        removal = either.send("DELETE", f"{files.path}/files?file=fees.csv", key=key)
        assert removal.status_code == status

    either.post(f"{files.path}/documents/delete", {"ids": [lease, ann]}).raise_for_status()
    [bo] = files.ids()
    assert "has been deleted" in files.original(bo).json()["error"]["message"]
    assert list(files.listed()) == ["upload:///fees.csv"]
    assert either.send("DELETE", f"{files.path}/files?file=fees.csv").json() == {"deleted": 1}
    assert files.listed() == {}


def test_a_document_cannot_claim_the_original_of_another(files):
    files.upload("secret.md", b"The price is 9.")
    decoy = {
        "id": "decoy",
        "text": "Hello.",
        "fields": {"team": "red", "uploaded_file": "secret.md"},
    }
    files.host.put([decoy], files.name)
    red = files.host.new_key(scope={"where": {"team": "red"}})
    assert files.original("decoy", red).status_code == 403


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("a.exe", b"MZ", "no reader for .exe"),
        ("a.pdf", b"not a PDF", "damaged"),
        ("a.md", b"", "It is empty"),
    ],
)
def test_a_file_that_cannot_be_read_is_listed_with_the_reason_and_not_kept(
    files, file, content, reason
):
    assert reason in files.upload(file, content)["error"]
    assert reason in files.listed()[f"upload:///{file}"]["error"]
    assert files.stored() == files.ids() == []
    files.host.send("DELETE", f"{files.path}/files", params={"file": file}).raise_for_status()
    assert files.listed() == {}


def test_a_new_version_replaces_the_old_only_if_it_can_be_read(files):
    files.upload("a.pdf", LEASE)
    assert "uploaded before is still" in files.upload("a.pdf", b"junk")["error"]
    assert files.original("upload:///a.pdf").content == LEASE
    files.upload("a.pdf", newer := pdf_of(["The rent is 950."]))
    assert files.original("upload:///a.pdf").content == newer and len(files.stored()) == 2
    files.host.send("DELETE", files.path).raise_for_status()
    assert files.stored() == []


def test_a_file_larger_than_one_request_goes_up_and_comes_down_in_parts(hosted):
    files, content = Files(hosted), LEASE + b"\n%" + bytes(range(128, 256)) * 25_000
    assert files.upload("a.pdf", content)["status"] == "done"
    first = files.original("upload:///a.pdf", cursor="0")
    last = files.original("upload:///a.pdf", cursor=first.headers["Sac-Cursor"])
    assert first.content + last.content == content and "Sac-Cursor" not in last.headers
    plain = hosted.get(f"{files.path}/original?source=upload:///a.pdf&cursor=1")
    assert "Accept: application/octet-stream" in plain.json()["error"]["message"]


def test_a_missing_part_is_named(files):
    upload = (
        f"{files.path}/uploads/"
        + files.host.post(f"{files.path}/uploads", {"file": "a.md"}).json()["id"]
    )
    files.host.send("PUT", f"{upload}?offset=5", content=b"swim.")
    while (state := files.host.get(upload).json())["status"] in ("waiting", "indexing"):
        pass
    assert "offset 0" in state["error"] and files.ids() == []


def test_the_occurrence_that_was_quoted_is_the_one_marked_on_its_page(files):
    files.upload("a.pdf", LEASE)
    text = files.host.get(f"{files.path}/document?source=upload:///a.pdf").json()["text"]
    for line, start in ((0, text.index("Notice")), (2, text.rindex("Notice"))):
        picture = files.page("upload:///a.pdf", spans=[[start, start + 17]]).json()
        [(_, top, _, height)] = picture["boxes"]
        assert picture["page"] == 2
        assert top * HEIGHT < (line + 1) * LEADING - 3 < (top + height) * HEIGHT
    across = [[text.index("900"), text.index("Either")]]
    for page in (1, 2):
        assert len(files.page("upload:///a.pdf", spans=across, page=page).json()["boxes"]) == 1
    assert "last page is 2" in files.page("upload:///a.pdf", page=3).text


@pytest.mark.parametrize(
    ("turn", "is_scan"), [(0, False), (90, False), (180, False), (0, True), (90, True)]
)
def test_a_box_covers_the_ink_however_the_page_is_turned(files, turn, is_scan):
    words = "Otters swim in the river"
    content = scanned(words, kind="PDF", turn=turn) if is_scan else pdf_of([words], rotate=turn)
    files.upload("a.pdf", content)
    picture = files.page("upload:///a.pdf", spans=[[0, 99]]).json()
    image = Image.open(io.BytesIO(base64.b64decode(picture["image"]))).convert("L")
    ink = image.point(lambda shade: 255 * (shade < 128)).getbbox()
    [(left, top, width, height)] = picture["boxes"]
    box = (left, top, left + width, top + height)
    assert [share * side for share, side in zip(box, image.size * 2, strict=True)] == pytest.approx(
        ink, abs=8
    )
