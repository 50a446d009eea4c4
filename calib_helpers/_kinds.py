"""The one rule for comparing kinds and labels: case, stray spaces and a full stop do not count."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from calib_helpers._validation import Integers, as_groups

YES_NO = dict.fromkeys(("yes", "y", "true", "t", "1", "+1"), 1)
YES_NO |= dict.fromkeys(("no", "n", "false", "f", "0"), 0)
YES_WORDS, NO_WORDS = ("yes", "true"), ("no", "false")  # in a reply, "t" or "1" is no answer
# Not NFKC, which would also make 2² into 22.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def narrow(text: str) -> str:
    """Return the text with the full-width forms of East Asian keyboards as ASCII."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def plain_name(name: object) -> str:
    """Return the form in which names are compared. "Dates. " is "dates", and 7.0 is "7"."""
    text = " ".join(unicodedata.normalize("NFC", narrow(str(name))).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$|(?<=\w)\.$", r"\1", text)


def as_kinds(kind: ArrayLike, n_rows: int) -> tuple[list[str], Integers]:
    """Return the kinds' sorted names, each in one of its own spellings, and each row's position."""
    spellings, codes = as_groups(kind, "kind", n_rows)
    chosen: dict[str, str] = {}
    names = [chosen.setdefault(plain_name(spelling), spelling) for spelling in spellings]
    position = {name: place for place, name in enumerate(chosen.values())}
    return list(position), np.array([position[name] for name in names], dtype=np.intp)[codes]


def as_label(value: object) -> int | None:
    """Return 1 for a spelling of yes, 0 for one of no, and None for anything else.

    >>> [as_label(value) for value in ("Yes.", False, "1.0000", "0,0", "maybe")]
    [1, 0, 1, 0, None]
    """
    return YES_NO.get(plain_name(str(value).replace(",", ".").rstrip("! ")))


def vocabulary(
    values: Iterable[Any], positive: str | None = None, negative: str | None = None
) -> dict[Any, int]:
    """Return 1 or 0 for each value of one column that is a yes or a no.

    Beside another no, -1 usually marks a row with no label, so it is a no only on its own.

    >>> vocabulary([1, -1]), vocabulary([1, 0, -1]), vocabulary(["Spam", "ham"], "spam", "ham")
    ({1: 1, -1: 0}, {1: 1, 0: 0}, {'Spam': 1, 'ham': 0})
    """
    usual = {value: as_label(value) for value in values}
    if 0 not in usual.values():
        usual |= {value: 0 for value in usual if plain_name(value) == "-1"}
    is_reversed = as_label(positive) == 0
    found = {value: y ^ is_reversed for value, y in usual.items() if y is not None}
    own = {plain_name(word): y for word, y in ((negative, 0), (positive, 1)) if word is not None}
    return found | {value: own[plain_name(value)] for value in usual if plain_name(value) in own}
