"""The grids that a page's ruled lines make. PDFium gives the lines, and pdfplumber the cells."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from pypdfium2 import PdfObject, raw

from sac_ingest.formats.pdf.words import Box, Letters

# Finding tables is quadratic in ruled lines, and a page with more is a drawing.
_MOST_RULES = 4_000
_NEAR = 3  # points within which two rules are one, or meet

Edge = dict[str, Any]


def grids(paths: list[PdfObject], letters: Letters) -> list[list[Box]]:
    """Each grid's cells."""
    if not _could_rule_a_table(paths):
        return []
    from pdfplumber import table

    rules = {letters.shown(*rule) for path in paths for rule in _rules(path)}
    edges = table.merge_edges([_edge(*rule) for rule in rules], *[_NEAR] * 4)
    edges = [edge for edge in edges if max(edge["width"], edge["height"]) >= _NEAR]
    if len(edges) > _MOST_RULES:
        return []
    edges = table.merge_edges([*edges, *_missing_sides(edges)], *[_NEAR] * 4)
    corners = table.edges_to_intersections(edges, _NEAR, _NEAR)
    return table.cells_to_tables(table.intersections_to_cells(corners))


def _could_rule_a_table(paths: list[PdfObject]) -> bool:
    """Two rows and two columns take three rules across, and at least one down."""
    across, down, segments = set(), set(), []
    for path in paths:
        left, bottom, right, top = (round(edge / 4) for edge in path.get_bounds())
        segments.append(raw.FPDFPath_CountSegments(path.raw))
        down |= {left, right} if top - bottom > 1 else set()
        across |= {top, bottom} if right - left > 1 else set()
    # One path may draw the whole grid.
    grid = (across and down and len(across) + len(down) > 3) or max(segments, default=0) >= 8
    return bool(grid) and sum(segments) <= 5 * _MOST_RULES


def _rules(path: PdfObject) -> Iterator[Box]:
    matrix, outer = path.get_matrix(), path.container
    while outer:
        matrix, outer = matrix.multiply(outer.get_matrix()), outer.container
    x, y = ctypes.c_float(), ctypes.c_float()
    x0 = y0 = 0.0
    for at in range(raw.FPDFPath_CountSegments(path.raw)):
        segment = raw.FPDFPath_GetPathSegment(path.raw, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        x1, y1 = matrix.on_point(x.value, y.value)
        straight = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        if straight and min(abs(x1 - x0), abs(y1 - y0)) < 0.5 < max(abs(x1 - x0), abs(y1 - y0)):
            yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
        x0, y0 = x1, y1


def _edge(left: float, top: float, right: float, bottom: float) -> Edge:
    width, height = right - left, bottom - top
    sides = {"x0": left, "x1": right, "top": top, "bottom": bottom, "doctop": top}
    return {**sides, "width": width, "height": height, "orientation": "vh"[width > height]}


def _missing_sides(edges: list[Edge]) -> Iterator[Edge]:
    """Many tables have rules between their columns, and none to their left and right."""
    down = [edge for edge in edges if edge["orientation"] == "v"]
    heights = defaultdict(list)
    for edge in edges:
        if edge["orientation"] == "h":
            heights[round(edge["x0"]), round(edge["x1"])].append(edge["top"])
    for (left, right), tops in heights.items():
        inner = [edge for edge in down if left + _NEAR < edge["x0"] < right - _NEAR]
        for top, bottom in pairwise(sorted(tops)):
            if any(e["top"] <= top + _NEAR and bottom - _NEAR <= e["bottom"] for e in inner):
                yield from (_edge(x, top, x, bottom) for x in (left, right))
