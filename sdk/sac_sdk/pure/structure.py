"""Reads the structure of a text: headings, tables and labelled values.

Everything works on lines, as Monty's offsets into a string cost time in proportion to its length.
"""

import re
from typing import Any

_UNDERLINES = {"=": 1, "-": 2, "~": 3, "^": 4}
_OPENERS = "#`=-~^"
_BULLETS = ("- ", "* ", "+ ", "• ")
_NUMBERED = re.compile(r"[0-9]+[.)] ")
_BREAK = re.compile(r"<[bB][rR] ?/?>")
# Ingest ends a heading's line with one of these for each word of its automatic number.
NUMBER_WORD = "\u2002"
_LABEL_WORDS = 6
_LABEL_CHARACTERS = 60


def sections(doc: dict[str, Any] | str) -> list[dict[str, Any]]:
    """[{heading, level, text}], text with its heading and subsections

    Reads `#` headings and underlined ones (=== is level 1, --- level 2) outside code fences, from
    a document, a section or a string. The list is flat and in order, and each text is exact. Text
    before the first heading is a section with heading "" and level 0. Where Word numbers a heading
    automatically, the number is in `number` and `text`, but not in `heading`.

    Example:
        for section in sections(fetch("https://acme.example/notices/1")[0]):
            print(section["level"], section["heading"])
    """
    lines = _lines(doc, "sections")
    marks = headings(lines)
    ends = [len(lines)] * len(marks)
    unended: list[int] = []
    for n, mark in enumerate(marks):
        while unended and marks[unended[-1]][1] >= mark[1]:
            ends[unended.pop()] = mark[0]
        unended.append(n)

    opening = "\n".join(lines[: marks[0][0] if marks else len(lines)]).strip()
    found = [{"heading": "", "level": 0, "text": opening}] if opening else []
    for n, (start, level, heading) in enumerate(marks):
        text = "\n".join(lines[start : ends[n]]).strip()
        found.append({"heading": heading, "level": level, "text": text})
        numbered = len(lines[start]) - len(lines[start].rstrip(NUMBER_WORD))
        if numbered:
            words = heading.split(" ")
            found[-1]["heading"] = " ".join(words[numbered:])
            found[-1]["number"] = " ".join(words[:numbered])
    return found


def tables(doc: dict[str, Any] | str) -> list[list[dict[str, Any]]]:
    """per table, [{cells: {header: value}, quote}]

    Reads tables whose cells are separated by `|`. `quote` is the row's exact text. Bold marks
    around a header or a cell are dropped, `<br>` becomes a line break, and a missing cell is "".
    A column with no header goes by its number, from 0; so do all if no `---` line follows the
    first row. A repeated header becomes "Name 2". Grids drawn with `+---+` are not understood.

    Example:
        for table in tables(fetch("https://bolt.example/recalls")[0]):
            for row in table:
                print(row["cells"]["Model"], row["quote"])
    """
    lines = _lines(doc, "tables")
    found = []
    n = 0
    while n < len(lines):
        line = lines[n]
        if "|" not in line:
            n = _fence_end(lines, n) + 1 if "```" in line or "~~~" in line else n + 1
            continue
        rows, n = _table_rows(lines, n)
        ruled = [place for place, row in enumerate(rows) if _is_rule(row)]
        if ruled and ruled[0] > 0:
            rule = rows[ruled[0]]
            header = _header(_cells(rows[ruled[0] - 1], rule))
            body = [row for row in rows[ruled[0] + 1 :] if not _is_rule(row)]
            found.append([_row(row, header, rule) for row in body])
        elif len(rows) > 1 and all(" | " in row or row.strip()[0] == "|" for row in rows):
            found.append([_row(row, []) for row in rows if not _is_rule(row)])
    return found


def fields(text: dict[str, Any] | str, items: bool = False) -> dict[str, Any]:
    """{label: exact value}, from "Label: value" or a label line above; first wins; items: as lists

    Takes a string, a section or a document. Labels may be bold or in a list, and a row of two
    cells counts too. A value runs on to the next blank line or label, and keeps its line breaks
    and bullets so that it can be quoted. With `items=True` every value is a list of exact texts:
    a list's items without their bullets or numbers, or else the one value. Where a label repeats,
    call this on each section.

    Example:
        print(fields("**Risk:** high\\n\\nFixed in\\n* 2.1\\n* 3.0"))
        print(fields("Fixed in\\n* 2.1\\n* 3.0", items=True)["Fixed in"])
    """
    lines = _lines(text, "fields")
    found: dict[str, Any] = {}
    n, opens = 0, True
    while n < len(lines):
        line = lines[n].strip()
        n += 1
        if not line or line[0] == "#" or (line[0] in _OPENERS and _is_underline(line)):
            opens = True
            if line[:3] == "~~~" and (n < 2 or not lines[n - 2].strip()):
                n = _fence_end(lines, n - 1) + 1
            continue
        if line[:3] in ("```", "~~~"):
            n = _fence_end(lines, n - 1) + 1
            continue
        below = lines[n].strip() if n < len(lines) else ""
        if below and below[0] in _OPENERS and _is_underline(below) and opens:
            continue
        label, value = _labelled(line)
        if not label and opens and _is_label_line(line, below or _list_start(lines, n)):
            label = _plain(line)
        opens = False
        if label:
            in_list = line.startswith(_BULLETS)
            cell = value if line[0] == "|" else ""  # it ends at its `|`
            value, end, n = _value(lines, n, value, in_list)
            if cell:
                value, end = cell, len(lines)
            opens = True
            if label not in found:
                found[label] = _items(value, lines, end, in_list) if items else value
    return found


