"""Cuts a document down to the lines that someone who writes a parser for it needs to see."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from sac_sdk.index.analysis import ranking, terms
from sac_sdk.prompt.layouts import EXAMINED, masked, shape
from sac_sdk.pure.structure import headings
from sac_sdk.text import tokens

GAP = "…"
WIDTH = 100
CELL_WIDTH = 32
CANDIDATES = 150
PROSE_LINES = 2
RULE = re.compile(r"[-=_~^*|:+ ]{3,}")
LABEL = re.compile(r"[-*+ ]*[^:.\[|]{1,40}(?::\**(?: |$)| \| [^|]*$)")
LONG_RUN = re.compile(r"([-=_~^])\1{5,}")
LINK = re.compile(r"(https?://[^/\s]{1,40}/)[^\s)>\]]{12,}")


@dataclass(eq=False)
class Unit:
    """Lines that are shown together or not at all."""

    start: int
    end: int
    text: str
    worth: float
    kind: tuple[str, str]  # the shape of its heading, and its own
    above: "Unit | None" = None  # its heading or header, which is shown if this is
    asked: frozenset[str] = frozenset()  # the question's words among its own

    def with_context(self) -> "list[Unit]":
        return [self, *self.above.with_context()] if self.above else [self]


def outline(texts: list[str], budget: int, question: str = "") -> str:
    """The first text in about `budget` tokens. The others show which lines are the template's."""
    pages = [text[:EXAMINED].replace("\r", "").split("\n") for text in texts]
    asked = {term for phrase in ranking(question) for term in phrase if not term.isdigit()}
    asked |= _numbered(question)
    units = list(_units(pages[0], Template(pages), asked))
    shown, end = [], 0
    for unit in _choose(_unrepeated(units), budget):
        skipped = pages[0][end : unit.start]
        if any(line.strip() for line in skipped):
            shown.append(GAP)
        elif skipped and shown:
            shown.append("")
        shown.append(unit.text)
        end = unit.end
    if any(line.strip() for line in pages[0][end:]) or len(texts[0]) > EXAMINED:
        shown.append(GAP)
    return "\n".join(shown)


def _choose(units: list[Unit], budget: int) -> list[Unit]:
    """The worthiest that fit. One that has words of the question not yet shown gains by it."""
    waiting = sorted(units, key=lambda unit: -unit.worth)[:CANDIDATES]
    chosen: dict[int, Unit] = {}
    covered: set[str] = set()
    while waiting:
        best = max(waiting, key=lambda unit: unit.worth + min(2, len(unit.asked - covered)) * 0.75)
        waiting.remove(best)
        needed = [one for one in best.with_context() if one.start not in chosen]
        cost = sum(tokens(one.text) + 2 for one in needed)
        if cost <= budget:
            budget -= cost
            chosen.update((one.start, one) for one in needed)
            covered |= best.asked
    return [chosen[start] for start in sorted(chosen)]


class Template:
    """How lines recur in pages of one layout."""

    def __init__(self, pages: list[list[str]]) -> None:
        self._often = max(2, len(pages) / 3)
        self._mostly = max(2, len(pages) * 0.7)
        self._openings = Counter(key for page in pages for key in {*map(_opening, page)})
        self._masked_lines = Counter(key for page in pages for key in {*map(_masked_line, page)})
        self._lines = Counter(key for page in pages for key in {*map(str.strip, page)})
        self._own = Counter(map(_opening, pages[0]))

    def opens_alike(self, line: str) -> bool:
        return self._openings[_opening(line)] >= self._often or self._own[_opening(line)] > 3

    def differs_in_numbers(self, line: str) -> bool:
        words = _masked_line(line)
        return "0" in words and self._masked_lines[words] >= self._often and not self.fixed(line)

    def fixed(self, line: str) -> bool:
        return self._lines[line.strip()] >= self._mostly


def _opening(line: str) -> str:
    start = re.split(r"[:|]", line[:80].lstrip("| "))[0]
    return line.lstrip()[:1].strip("0123456789") + " ".join(masked(start)[:3])


def _masked_line(line: str) -> str:
    return " ".join(masked(line[:300])[:8])


def _numbered(text: str) -> set[str]:
    return {
        word.rstrip(".-") for word in re.findall(r"[\w.-]+", text) if re.search(r"\d[.-]\d", word)
    }


