"""Markdown, kept as it was written. Front matter gives the title, the date and fields."""

import re
from collections.abc import Iterator
from typing import Any

from sac_ingest import dates
from sac_ingest.file import File, clean
from sac_ingest.formats.text import typed_text
from sac_ingest.items import Item, Note
from sac_ingest.records import numbers
from sac_ingest.records.columns import field_name, is_code
from sac_sdk.documents import Scalar, Value

_FRONT_MATTER = re.compile(r"\s*---\n(\w.{0,20000}?\n)(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)
_DATE_KEYS = ("published", "date", "pubdate", "created")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?", re.ASCII)
_TITLE_WITHIN = 5_000


def read(file: File) -> Iterator[Item]:
    text = body = typed_text(file)
    fields: dict[str, Value] = {}
    if front := _FRONT_MATTER.match(text):
        fields = _front_matter(front[1])
        if fields:
            body = text[front.end() :]
            # Without its closing dashes, which would make a heading of its last line.
            text = f"{front[1]}\n{body.lstrip()}"
        else:
            yield Note("Its front matter is not YAML, so it was read as text.")
    title = str(fields.pop("title", "")) or first_heading(body)
    written = next((fields.pop(key) for key in _DATE_KEYS if key in fields), None)
    published = dates.day(written, file.options.date_order)
    if written and not published:
        yield Note(
            f'It is undated, as "{written}" is no date or could be either of two. '
            "Write it as YYYY-MM-DD, or pass --date-order dmy or mdy."
        )
    fields = {field_name(name): value for name, value in fields.items()}
    yield file.document(text, title, published, fields)


def first_heading(text: str) -> str | None:
    from markdown_it import MarkdownIt

    tokens = iter(MarkdownIt().parse(text[:_TITLE_WITHIN]))
    if not any(token.type == "heading_open" for token in tokens):
        return None
    return "".join(part.content for part in next(tokens).children or [] if part.type != "image")


def _front_matter(source: str) -> dict[str, Value]:
    import yaml

    try:
        # YAML's own types would make 7 of 007, and false of "no".
        root = yaml.compose(source, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    fields: dict[str, Value] = {}
    for key, node in root.value if isinstance(root, yaml.MappingNode) else ():
        listed = isinstance(node, yaml.SequenceNode)
        items = node.value if listed else [node]
        if (
            items
            and all(isinstance(x, yaml.ScalarNode) for x in (key, *items))
            and (listed or node.value)
        ):
            name = clean(key.value).lower()
            values = list(dict.fromkeys(_typed(name, items)))
            fields[name] = values if listed else values[0]
    return fields


def _typed(name: str, nodes: list[Any]) -> list[Scalar]:
    """Numbers, if all are plainly numbers and none is in quotes."""
    words = name == "title" or name in _DATE_KEYS or is_code(name)
    if words or not all(not node.style and _NUMBER.fullmatch(node.value) for node in nodes):
        return [clean(node.value) for node in nodes]
    return [numbers.value(node.value) for node in nodes]
