"""One pass through everything that makes a function call AWS or OpenSearch, or load a library."""

import io
import uuid
from pathlib import Path

import docx
import openpyxl
import pptx
import urllib3
from opensearchpy import OpenSearch

from sac import Client
from sac_sdk.semantic.packs import unpack
from tests.fixtures.api import Served
from tests.fixtures.ingest import scanned, zipped
from tests.fixtures.model import Say, run

PROGRAM = """
def quoted(doc):
    emit([{"id": doc["id"], "source": doc["id"], "quote": doc["text"][:5]}], key="id")
parallel(quoted, scan(limit=2))
"""
PDF = (
    b"%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources"
    b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 39>>stream\nBT /F 12 Tf 9 50 Td (Otters swim.)Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\n%%EOF"
)


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def one_file_of_each_format():
    letter, sheet, slides = docx.Document(), openpyxl.Workbook(), pptx.Presentation()
    letter.add_paragraph("Otters swim.")
    sheet.active.append(["animal", "does"])
    sheet.active.append(["Otters", "swim"])
    slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "Otters swim."
    return {
        "a.csv": b"animal,does\nOtters,swim\n",
        "a.docx": saved(letter),
        "a.eml": b"Subject: Otters\n\nOtters swim.",
        "a.html": b"<p>Otters swim.</p>",
        "a.md": b"---\ntitle: Otters\n---\n# Otters\nOtters swim.",
        "a.pdf": PDF,
        "a.png": scanned("Otters swim in rivers."),
        "a.pptx": saved(slides),
        "a.rst": b"Otters\n======\n\nOtters swim.",
        "a.xlsx": saved(sheet),
        "a.zip": zipped({"a.txt": "Otters swim."}),
    }


def toy_model(kind, parent: Path):
    """A folder with an ONNX model of five words, to which "pivot" means "hinge"."""
    weights = unpack((Path(__file__).parents[1] / f"formats/model-1-{kind}.msgpack").read_bytes())
    (folder := parent / kind).mkdir()
    (folder / "model.onnx").write_bytes(weights.graph)
    (folder / "tokenizer.json").write_bytes(weights.tokenizer)
    return str(folder)


def tour(stack, home: Path, files):
    name = f"tour-{uuid.uuid4().hex[:6]}"
    with Client(environ=stack.environment, collection=name, home=home) as client:
        documents(stack, client, home, files)
        runs(stack, client)
        review(stack, client)
        programs(client)
        attached(stack, client)
        semantic(client, home)
        client.api.call("DELETE", f"/v1/collections/{name}")
    for page, kind in {"/": "text/html", "/openapi.json": "application/json"}.items():
        reply = urllib3.request("GET", stack.url + page, timeout=60)
        assert reply.status == 200 and reply.headers["Content-Type"].startswith(kind)


def documents(stack, client, home, files):
    name = client.collection
    for file, data in files.items():
        stack.s3.put_object(Bucket=stack.bucket, Key=f"drop/{name}/{file}", Body=data)
    stack.files.settle()
    statuses = client.api.call("GET", f"/v1/collections/{name}/files")["files"]
    assert [(each["status"], each["error"]) for each in statuses] == [("done", None)] * len(files)
    assert len(client.search("otters", k=50)) == len(files)
    stack.s3.put_object(Bucket=stack.bucket, Key=f"drop/{name}/gone.md", Body=b"Gone.")
    stack.files.settle()
    # What was read of it must go with it.
    stack.model.script('{"gone": true}')
    assert not client.run(code="extract(search('gone'), 'Is it gone?', {'gone': bool})").error
    stack.s3.delete_object(Bucket=stack.bucket, Key=f"drop/{name}/gone.md")
    # Too large for a request, and for an invocation of the indexer.
    (home / "large.md").write_text("Beavers " + " " * 6_500_000 + "build.")
    assert not client.ingest(home / "large.md").failed
    stack.files.settle()
    assert len(client.search("beavers")) == 1 and not client.search("gone")
    (home / "de.md").write_text("Die Häuser.", "utf-8")
    for reread in (False, True):
        client.ingest(home / "de.md", collection=f"{name}-de", language="german", reread=reread)
    assert client.search("Haus", collection=f"{name}-de")
    client.api.call("DELETE", f"/v1/collections/{name}-de")


