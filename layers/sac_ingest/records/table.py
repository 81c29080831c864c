"""Records to documents, in two passes: one finds the columns' types, and one converts."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, get_args
from urllib.parse import quote

from sac_ingest import limits
from sac_ingest.file import File, clean
from sac_ingest.items import Failure, Item, Note, Row
from sac_ingest.options import Kind, Role
from sac_ingest.records.columns import STRUCK, Cell, Column, Written, field_name
from sac_sdk.documents import Document, Value

KEPT_BYTES = 50_000_000  # records that take no more are kept for the second pass, not read again
CELL_BYTES = 200  # what Python adds to a cell's text

# The columns that play each role, best first. Only one with the role's own name is used up.
_NAMES: dict[Role, tuple[str, ...]] = {
    "id": ("id", "_id"),
    "url": ("url", "link"),
    "title": ("title", "name", "subject", "headline"),
    "text": ("text", "body", "content", "contents"),
    "published": ("published", "published_at", "publication_date", "date", "created_at", "created"),
}
ROLE_NAMES = {name for names in _NAMES.values() for name in names}


class Record(NamedTuple):
    place: str  # such as "line 14"
    cells: dict[str, Cell | list[Cell]]  # without the empty ones
    shown: Mapping[str, str] = {}  # numbers as a sheet formats them
    items: Sequence[str] = ()  # a line for each object in its lists, whose values `cells` pools
    table: str = ""  # which of a sheet's tables it is in


Records = Callable[[], Iterator[Record | Failure | Note]]


def label(header: str) -> str:
    """One name for "Unit Price", "UNIT PRICE" and "unit_price"."""
    return re.sub(r"[\W_]+", "_", clean(header).lower()).strip("_")


def documents(
    file: File,
    records: Records,
    *,
    part: str = "",
    point_is_usual: bool = True,
    exact: bool = False,
) -> Iterator[Item]:
    """With `exact`, a record that has a `text` is a document already, and keeps it as it is."""
    tables: dict[str, _Table] = {}
    kept: list[Record | Failure | Note] = []
    size = 0  # roughly what the records so far take in memory
    for record in records():
        size += CELL_BYTES
        if isinstance(record, Record):
            if record.table not in tables:
                tables[record.table] = _Table(file, part, exact)
            size += tables[record.table].observe(record)
        if size <= KEPT_BYTES:
            kept.append(record)
        else:
            kept.clear()
    notes = (note for table in tables.values() for note in table.settle(point_is_usual))
    yield from map(Note, dict.fromkeys(notes))
    for record in kept or records():
        if isinstance(record, Record):
            yield tables[record.table].convert(record, one_of_several=len(tables) > 1)
        else:
            yield record


class _Table:
    def __init__(self, file: File, part: str, exact: bool) -> None:
        self.file, self.part, self.exact = file, part, exact
        self.chosen = {label(name): use for name, use in file.options.columns.items()}
        self.columns: dict[str, Column] = {}
        self.roles: dict[Role, list[str]] = {}
        self.used_up: set[str] = set()
        self.placed: set[str] = set()  # the columns that a document shows outside its fields
        self.crowded = False
        self.wordy: dict[str, None] = {}  # the columns that hold several words

    def observe(self, record: Record) -> int:
        """Gives roughly the bytes that it takes."""
        size = sum(map(len, record.items))
        for name, value in record.cells.items():
            column = self.columns.get(name) or self._add(name)
            for cell in value if isinstance(value, list) else [value]:
                text = cell.text if isinstance(cell, Written) else cell
                size += CELL_BYTES + (len(text) if isinstance(text, str) else 0)
                if column:
                    column.observe(cell, record.place)
                    if isinstance(text, str) and " " in text:
                        self.wordy[name] = None
        return size

    def _add(self, name: str) -> Column | None:
        if len(self.columns) >= limits.COLUMNS and name.lower() not in _NAMES:
            self.crowded = True
            return None
        use = self.chosen.get(label(name)) or (label(name) if label(name) in _NAMES else None)
        kind: Kind | None = None
        if use in ("date", "published"):
            kind = "date"
        elif use:
            kind = "number" if use == "number" else "keyword"
        self.columns[name] = Column(name, kind)
        return self.columns[name]

    def settle(self, point_is_usual: bool) -> Iterator[str]:
        shown = {style for column in self.columns.values() if (style := column.shown_style())}
        for column in self.columns.values():
            if note := column.settle(self.file.options, shown, point_is_usual):
                yield note
            elif label(column.name) in _NAMES["published"] and (held := column.in_place_of_dates()):
                yield (
                    f'Column "{column.name}" holds {held}, so it dates no document. '
                    "If they stand for dates, save them as YYYY-MM-DD."
                )
        if self.crowded:
            yield f"Only its first {limits.COLUMNS} columns are fields. The text has them all."
        labels = {name: label(name) for name in self.columns}
        for name in self.chosen.keys() - labels.values():
            yield f'It has no column "{name}". Its columns: {", ".join(self.columns)}.'
        for role in get_args(Role):
            chosen = [name for name in labels if self.chosen.get(labels[name]) == role]
            usual = [
                name
                for wanted in _NAMES[role]
                for name in labels
                if wanted in (labels[name], name) and labels[name] not in self.chosen
                if role != "published" or self.columns[name].kind == "date"
            ]
            # Records of one file may spell a name in several ways.
            best = [name for name in usual if labels[name] == labels[usual[0]]]
            self.roles[role] = chosen or best
            self.used_up.update(name for name in self.roles[role] if role in ("text", labels[name]))
        # Titles are searched anyway, and ids and addresses are not words.
        self.placed = self.used_up | {*self.roles["title"], *self.roles["id"], *self.roles["url"]}
        ready = self.exact and "text" in self.roles["text"]
        # Text that is posted, with no file behind it, or that the user chose, stays as it is too.
        self.exact = ready or not self.file.name or "text" in self.chosen.values()
        unsearched = [
            x for x in self.wordy if x not in self.placed and self.columns[x].kind != "date"
        ]
        if self.exact and self.file.name and self.roles["text"] and unsearched:
            yield (
                f"Filters see {', '.join(unsearched)}, but search sees only titles and texts. "
                "Pass --column NAME=text for each column that should be in the text."
            )

    def convert(self, record: Record, one_of_several: bool) -> Document | Row:
        fields: dict[str, Value] = {"sheet": self.part} if self.part else {}
        if one_of_several:
            fields["table"] = record.table
        words: dict[str, str] = {}
        for name, value in record.cells.items():
            column = self.columns.get(name) or Column(name)
            if isinstance(value, list):
                pairs = [column.convert(cell) for cell in value]
                typed: Value | None = [item for item, _ in pairs if item is not None] or None
                words[name] = ", ".join(text for _, text in pairs)
            else:
                typed, words[name] = column.convert(value)
            if typed is not None and name in self.columns and name not in self.used_up:
                fields[field_name(name)] = typed
        found = {
            role: next((words[name] for name in names if name in words), "")
            for role, names in self.roles.items()
        }
        for role in ("id", "url"):  # a record that is struck out is still the same record
            if struck := STRUCK.fullmatch(found[role]):
                found[role] = struck[1]
        if len(self.roles["text"]) > 1:
            found["text"] = "\n\n".join(words[name] for name in self.roles["text"] if name in words)
        document = Document(
            id=found["id"],
            url=found["url"] or None,
            title=found["title"],
            text=self._text(found["text"], record, words),
            published=self._published(record),
            fields=fields,
        )
        if found["id"] and self.roles["text"]:
            document.url = document.url or row_url(self.file.url, document.id)
            return document
        document.title = document.title or clean(Path(self.file.name).stem)
        key = found["id"] or found["url"] or repr(sorted(words.items()))
        return Row(document, hashlib.sha256(f"{self.part}\n{key}".encode()).hexdigest())

    def _text(self, own: str, record: Record, words: dict[str, str]) -> str:
        """Its own text, and a line for each other cell, so that all of its words are found."""
        if own and self.exact:
            return own
        names = [name for name in words if not own or name not in self.placed]
        lines = [f"{name}: {record.shown.get(name) or words[name]}" for name in names]
        if record.items:
            pooled = (at for at, name in enumerate(names) if isinstance(record.cells[name], list))
            at = next(pooled, len(lines))
            lines[at:at] = record.items
        return "\n\n".join(filter(None, [own, "\n".join(lines)]))

    def _published(self, record: Record) -> str | None:
        for name in self.roles["published"]:
            if isinstance(cell := record.cells.get(name), str | Written):
                moment, _ = self.columns[name].convert(cell)
                return str(moment)[:10] if moment else None
        return None


def row_url(file_url: str, row_id: str) -> str | None:
    return f"{file_url}#{quote(row_id, safe='')}" if file_url else None
