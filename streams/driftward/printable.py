"""Users' text, made safe for a terminal or a log."""


def printable(text: str) -> str:
    """Control characters are spelled out, so that an id cannot move the cursor or forge a line."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