def headings(lines: list[str]) -> list[tuple[int, int, str]]:
    """Each heading's first line, level and words."""
    marks: list[tuple[int, int, str]] = []
    free = _front_matter_end(lines)  # the first line that is not part of a heading or a fence
    for n, raw in enumerate(lines):
        line = raw.strip()
        if not line or line[0] not in _OPENERS or n < free or raw.startswith(("    ", "\t")):
            continue
        if line[0] == "#":
            words = line.lstrip("#")
            level = len(line) - len(words)
            if level <= 6 and words[:1].isspace():
                closed = words.rstrip("#")
                marks.append((n, level, _plain(closed if closed[-1] == " " else words)))
                free = n + 1
            continue
        start = _underlined_start(lines, n, free) if _is_underline(line) else n
        if start < n:
            words = " ".join([one.strip() for one in lines[start:n] if one.strip() != line])
            marks.append((start, _UNDERLINES[line[0]], _plain(words)))
            free = n + 1
        elif line[:3] in ("```", "~~~"):
            free = _fence_end(lines, n) + 1
    return marks


def _lines(doc: Any, function: str) -> list[str]:
    text = doc.get("text") if isinstance(doc, dict) else doc
    if not isinstance(text, str):
        raise TypeError(
            function + "() takes one string, or one dict with text. A hit has none: fetch() it."
        )
    return text.split("\n")


def _plain(text: str) -> str:
    text = text.strip()
    if len(text) > 4 and text[:2] in ("**", "__") and text[-2:] == text[:2]:
        return text if text[:2] in text[2:-2] else text[2:-2].strip()
    return text


def _front_matter_end(lines: list[str]) -> int:
    if len(lines) > 2 and lines[0].strip() == "---" and ":" in lines[1]:
        for n, line in enumerate(lines[1:100]):
            if line.strip() == "---":
                return n + 2
    return 0


def _fence_end(lines: list[str], start: int) -> int:
    """The line that closes a fence, or `start` if none opens there or it is never closed."""
    line = lines[start].strip()
    if line[:3] not in ("```", "~~~") or "`" in line.lstrip("`"):
        return start
    above = lines[start - 1].strip(" \r`~") if start else ""
    if line[0] == "~" and 0 < len(above) <= len(line):
        return start
    fence = line[: len(line) - len(line.lstrip(line[0]))]
    for n in range(start + 1, len(lines)):
        if fence in lines[n] and not lines[n].strip().strip(line[0]):
            return n
    return start


def _is_underline(line: str) -> bool:
    return len(line) >= 3 and line[0] in _UNDERLINES and not line.strip(line[0])


def _underlined_start(lines: list[str], n: int, free: int) -> int:
    """The first line of the heading that line `n` underlines, or `n` if it is only a rule."""
    underline = lines[n].strip()
    above = lines[n - 1].strip() if n > free else ""
    if not above or above.startswith(_BULLETS) or above[0] in "|>" or _is_underline(above):
        return n
    if underline[0] in "~^" and len(underline) < len(above):
        return n
    start = n - 1
    while start > free and n - start < 4 and lines[start - 1].strip():
        start -= 1
        if lines[start].strip() == underline:
            return start
    if start == n - 1 or (underline[0] == "=" and n - start < 4 and len(underline) > 40):
        return start
    return n - 1 if abs(len(underline) - len(above)) <= 2 or underline[0] == "=" else n


def _is_rule(row: str) -> bool:
    return "-" in row and not row.strip("|-:+ \t\r\f")


def _table_rows(lines: list[str], n: int) -> tuple[list[str], int]:
    """The rows from line `n` on, and the line after them. A cell may hold line breaks."""
    rows: list[str] = []
    closed = lines[n].strip()[0] == "|" and lines[n].strip()[-1] == "|"
    while n < len(lines) and "|" in lines[n]:
        end = n
        if closed and not lines[n].rstrip().endswith("|"):
            for later in range(n + 1, min(n + 40, len(lines))):
                line = lines[later].strip()
                if line[:1] == "#" or (line[:1] == "|" and len(line) > 1):
                    break
                if line[-1:] == "|":
                    end = later
                    break
        rows.append("\n".join(lines[n : end + 1]))
        n = end + 1
    return rows, n


def _cells(row: str, rule: str = "|") -> list[str]:
    """Under a rule with no outer `|`, a row that needs its first one begins with an empty cell."""
    row = row.strip().replace("\\|", "\0")
    if rule.lstrip()[0] == "|" or row.count("|") != rule.count("|"):
        row = row.removeprefix("|")
    row = row.removesuffix("|")
    if "<" in row:
        row = _BREAK.sub("\n", row)
    return [_plain(cell).replace("\0", "|") for cell in row.split("|")]


