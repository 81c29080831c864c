"""A match with names or an offset. Other matches stay Monty's own, which are much faster."""

from typing import Any

from sac_sandbox.gaps.modules.re_syntax import expanded


class Match:
    def __init__(self, native: Any, names: dict[str, int], string: str, offset: int) -> None:
        self.native = native
        self.names = names
        self.string = string
        self.offset = offset

    def __repr__(self) -> str:
        return f"<re.Match object; span={self.span()}, match={self.group()!r}>"

    def __getitem__(self, group: int | str) -> Any:
        return self.native.group(group)

    def group(self, group: int | str = 0, *others: int | str) -> Any:
        return self.native.group(group, *others) if others else self.native.group(group)

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple([default if text is None else text for text in self.native.groups()])

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        texts = self.groups(default)
        return {name: texts[number - 1] for name, number in self.names.items()}

    def span(self, group: Any = 0) -> tuple[int, int]:
        start, end = self.native.span(self.names.get(group, group))
        return (start + self.offset, end + self.offset) if start >= 0 else (-1, -1)

    def start(self, group: int | str = 0) -> int:
        return self.span(group)[0]

    def end(self, group: int | str = 0) -> int:
        return self.span(group)[1]

    def expand(self, template: str) -> str:
        return expanded(self, template)