def runs(stack, client):
    key = client.api.call("POST", "/v1/keys", {"name": "metered", "daily_tokens": 1_000_000})
    with Client(stack.url, key["key"], collection=client.collection) as metered:
        extract = "extract(search('otters', k=1), 'Does it swim?', {'swims': 'boolean'})"
        stack.model.script(run(PROGRAM + extract), Say('{"swims": true}'), "They swim.")
        asked = metered.submit({"question": "What do otters do?"})
        assert (asked.status, asked.answer, asked.row_count) == ("completed", "They swim.", 2)
        stack.model.script("Yes.")
        inline = {"question": "Really?", "collection": client.collection}
        assert metered.api.call("POST", "/v1/runs", inline)["answer"] == "Yes."
    assert client.runs(1) and client.api.call("GET", "/v1/audit", query={"limit": 1})
    client.api.call("DELETE", f"/v1/runs/{asked.id}")
    client.api.call("DELETE", f"/v1/keys/{key['id']}")
    tools = urllib3.request(
        "POST",
        f"{stack.url}/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        headers={
            "Authorization": f"Bearer {stack.key}",
            "Accept": "application/json, text/event-stream",
        },
        timeout=60,
    )
    assert tools.json()["result"]["tools"]


def review(stack, client):
    """Upload a file, draw its page, confirm a cell, and export that."""
    host, name = Served(None, stack.url, stack.model), client.collection
    host.key, source = stack.key, "upload:///b.pdf"
    with host.http:
        assert host.upload("b.pdf", PDF, name)["documents"] == 1
        page = host.post(f"/v1/collections/{name}/page", {"source": source, "spans": [[0, 6]]})
        assert page.json()["boxes"], page.text
        row = {"does": "swim", "source": source, "quote": "Otters swim"}
        path = f"/v1/runs/{client.run(code=f'emit([{row}])').id}"
        verdict = {"row": 0, "column": "does", "verdict": "confirmed"}
        host.send("PUT", f"{path}/verdicts", verdict).raise_for_status()
        book = host.get(f"{path}/rows?format=xlsx", headers={"Accept": "application/octet-stream"})
        assert "Verdicts" in openpyxl.load_workbook(io.BytesIO(book.content))


def programs(client):
    path = f"/v1/programs/{client.collection}"
    client.api.call("PUT", path, {"code": PROGRAM, "collection": client.collection})
    assert client.submit({"program": client.collection, "diff": True}).findings["diff"]
    mapped = PROGRAM.replace("parallel(quoted, scan(limit=2))", "map_docs(quoted, 'otters')")
    client.api.call("PUT", path, {"code": mapped, "collection": client.collection})
    for _ in ("a baseline", "the one that replaces it"):
        assert client.submit({"program": client.collection}).status == "completed"
    client.api.call("DELETE", path, query={"collection": client.collection})


def attached(stack, client):
    index, name = f"theirs-{client.collection}", f"{client.collection}-theirs"
    with OpenSearch(stack.index_url, timeout=60) as cluster:
        # Enough of them that a scan must scroll.
        notes = [{"body": "Herons wade."}] + [{"body": "Gulls cry."}] * 1200
        cluster.bulk(body=[x for n in notes for x in ({"index": {}}, n)], index=index, refresh=True)
        source = {"query": {"match": {"body": "{{query}}"}}}
        cluster.put_script(id=index, body={"script": {"lang": "mustache", "source": source}})
        try:
            path = f"/v1/collections/{name}"
            client.api.call("POST", f"{path}/attach", {"index": index, "template": index})
            found = client.run(code="len(search('herons') + scan())", collection=name)
            assert found.steps[0].output.strip().endswith("1202"), found.steps[0]
            client.api.call("DELETE", path)
        finally:
            cluster.indices.delete(index=index)
            cluster.delete_script(id=index)


def semantic(client, home):
    name = f"{client.collection}-meanings"
    notes = [{"id": word, "text": f"The {word}."} for word in ("battery", "hinge", "cable")]
    client.ingest(*notes, collection=name, embedder=toy_model("embedder", home))
    assert client.search("pivot", k=1, mode="semantic", collection=name)[0]["id"] == "hinge"
    client.api.call("DELETE", f"/v1/collections/{name}")