def _header(cells: list[str]) -> list[Any]:
    names: list[Any] = []
    seen: dict[str, int] = {}
    for cell in cells:
        name = " ".join(cell.replace("**", "").split())
        seen[name] = seen.get(name, 0) + 1
        if not name:
            names.append(len(names))
        else:
            names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return names


def _row(row: str, header: list[Any], rule: str = "|") -> dict[str, Any]:
    cells = {name: "" for name in header}  # noqa: C420
    for n, value in enumerate(_cells(row, rule)):
        if value or not header or n < len(header):
            cells[header[n] if n < len(header) else n] = value
    return {"cells": cells, "quote": row.strip()}


def _labelled(line: str) -> tuple[str, str]:
    """The label and value of a line that has both, or that ends in a colon."""
    if "|" in line and (line[0] == "|" or " | " in line):
        cells = _cells(line)
        if len(cells) == 2 and ": " not in cells[0] and not _is_rule(line):
            return (cells[0].rstrip(":"), cells[1]) if _is_label(cells[0]) else ("", "")
        if line[0] == "|":
            return "", ""
    if line.startswith(_BULLETS):
        line = line[2:].lstrip()
    label, colon, value = line.partition(":")
    if not colon or len(label) > _LABEL_CHARACTERS:
        label, colon, value = line.partition("：")
    if label[:2] in ("**", "__") and value[:2] == label[:2]:
        label, value = label[2:], value[2:]
    elif colon == ":" and value and not value[0].isspace():
        return "", ""
    label = _plain(label)
    return (label, value.strip()) if colon and _is_label(label) else ("", "")


def _is_label(text: str) -> bool:
    return (
        0 < len(text) <= _LABEL_CHARACTERS
        and text[0].isalnum()
        and len(text.split()) <= _LABEL_WORDS
        and ". " not in text
        and "](" not in text
    )


def _is_label_line(line: str, below: str) -> bool:
    label = _plain(line)
    if not _is_label(label) or label[-1] in ".,;!。" or label[0].islower() or ":" in label:
        return False
    if label != line:
        return True
    if not below or below[0] == "#" or len(label.split()) > 4 or _NUMBERED.match(label):
        return False
    return below.startswith(_BULLETS) or not _labelled(below)[0] or len(below) > _LABEL_CHARACTERS


def _after_blanks(lines: list[str], n: int) -> int:
    while n < len(lines) and not lines[n].strip():
        n += 1
    return n


def _list_start(lines: list[str], n: int) -> str:
    """The next line that is not blank, if it is a list's item."""
    n = _after_blanks(lines, n)
    return lines[n].strip() if n < len(lines) and _marker(lines[n]) else ""


def _value(lines: list[str], n: int, first: str, in_list: bool) -> tuple[str, int, int]:
    """A value that starts with `first` and runs on from line `n`, its end, and the next to read."""
    parts = [first] if first else []
    if not first and n + 1 < len(lines) and not lines[n].strip():
        n = _after_blanks(lines, n) if _list_start(lines, n) else n + 1
    listing = False
    while n < len(lines):
        line = lines[n].strip()
        if not line or line[0] in "#|" or line[:3] == "```" or _is_underline(line):
            break
        bullet = line.startswith(_BULLETS)
        if bullet and (first or in_list) and not lines[n][0].isspace():
            break
        listing = listing or bullet
        if _labelled(line)[0] and (parts or len(line) <= _LABEL_CHARACTERS) and not listing:
            break
        if not parts and (line[:2] == "**" and _plain(line) != line):
            break
        parts.append(lines[n])
        n += 1
    # Items of a list may have labels of their own, so they are read again.
    return "\n".join(parts).strip(), n, n - len(parts) if listing and not first else n


def _items(value: str, lines: list[str], n: int, in_list: bool) -> list[str]:
    """The items of a value that ends before line `n`. A list runs on over its blank lines."""
    own = value.split("\n") if value else []
    if own and _marker(own[0]):
        while n < len(lines):
            line, after_blank = lines[n], not lines[n - 1].strip()
            if line.strip() and not line[0].isspace():
                sibling = _marker(line) and line[0].isdigit() == own[0][0].isdigit()
                wrapped = not after_blank and line[0].isalnum() and not _labelled(line.strip())[0]
                if in_list or not (sibling or wrapped):
                    break
            own.append(line)
            n += 1
    # One number is no list: "3. März" is a date.
    numbered = len([line for line in own if _NUMBERED.match(line.lstrip())]) > 1
    found: list[list[str]] = []
    for line in own:
        marker = _marker(line) if numbered or not line.lstrip()[:1].isdigit() else 0
        if marker or not found:
            found.append([])
        found[-1].append(line.lstrip()[marker:] if marker else line)
    return ["\n".join(item).strip() for item in found]


def _marker(line: str) -> int:
    """The length of a line's bullet or number, or 0."""
    line = line.lstrip()
    number = _NUMBERED.match(line)
    return len(number.group()) if number else 2 if line.startswith(_BULLETS) else 0
