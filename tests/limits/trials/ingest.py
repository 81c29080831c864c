import gzip
import random
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import msgspec

from sac import SacError
from sac_ingest import limits
from sac_ingest.hosted import statuses
from tests.fixtures.ingest import Read, pdf, scanned, typeset, zipped
from tests.limits.trial import cuts, refuses

COLLECTION = "/v1/collections/default"
RECORD = b'{"text": "otter"}'


def read(world, name, content):
    found = Read(world.file(name, content))
    if found.failures:
        raise SacError(" ".join(found.failures))
    return found


@refuses("sac_ingest.FILE_BYTES", quick=10_000)
def file(world, n):
    read(world, "a.json", RECORD.ljust(n))


@refuses("sac_ingest.RECORD_BYTES", quick=10_000)
def line(world, n):
    read(world, "a.jsonl", RECORD.ljust(n - 1) + b"\n")


@refuses("sac_ingest.EXPANSION_FLOOR", quick=2**20, says="unpacks to more than")
def unpacked(world, n):
    read(world, "a.json.gz", gzip.compress(RECORD.ljust(n)))


@refuses("sac_ingest.EXPANSION_RATIO", slack=0.2)
def growth(world, n):
    world.fixture("monkeypatch").setattr(limits, "EXPANSION_FLOOR", 0)
    noise = random.Random(1).randbytes(50_000).hex()
    record = f'{{"text": "{noise}"}}'.encode()
    read(world, "a.json.gz", gzip.compress(record.ljust(n * 64_000)))


@refuses("sac_ingest.MEMBERS", quick=20)
def members(world, n):
    read(world, "a.zip", zipped({f"{each}.txt": "Otter." for each in range(n)}))


@refuses("sac_ingest.MEMBER_DEPTH", far=100)
def archives(world, n):
    packed = zipped({"a.txt": "Otter."})
    for _ in range(n - 1):
        packed = zipped({"a.zip": packed})
    read(world, "a.zip", packed)


@refuses("sac_ingest.PIXELS", quick=200_000, slack=0.01)
def pixels(world, n):
    read(world, "a.png", scanned("Otters swim.", size=(side := int(n**0.5), side)))


@refuses("sac_ingest.PDF_PAGES", quick=3)
def pages(world, n):
    read(world, "a.pdf", pdf(*[typeset("Otter.")] * n))


@refuses("sac_ingest.NESTING", slack=0.02, far=100_000, says="nested|deep")
def objects(world, n):
    read(world, "a.jsonl", '{"a": ' * n + '"otter"' + "}" * n)


@refuses("sac_ingest.TABLE_CELLS", quick=20_000, slack=0.05)
def cells(world, n):
    row = '<tr><td colspan="1000">x</td></tr>'
    read(world, "a.html", f"<table><tr>{'<th>h</th>' * 1000}</tr>{row * (n // 1000 - 1)}</table>")


@cuts("sac_ingest.COLUMNS", far=5_000)
def columns(world, n):
    found = read(world, "a.csv", ",".join(f"c{i}" for i in range(n)) + "\n" + ",".join("7" * n))
    assert any("Only its first" in note for note in found.notes) == (n > world.limit)
    return len(found.only.fields)


@refuses("sac_ingest.ROWS_ABOVE_HEADER", says="not found")
def above_the_header(world, n):
    rows = "".join(f"bird{i},{i},{i}.5\n" for i in range(30))
    found = read(world, "a.csv", "A note,,\n" * n + "bird,count,weight\n" + rows)
    if "weight" not in found.documents[-1].fields:
        raise SacError("The header was not found.")


@cuts("sac_ingest.MESSAGES_PER_FILE", far=5_000)
def messages(world, n):
    (failure,) = world.client.ingest(world.file("a.jsonl", RECORD + b"\n{bad" * n)).failed
    assert ("more." in failure.reason) == (n > world.limit)
    return failure.reason.count("Line ")


def crawl(world, pages, **options):
    site = world.fixture("new_site")()
    site.pages = pages
    return world.ingest(f"{site.url}/", delay=0, **options)


def hub(n):
    return {"/": "<p>Birds</p>" + "".join(f'<a href="/{i}">bird</a>' for i in range(n))}


@refuses("sac_ingest.PAGES", quick=4)
def addresses(world, n):
    crawl(world, hub(n - 1) | {f"/{i}": f"<p>Bird {i}</p>" for i in range(n - 1)}, follow=True)


def padded(n):
    return 200, {"Content-Type": "application/json"}, RECORD.ljust(n)


