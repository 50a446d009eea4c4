"""How a file is read, as a value that can be printed, saved and used again."""

from dataclasses import asdict, dataclass
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from calib_helpers._formats.files import Json
from calib_helpers._kinds import plain_name
from calib_helpers._options import option
from calib_helpers._validation import choose
from calib_helpers.readers.files import FilePath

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
ROLES = ("answer", "label", "correct", "kind", "scenario")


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
    def from_options(cls, prob: Any = None, options: Any = None, **others: Any) -> "Reading":
        """Return what the user has said. A number or a boolean names a column or a word too."""
        said: Json = {name: str(value) for name, value in others.items() if value is not None}
        if "label" in said and "correct" in said:
            raise ValueError(f"Give {option('label')} or {option('correct')}, and not both.")
        if prob is not None:
            said["prob"] = tuple(map(str, prob if np.ndim(prob) else [prob]))
        if options is not None:
            names = options.split(",") if isinstance(options, str) else options
            said["options"] = tuple(str(name).strip() for name in names)
        return cls(**said, given=tuple(said))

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

    def describe_p(self) -> str:
        """Return a sentence on where a table's ``p`` comes from."""
        scale = SCALES[str(self.scale)][0]
        if self.options:
            chosen = f"the option in {self.answer!r}" if self.answer else "the likeliest option"
            listed = ", ".join(map(repr, self.prob[:6])) + ", ..." * (len(self.prob) > 6)
            return f"p is the confidence in {chosen}: its share among {listed}, as {scale}."
        origin = f"{self.prob[0]!r}, as {scale}"
        if len(self.prob) == 2:
            origin += f", weighed against {self.prob[1]!r}"
        if self.event == "yes" and self.meaning == "confidence":
            origin += f": the confidence in {self.answer!r}, so 1 minus it where that is no"
        elif self.answer:
            origin += f". The model's answer is in {self.answer!r}"
        return f"p is {'P(yes)' if self.event == 'yes' else 'the confidence'}, from {origin}."

    def describe_label(self) -> str:
        """Return a sentence on what a label of 1 stands for."""
        meaning = "the true answer is yes" if self.event == "yes" else "the model was right"
        if self.event == "yes" and self.correct:
            meaning += " (the model said yes and was right, or no and was wrong)"
        elif self.compares_answers:
            meaning += " (its answer is the true one)"
        return f"label is 1 where {meaning}, from {self.correct or self.label!r}."


@dataclass(frozen=True)
class Request:
    """What a reader is told: the user's options, a saved reading, and where the labels are.

    Labels are "needed" (a row without one is left out), "optional" or "ignored".
    """

    given: Reading
    saved: Reading = Reading()
    labels: FilePath | pd.DataFrame | None = None
    labels_are: str = "needed"
    sheet: str | None = None

    def columns(self) -> list[str]:
        """Return the columns that it names."""
        return self.given.columns() + self.saved.columns()
