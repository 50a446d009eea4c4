"""Calibrate yourself: a learner answers a model's questions. The browser does all the work."""

import html
import json
from pathlib import Path
from typing import Any

import pandas as pd

from calib_helpers._jupyter import STILL_MARK
from calib_helpers._validation import labelled_probabilities

PAGE = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
COLUMNS = ["context", "question", "label", "p"]


class Quiz:
    """The questions, and the page that asks them. A saved notebook keeps one line of text."""

    def __init__(self, questions: list[dict[Any, Any]], model: str) -> None:
        self.questions, self.model = questions, model

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data = html.escape(json.dumps({"questions": self.questions, "model": self.model}))
        page = f'<div class="calib-quiz mathjax_ignore" data-quiz="{data}">{PAGE}</div>'
        return {"text/html": page, "text/plain": repr(self)}, {STILL_MARK: True}

    def __repr__(self) -> str:
        return f"<{len(self.questions)} questions for you: run this cell to answer them>"


def calibrate_yourself(rows: pd.DataFrame, *, model: str = "The model") -> Quiz:
    """Ask the learner these yes/no questions, and score their confidence beside the model's.

    Make it the last line of a cell. ``rows`` are rows of a recording, and ``model`` is the name
    to show for it. The learner reads each message once and answers its questions from memory.
    Nothing waits for the answers, and they stay in the browser.

    Examples
    --------
    >>> from calib_helpers.datasets import load_yes_no
    >>> calibrate_yourself(load_yes_no("flan-t5-base", "dev").head(20), model="Flan-T5")
    <20 questions for you: run this cell to answer them>
    """
    if missing := [column for column in COLUMNS if column not in rows]:
        raise ValueError(f"rows needs the columns {COLUMNS}, and lacks {missing}.")
    questions = rows[["context", "question"]].fillna("").astype(str)
    questions["label"], questions["p"] = labelled_probabilities(rows["label"], rows["p"])
    return Quiz(questions.to_dict("records"), model)