def _units(lines: list[str], template: Template, asked: set[str]) -> Iterator[Unit]:
    marks = {start: (level, f"h{level} {shape(words)}") for start, level, words in headings(lines)}
    repeats = Counter(section for _, section in marks.values())
    open_headings: list[tuple[int, Unit]] = []
    section, previous = "", None
    n = 0
    while n < len(lines):
        if not lines[n].strip():
            n += 1
            continue
        if n in marks:
            end = n + 1 if lines[n].lstrip().startswith("#") else _underline(lines, n) + 1
            level, section = marks[n]
            informative = not open_headings or "*" in section or "0" in section
            worth = 2.0 if template.fixed(lines[n]) or not informative else 4.0
            worth += 2 if worth > 2 and repeats[section] > 1 else 0
            section, kind = section if open_headings else "title", "heading"
            open_headings = [one for one in open_headings if one[0] < level]
        else:
            end, kind, worth = _appraise(lines, n, template)
            # What a repeated block holds is most often what a parser is after.
            worth += 0.5 if repeats[section] > 1 and worth > 3 else 0

        text = "\n".join(map(_shortened, lines[n:end]))
        unit = Unit(n, end, text, worth, ("" if kind == "prose" else section, kind))
        unit.above = open_headings[-1][1] if open_headings else None
        if kind == "row" and previous and previous.kind[1].startswith("|"):
            unit.above, unit.worth, unit.kind = previous, 5.0, (section, previous.kind[1] + "row")
        if unit.worth > 1:
            unit.asked = frozenset(asked & {*terms(text), *_numbered(text)})
        if previous and unit.above is previous and kind == "row":
            unit.asked |= previous.asked
        if n in marks:
            open_headings.append((level, unit))
        yield unit
        previous, n = unit if kind != "row" else None, end


def _unrepeated(units: list[Unit]) -> list[Unit]:
    """One unit of each kind, from the repeated block that is nearest to the question."""
    blocks = [unit for unit in units if unit.kind[1] == "heading" and unit.worth >= 6]
    focus = max(blocks, key=lambda unit: len(unit.asked), default=None)
    around = focus.with_context() if focus else []
    inside = {unit.start for unit in units if unit in around or focus in unit.with_context()}
    last: dict[tuple[str, str], Unit] = {}
    seen: Counter[tuple[str, str]] = Counter()
    kept = []
    opening = focus.start if focus else 0
    for unit in sorted(units, key=lambda unit: (unit.start not in inside, unit.start < opening)):
        seen[unit.kind] += 1
        count, earlier = seen[unit.kind], last.get(unit.kind)
        if unit.kind[1] == "prose":
            unit.worth = unit.worth if count <= PROSE_LINES else 0
        elif earlier:
            # A few more show that it repeats: the next heading, or the next lines of a list.
            near = count == 2 if unit in blocks else count <= 4 and unit.start - earlier.end <= 1
            unit.worth = 2.5 if near and unit.worth > 3 else 0
        elif unit.start not in inside and unit.worth < 3:
            repeated = [one for one in unit.with_context() if one in blocks and one not in around]
            unit.worth = 0 if repeated else unit.worth
        last[unit.kind] = unit
        kept += [unit] if unit.worth else []
    return kept


def _appraise(lines: list[str], n: int, template: Template) -> tuple[int, str, float]:
    """Where the unit at line `n` ends, what kind it is, and what it is worth."""
    line = lines[n].strip()
    below = lines[n + 1].strip() if n + 1 < len(lines) else ""
    opens = n == 0 or not lines[n - 1].strip()
    kind = _opening(line)
    if "|" in line and "|" in below and _is_rule(below):
        return n + 2, "|" + kind, 3.5
    if _is_rule(line):
        return n + 1, "rule", 0.0
    if line[0] == "|" or (n and "|" in line and "|" in lines[n - 1] and _is_rule(lines[n - 1])):
        return n + 1, "row", 0.5
    alike = template.opens_alike(line)
    if LABEL.match(line) and not line.endswith(":") and len(line) < WIDTH:
        return n + 1, kind, 4.0 if alike and "://" not in line else 1.5
    if alike and opens and below and len(line) < 40 and line[0] not in "-+" and line[:2] != "* ":
        return n + 2, kind, 1.5 if "://" in below else 4.0
    if template.differs_in_numbers(line) and "://" not in line:
        return n + 1, kind, 3.75
    if alike and not template.fixed(line):
        return n + 1, kind, 2.75 if re.search(r"\d", line) else 1.25
    return (n + 1, "prose", 1.0) if opens and not template.fixed(line) else (n + 1, "", 0.0)


def _underline(lines: list[str], n: int) -> int:
    return next(below for below in range(n + 1, len(lines)) if _is_rule(lines[below]))


def _is_rule(line: str) -> bool:
    return bool(RULE.fullmatch(line.strip()))


def _shortened(line: str) -> str:
    line = LINK.sub(rf"\1{GAP}", line.rstrip()[:5000])
    if _is_rule(line):
        return f"|---|{GAP}" if "|" in line else LONG_RUN.sub(r"\1\1\1", line)[:WIDTH]
    if line.count("|") > 1:
        cells = line.split("|")
        return "|".join(_cut(cell, CELL_WIDTH) for cell in cells[:14]) + GAP * (len(cells) > 14)
    return _cut(line, WIDTH)


def _cut(text: str, width: int) -> str:
    """Keeps both ends, as a line's identifier is often its last word."""
    if len(text) <= width:
        return text
    head, tail = text[: width // 2], text[-(width // 4) :]
    head = head.rsplit(" ", 1)[0] if " " in head.strip() else head
    return f"{head}{GAP}{tail[tail.find(' ') :] if ' ' in tail else ''}"
