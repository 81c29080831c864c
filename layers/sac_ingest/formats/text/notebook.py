"""Jupyter notebooks: their prose, their code, and what the code printed."""

import json
from collections.abc import Iterator
from typing import Any

from sac_ingest.file import File, parsing
from sac_ingest.formats.text.code import fenced
from sac_ingest.formats.text.markdown import first_heading
from sac_ingest.items import Item, Note


def read(file: File) -> Iterator[Item]:
    parts: list[str] = []
    pictures = False
    with parsing("a notebook of format 4"):
        notebook = json.loads(file.text())
        about = notebook.get("metadata", {})
        language = about.get("language_info", {}).get("name", "")
        for cell in notebook["cells"]:
            source = _joined(cell.get("source", ""))
            parts.append(source if cell["cell_type"] == "markdown" else fenced(source, language))
            outputs = cell.get("outputs", [])
            parts += map(_output, outputs)
            kinds = [kind for output in outputs for kind in output.get("data", {})]
            pictures |= "attachments" in cell or any(kind.startswith("image/") for kind in kinds)
        text = "\n\n".join(filter(None, map(str.strip, parts)))
        title = str(about.get("title") or first_heading(text) or "")
    if pictures:
        yield Note("Its plots and pictures were not read.")
    yield file.document(text, title)


def _output(output: dict[str, Any]) -> str:
    data = output.get("data", {})
    if "text/markdown" in data:
        return _joined(data["text/markdown"])
    if "<table" in (html := _joined(data.get("text/html", ""))):
        from sac_ingest.formats import markup

        return markup.to_markdown(markup.parse(html))
    if "ename" in output:
        return fenced(f"{output['ename']}: {output.get('evalue', '')}", "output")
    return fenced(_joined(output.get("text") or data.get("text/plain", "")), "output")


def _joined(lines: str | list[str]) -> str:
    return "".join(lines).replace("\r\n", "\n")
