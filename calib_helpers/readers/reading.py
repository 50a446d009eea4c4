"""How a file is read, as a value that can be printed, saved and used again."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

import msgspec
import numpy as np
import pandas as pd

from calib_helpers._formats.files import Json
from calib_helpers._kinds import plain_name
from calib_helpers._options import option
from calib_helpers._validation import choose
from calib_helpers.readers.unpack import FilePath

NONE = "none"  # in place of a column's name: no column has this role
MEANINGS = ("p_yes", "confidence")
EVENTS = {"yes": "P(yes)", "right": "the confidence in an answer"}
SCALES = {
    "probability": ("probabilities", 0, 1),
    "percent": ("percentages", 0, 100),
    "logit": ("logits", -np.inf, np.inf),
    "logprob": ("log-probabilities", -np.inf, 0),
    "out_of_5": ("ratings out of 5", 0, 5),
    "out_of_10": ("ratings out of 10", 0, 10),
}
SENTINEL = -9999  # servers write this, or less, for "too unlikely to list"
ROUNDING = 1e-4  # how far past its range a probability may stray
ROLES = ("answer", "label", "correct", "kind", "scenario")
OPTIONS = (*ROLES, "scale", "meaning", "positive", "field")  # that take one word
LISTS = {"prob": "prob", "options": "options", "yes": "yes_words", "no": "no_words"}


@dataclass(frozen=True)
class Reading:
    """The role of each column, and what its values mean. Before the guess, most are None.

    ``prob`` is one column; or that of yes and that of no; or one for each of the ``options``. A
    server's replies have none, but may have a JSON ``field`` and their own words for yes and no.
    ``given`` names what the user set, which no check questions.
    """

    prob: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    scale: str | None = None
    meaning: str | None = None
    event: str | None = None
    positive: str | None = None
    negative: str | None = None
    answer: str | None = None
    label: str | None = None
    correct: str | None = None
    kind: str | None = None
    scenario: str | None = None
    field: str | None = None
    yes_words: tuple[str, ...] = ()
    no_words: tuple[str, ...] = ()
    given: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, allowed in (("scale", SCALES), ("meaning", MEANINGS), ("event", EVENTS)):
            if getattr(self, name) is not None:
                choose(name, getattr(self, name), allowed)
        if self.options and not 2 <= len(self.options) == len({*map(plain_name, self.options)}):
            raise ValueError(f"The options must be two or more different names: {self.options}.")

    @classmethod
    def from_json(cls, saved: Json) -> "Reading":
        """Return the reading that ``to_json`` gave."""
        try:
            return msgspec.convert(saved, cls)
        except msgspec.ValidationError as error:
            raise ValueError(f"The saved reading is damaged: {error}") from error

    def to_json(self) -> Json:
        """Return it as plain text and lists."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    def columns(self) -> list[str]:
        """Return the columns that it names."""
        return [*self.prob, *filter(None, (getattr(self, role) for role in ROLES))]

    @property
    def compares_answers(self) -> bool:
        """Whether a label comes of comparing the model's answer with the true one."""
        return self.event == "right" and bool(self.label and (self.answer or self.options))


@dataclass(frozen=True)
class Request:
    """What a reader is told: the user's options, a saved reading, and where the labels are.

    Labels are "needed" (a row without one is left out), "optional" or "ignored".
    """

    given: Reading
    saved: Reading
    labels: FilePath | pd.DataFrame | None
    labels_are: str
    sheet: str | None

    @classmethod
    def of(cls, arguments: Json, labels_are: str = "needed") -> "Request":
        """Pick it out of a reader's arguments, or a command's. A number may name a column too."""
        stated = {name: x for name, x in arguments.items() if x is not None}
        if stated.get("label") is False:
            labels_are = "ignored"
            del stated["label"]
        if "label" in stated and "correct" in stated:
            raise ValueError(f"Give {option('label')} or {option('correct')}, and not both.")
        said: Json = {name: str(stated[name]) for name in OPTIONS if name in stated}
        if isinstance(stated.get("options"), str):
            stated["options"] = [name.strip() for name in stated["options"].split(",")]
        for name in LISTS.keys() & stated:
            several = stated[name] if isinstance(stated[name], Iterable) else [stated[name]]
            said[LISTS[name]] = (several,) if isinstance(several, str) else (*map(str, several),)
        given = Reading(**said, given=tuple(sorted(said.keys() - {"yes_words", "no_words"})))
        saved = Reading.from_json(stated.get("reading", {}))
        return cls(given, saved, stated.get("labels"), labels_are, stated.get("sheet"))

    def columns(self) -> list[str]:
        """Return the columns that it names."""
        return self.given.columns() + self.saved.columns()
