"""Text for the model, kept short."""

CUT = "\n[… {:,} characters cut …]\n"


def shorten(text: str, most: int) -> str:
    """Keep the start and the end, and say that the rest was cut."""
    if len(text) <= most:
        return text
    half = (most - len(CUT.format(len(text)))) // 2
    return text[:half] + CUT.format(len(text) - 2 * half) + text[len(text) - half :]


def lines(*parts: str | None) -> str:
    return "\n".join(part.rstrip("\n") for part in parts if part)
