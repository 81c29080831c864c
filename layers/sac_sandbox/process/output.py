"""What a step printed. A long output keeps its start, its end and the SDK's notes."""

from sac_sandbox.limits import MAX_NOTES, MAX_OUTPUT
from sac_sdk.text import clip

HEAD = MAX_OUTPUT * 5 // 8
TAIL = MAX_OUTPUT - HEAD


def shortened(text: str, most: int) -> str:
    return clip(text, most, "... [{:,} more characters]")


class Output:
    """Takes constant memory, however much is printed."""

    def __init__(self) -> None:
        self._head = self._tail = ""
        self._length = 0
        self._notes: dict[str, int] = {}  # where each distinct line begins
        self._notes_length = 0

    def printed(self, stream: str, text: str) -> None:
        """The SDK's pure functions write their notes to standard error."""
        if stream == "stderr":
            self._keep(text)
        self._write(text)

    def note(self, text: str) -> None:
        if self._length and not (self._tail or self._head).endswith("\n"):
            self._write("\n")
        self.printed("stderr", text + "\n")

    def text(self) -> str:
        if self._length <= MAX_OUTPUT:
            return self._head + self._tail
        lost = [line for line, at in self._notes.items() if at < self._length - TAIL]
        cut = f"[... {self._length - MAX_OUTPUT:,} characters cut. Print less, or slices ...]"
        notes = [shortened("\n".join(lost), MAX_NOTES)] if lost else []
        return "\n".join([self._head, cut, *notes, self._tail])

    def _keep(self, text: str) -> None:
        at = self._length
        for line in text.split("\n"):
            if self._notes_length > MAX_NOTES:
                return
            if at + len(line) > HEAD and line and line not in self._notes:
                self._notes[line] = at
                self._notes_length += len(line) + 1
            at += len(line) + 1

    def _write(self, text: str) -> None:
        room = HEAD - len(self._head)
        self._head += text[:room]
        self._tail = (self._tail + text[max(room, len(text) - TAIL) :])[-TAIL:]
        self._length += len(text)
