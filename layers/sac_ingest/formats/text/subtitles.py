"""Subtitles and transcripts: WebVTT, SubRip and SubViewer.

Cues are joined into paragraphs, so that a sentence can be found and quoted whole. A paragraph
starts with its time and its speaker.
"""

import html
import re
from collections.abc import Iterator

from sac_ingest.file import File
from sac_ingest.formats.text import typed_text
from sac_ingest.items import Item
from sac_sdk.errors import Invalid

_TIME = r"(?:(\d{1,3}):)?(\d\d?):(\d\d)[.,]\d{1,3}"
_TIMING = re.compile(rf"^ *{_TIME}(?: *--> *|,){_TIME}.*$", re.MULTILINE)
# The next cue's number or name stands alone above its times.
_NEXT_CUE = re.compile(r"(?:\n\n[^\n]+|\n\d+)\n\Z")
_NOTE = re.compile(r"(?m)^NOTE\s((?:.+\n?)*)")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>]*)>")
_TAG = re.compile(r"</?(?:[biuc]|v|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_NAMED = re.compile(r"([^\W\d][\w .'’-]{0,40}): ")  # as Zoom gives the speaker
_PARAGRAPH_SECONDS = 30


def read(file: File) -> Iterator[Item]:
    source = typed_text(file)
    paragraphs: list[list[str]] = []
    speaking, since, last = "", 0, ""
    for start, speaker, line in _lines(source):
        if line == last and "<c>" in source:
            continue  # automatic captions scroll, so each cue repeats a line of the one before
        overdue = start - since >= _PARAGRAPH_SECONDS * (1 if last[-1:] in ".?!。" else 4)
        if not paragraphs or overdue or speaker not in ("", speaking):
            speaking, since = speaker, start
            time = f"[{start // 3600:02}:{start // 60 % 60:02}:{start % 60:02}]"
            paragraphs.append([f"{time} {speaker}:" if speaker else time])
        paragraphs[-1].append(last := line)
    if not paragraphs:
        raise Invalid("It has no timed lines, such as 00:00:01,000 --> 00:00:04,000.")
    notes = [f"[Note: {' '.join(note.split())}]" for note in _NOTE.findall(source)]
    yield file.document("\n\n".join([*map(" ".join, paragraphs), *notes]))


def _lines(source: str) -> Iterator[tuple[int, str, str]]:
    """Each spoken line, with its second and its speaker, if the file names one."""
    timings = list(_TIMING.finditer(source))
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        cue = source[timing.end() : following.start() if following else None]
        cue = _NOTE.sub("", _NEXT_CUE.sub("", cue) if following else cue)
        start = 3600 * int(timing[1] or 0) + 60 * int(timing[2]) + int(timing[3])
        for line in cue.splitlines():
            voice = _VOICE.search(line)
            line = html.unescape(_TAG.sub("", line)).strip()
            if not voice and (voice := _NAMED.match(line)):
                line = line[voice.end() :]
            if line:
                yield start, voice[1].strip() if voice else "", line