@refuses("sac_ingest.PAGE_BYTES", quick=100_000)
def page(world, n):
    crawl(world, {"/": padded(n)})


@refuses("sac_ingest.SITE_BYTES", lowered=100_000, slack=0.05)
def site(world, n):
    crawl(world, hub(2) | {"/0": padded(n // 2), "/1": padded(n // 2)}, follow=True)


@refuses("sac_ingest.PAGE_SECONDS", quick=0.2, lowered=20, slack=0.2, says="took more than")
def trickle(world, n):
    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Otter")
            time.sleep(0 if self.path == "/robots.txt" else n + 0.5)
            self.wfile.write(b"</p>")

    world.fixture("monkeypatch").setattr(limits, "ATTEMPTS", 1)
    server = world.stack.enter_context(HTTPServer(("127.0.0.1", 0), Slow))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    world.stack.callback(server.shutdown)
    world.ingest(f"http://127.0.0.1:{server.server_port}/", delay=0)


@refuses("sac_ingest.REDIRECTS", says="redirects without end")
def redirects(world, n):
    moves = {f"/{i or ''}": (301, {"Location": f"/{i + 1}"}, "") for i in range(n)}
    crawl(world, moves | {f"/{n}": "<p>Otter</p>"})


@refuses("sac_ingest.ATTEMPTS", says="503")
def attempts(world, n):
    crawl(world, {"/": [*[(503, {}, "")] * (n - 1), "<p>Otter</p>"]})


@refuses("sac_ingest.WAIT_SECONDS", quick=1, far=10**9, says="asks to be left")
def retry_after(world, n):
    crawl(world, {"/": [(429, {"Retry-After": str(n)}, ""), "<p>Otter</p>"]})


@cuts("sac_ingest.FAILURES_IN_A_ROW", far=100)
def failures(world, n):
    site = world.fixture("new_site")()
    site.pages = hub(n) | {f"/{i}": (503, {}, "") for i in range(n)}
    world.client.ingest(f"{site.url}/", delay=0, follow=True)
    return len(set(site.asked(503)))


@refuses("sac_ingest.IDS", far=100_000)
def ids(world, n):
    world.call("POST", f"{COLLECTION}/documents/delete", {"ids": [f"d{i}" for i in range(n)]})


@refuses("sac_ingest.UPLOAD_BYTES", quick=100_000)
def upload(world, n):
    served = world.served
    path = f"{COLLECTION}/uploads/{served.post(f'{COLLECTION}/uploads').json()['id']}"
    served.send("PUT", path, content=gzip.compress(b'[{"id": "b", "text": "x"}]'.ljust(n)))
    while (found := served.get(path).json())["status"] == "indexing":
        time.sleep(0.02)
    if found["error"]:
        raise SacError(found["error"])


@refuses("sac_ingest.DROPPED_BYTES", lowered=100_000)
def dropped(world, n):
    import boto3
    from moto import mock_aws

    from sac_ingest.hosted import drop
    from sac_ingest.hosted.bucket import Bucket

    # As a context manager it would empty moto, whose state this process's local stack shares.
    mock = mock_aws()
    mock.start(reset=False)
    try:
        s3 = boto3.client("s3")
        s3.create_bucket(Bucket=(name := f"trial-{uuid.uuid4().hex}"))
        s3.put_object(Bucket=name, Key="drop/a.json", Body=RECORD.ljust(n))
        drop.settle("drop/a.json", world.client.services.writer, Bucket(s3, name))
        key = statuses.file_key("default", "drop/a.json")
        stored = s3.get_object(Bucket=name, Key=key)["Body"].read()
    finally:
        mock.stop(remove_data=False)
    if error := statuses.decode(stored, statuses.FileStatus).error:
        raise SacError(error)


@refuses("sac_ingest.INDEXING_SECONDS", slack=0.1, says="ran out of time")
def indexing(world, n):
    status = statuses.FileStatus(file="a.json", status="indexing", updated=time.time() - n)
    key = statuses.file_key("default", "a.json")
    world.client.services.store.put(key, msgspec.json.encode(status))
    if error := world.call("GET", f"{COLLECTION}/files")["files"][0]["error"]:
        raise SacError(error)


@refuses("sac_ingest.UPLOADED_FILE_BYTES", quick=100_000)
def uploaded_file(world, n):
    if error := world.served.upload("a.json", RECORD.ljust(n))["error"]:
        raise SacError(error)


@refuses("sac_ingest.UPLOADED_PATH_CHARACTERS")
def uploaded_path(world, n):
    world.call("POST", f"{COLLECTION}/uploads", {"file": "a.md".rjust(n, "a")})
