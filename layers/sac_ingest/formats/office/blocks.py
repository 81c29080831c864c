"""anydoc's model of a document, as Markdown.

anydoc's own Markdown has emphasis, links and escapes, so a quote would not read as the page does.
"""

import re
from collections.abc import Iterator

import anydoc

from sac_ingest import limits
from sac_ingest.formats.office import marks
from sac_ingest.formats.pipes import pipe_table
from sac_ingest.formats.text.code import fenced
from sac_sdk.documents import PAGE_BREAK
from sac_sdk.errors import TooLarge
from sac_sdk.pure.structure import NUMBER_WORD

_SPACES = re.compile(r"[ \t\xa0]{2,}|[\t\xa0]")
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90},
    **{"l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


class Writer:
    def __init__(self, document: anydoc.Document, kind: str) -> None:
        self._document, self._kind, self._slides = document, kind, kind in ("ppt", "odp")
        self._footnotes = {note.id: n for n, note in enumerate(document.notes, 1)}
        self._cells = 0  # how many cells deep it is writing
        self.first_heading: str | None = None

    def markdown(self) -> str:
        parts = list(self._blocks(self._document.blocks))
        notes = (" ".join(self._blocks(note.blocks)) for note in self._document.notes)
        parts.append("\n".join(f"{n}. {note}" for n, note in enumerate(notes, 1)))
        pages = "\n\n".join(parts).split(marks.NEXT_SLIDE)
        return f"\n{PAGE_BREAK}\n".join(page.strip("\n") for page in pages)

    def _blocks(self, blocks: list[anydoc.Block]) -> Iterator[str]:
        return filter(None, map(self._block, blocks))

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                return self._heading(block)
            case "paragraph":
                return self._words(block.content or [])
            case "list" if listed := block.list:
                return "\n".join(self._items(listed)).strip("\n")
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote":
                text = "\n\n".join(self._blocks(block.blocks or []))
                return f"Notes: {text}" if self._slides and text else text
            case "code_block":
                code = marks.resolved(block.text or "")
                # In Word it is only a style, which forms use too, and `fields` skips a fence.
                return _SPACES.sub(" ", code) if self._kind == "docx" else fenced(code)
            case "math":
                return f"$${marks.resolved(block.text or '')}$$"
        return ""

    def _heading(self, block: anydoc.Block, number: str = "") -> str:
        text = self._inlines(block.content or [])
        if marks.WORDS_START in text:
            number, _, text = text.partition(marks.WORDS_START)
        label, words = number.split(), " ".join(marks.resolved(text).split())
        if self._cells or not words:
            return " ".join([*label, words]).strip()
        self.first_heading = self.first_heading or words
        level = 1 if self._slides else min(block.level or 1, 6)
        return " ".join(["#" * level, *label, words]) + NUMBER_WORD * len(label)

    def _words(self, inlines: list[anydoc.Inline]) -> str:
        text = _SPACES.sub(" ", marks.resolved(self._inlines(inlines))).strip()
        if not text and self._cells:
            return " ".join(inline.alt or "" for inline in inlines).strip()
        return text.replace(" \n", "\n").replace("\n ", "\n")

    def _inlines(self, inlines: list[anydoc.Inline]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                text, style = inline.text or "", inline.style
                return marks.struck(text) if style and style.strike else text
            case "link":
                return self._inlines(inline.content or [])
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return marks.BOXES[bool(inline.checked)]
            case "note_ref" if inline.note_id in self._footnotes:
                return f"[{self._footnotes[inline.note_id]}]"
        return ""

    def _items(self, listed: anydoc.List) -> Iterator[str]:
        for position, item in enumerate(listed.items, listed.start):
            label = item.marker_label or _label(listed.marker, position)
            blocks = item.blocks
            if blocks and blocks[0].kind == "heading":
                heading = self._heading(blocks[0], "" if listed.marker == "bullet" else label)
                yield "\n" + "\n\n".join([heading, *self._blocks(blocks[1:])])
                continue
            text = "\n".join(self._blocks(blocks))
            # A list that starts below its first level stands in items that the page does not show.
            if blocks and blocks[0].kind == "list":
                yield text
            elif text:
                yield f"{label} " + re.sub(r"\n(?=[^\n#])", "\n" + " " * (len(label) + 1), text)

    def _table(self, table: anydoc.Table) -> str:
        grid = table.grid
        if sum(map(len, grid)) > limits.TABLE_CELLS:
            raise TooLarge(f"A table in it has over {limits.TABLE_CELLS:,} cells.")
        cells = {
            (top, left): cell.blocks
            for top, row in enumerate(grid)
            for left, slot in enumerate(row)
            if (cell := slot.cell)
        }
        inside = [block for blocks in cells.values() for block in blocks]
        if len(cells) < 2 or (any(map(_lays_out_a_page, inside)) and not self._is_headed(table)):
            return "\n\n".join(self._blocks(inside))
        self._cells += 1
        texts = {place: " ".join(self._blocks(blocks)) for place, blocks in cells.items()}
        self._cells -= 1
        # A merged cell is repeated in each place that it covers, so every row stands alone.
        rows = [
            [
                texts.get((top, left)) or texts.get((slot.origin_row, slot.origin_col), "")  # type: ignore[arg-type]
                for left, slot in enumerate(row)
            ]
            for top, row in enumerate(grid)
        ]
        if sum(len(text) for row in rows for text in row) > 50 * limits.TABLE_CELLS:
            raise TooLarge(f"A table in it has as much text as over {limits.TABLE_CELLS:,} cells.")
        return "; ".join(map(" ".join, rows)) if self._cells else pipe_table(rows)

    def _is_headed(self, table: anydoc.Table) -> bool:
        """anydoc guesses at a header. Word says when there is one."""
        if self._kind != "docx":
            return bool(table.header_rows)
        blocks = (block for slot in table.grid[0] if slot.cell for block in slot.cell.blocks)
        return any(marks.HEADER_ROW in self._inlines(block.content or []) for block in blocks)


def _lays_out_a_page(block: anydoc.Block) -> bool:
    return block.kind == "table" or (block.kind == "heading" and (block.level or 1) <= 3)


def _label(marker: str, position: int) -> str:
    if marker == "bullet":
        return "-"
    if marker == "decimal" or not 0 < position < 4000:
        return f"{position}."
    if marker.endswith("alpha"):
        rounds, letter = divmod(position - 1, 26)
        text = chr(ord("a") + letter) * (rounds + 1)  # Word goes on from z with aa, bb
    else:
        text = ""
        for numeral, value in _ROMAN.items():
            times, position = divmod(position, value)
            text += numeral * times
    return f"{text.upper() if marker.startswith('upper') else text}."
