"""What people add to a page: values in its form, typed text and comments."""

import ctypes
import math
from collections.abc import Callable, Iterator
from typing import Any

from pypdfium2 import PdfPage, raw

from sac_ingest.formats.pdf.words import Letters, Word

_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_NOT_COMMENTS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_PASSWORD = 1 << 13
_LINE = 14  # points: a tall field starts level with its label


def add_to(lines: list[list[Word]], page: PdfPage, letters: Letters) -> list[str]:
    """Put each value beside its label, and give the comments."""
    comments = []
    for annotation in _annotations(page):
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            text, name = _field(page.formenv, annotation) if page.formenv else ("", "")
        else:
            text, name = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), ""
        if text and kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
            raw.FPDFAnnot_GetRect(annotation, box := raw.FS_RECTF())
            (left, right), (low, high) = (
                sorted((box.left, box.right)),
                sorted((box.bottom, box.top)),
            )
            left, top, right, bottom = letters.shown(left, low, right, high)
            _place(Word(text, left, top, right, min(bottom, top + 2 * _LINE)), name, lines)
        elif text and kind not in _NOT_COMMENTS:
            comments.append(f"[Comment: {text}]")
    return comments


def _annotations(page: PdfPage) -> Iterator[Any]:
    for at in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        if annotation := raw.FPDFPage_GetAnnot(page.raw, at):
            if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                yield annotation
            raw.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, annotation: Any) -> tuple[str, str]:
    """Its value as it is shown, and its name."""
    field = form.raw, annotation
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, *field)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, *field)
    kind = raw.FPDFAnnot_GetFormFieldType(*field)
    if kind in _BOXES:
        return "☒" if raw.FPDFAnnot_IsChecked(*field) else "☐", name
    if kind == raw.FPDF_FORMFIELD_TEXTFIELD and raw.FPDFAnnot_GetFormFieldFlags(*field) & _PASSWORD:
        return "", name
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, *field, at)
        for at in range(raw.FPDFAnnot_GetOptionCount(*field) if kind in _CHOICES else 0)
        if raw.FPDFAnnot_IsOptionSelected(*field, at)
    ]
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, *field), name


def _string(get: Callable[..., int], *arguments: Any) -> str:
    size = get(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    get(*arguments, buffer, size)
    return " ".join(bytes(buffer)[:-2].decode("utf-16-le", "replace").split())


def _place(value: Word, name: str, lines: list[list[Word]]) -> None:
    """In the nearest line that is level with it, or else under the nearest that is over it."""

    def distance(word: Word) -> float:
        across = max(0, word.left - value.right, value.left - word.right)
        if value.top <= word.y <= value.bottom:
            return across
        return 200 + value.top - word.y if not across and 0 < value.top - word.y < 40 else math.inf

    printed = ((word, at) for at, line in enumerate(lines) for word in line if word.first >= 0)
    label, at = min(printed, key=lambda pair: distance(pair[0]), default=(None, 0))
    if not label or distance(label) == math.inf:
        lines.append([value._replace(text=f"{name}: {value.text}" if name else value.text)])
    elif label.y < value.top:
        line = lines[at]
        over = [n for n, word in enumerate(line) if word.first >= 0 and word.left < value.right]
        line.insert(over[-1] + 1, value)
    else:
        lines[at].insert(sum(word.x < value.x for word in lines[at]), value)
