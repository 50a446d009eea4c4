"""Write messages for their reader: options as they would type them, and text that stays text."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IN_TERMINAL = ContextVar("in_terminal", default=False)


def option(name: str, *values: str) -> str:
    """Return ``scale="percent"``, or within :func:`as_flags`, ``--scale percent``.

    >>> print(option("prob"), "and", option("meaning", "p_yes", "confidence"))
    prob= and meaning="p_yes" or "confidence"
    """
    if _IN_TERMINAL.get():
        typed = "|".join(f'"{value}"' if " " in value else value for value in values)
        return f"--{name} {typed}".rstrip()
    return f"{name}=" + " or ".join(f'"{value}"' for value in values)


def printable(text: str) -> str:
    r"""Return the text with what a terminal would obey, or cannot print, spelled out.

    >>> print(printable("a\x1b[31m"))
    a\x1b[31m
    """
    return "".join(x if x.isprintable() or x == "\n" else ascii(x)[1:-1] for x in text)


@contextmanager
def as_flags() -> Iterator[None]:
    """Have messages name the command's flags."""
    token = _IN_TERMINAL.set(True)
    try:
        yield
    finally:
        _IN_TERMINAL.reset(token)
