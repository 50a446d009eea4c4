"""Tables and text for reading results in a notebook."""

import html
import textwrap
from collections.abc import Iterator, Mapping
from colorsys import hls_to_rgb
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from calib_helpers._validation import as_probabilities, caught_warnings
from calib_helpers.metrics import accuracy, brier, ece, log_loss
from calib_helpers.resampling import ece_noise_floor
from calib_helpers.tokens.responses import Responses

__all__ = ["print_warnings", "scorecard", "show_question", "show_responses"]

MOST_SHOWN = 50
PLAIN = "background-color:transparent;color:inherit;font-family:inherit;font-size:inherit;border:0"


def scorecard(y_true: ArrayLike, candidates: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Score several sets of probabilities on the same labels, rounded to three decimals.

    The ECE uses 15 uniform bins, and "noise floor" is the 95th percentile of what a perfectly
    calibrated model would score with the same probabilities.

    Examples
    --------
    >>> scorecard([1, 0], {"coin": [0.5, 0.5]})
          accuracy  ECE  noise floor  Brier  log loss
    coin       0.5  0.0          0.5   0.25     0.693
    """
    rows = {
        name: {
            "accuracy": accuracy(y_true, p),
            "ECE": ece(y_true, p),
            "noise floor": ece_noise_floor(p).p95,
            "Brier": brier(y_true, p),
            "log loss": log_loss(y_true, p),
        }
        for name, p in candidates.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").round(3)


def show_question(row: "pd.Series[Any]") -> None:
    """Print one row of a recording: the message, the question, the truth and the model's P(yes)."""
    if pd.notna(row.get("context")):
        for line in row["context"].splitlines():
            print(textwrap.fill(line, 80, initial_indent="| ", subsequent_indent="| "))
        print()
    print(f"Question: {row['question']}")
    if pd.notna(row.get("label")):
        print(f"Truth:    {'yes' if row['label'] else 'no'}")
    print(f"P(yes):   {row['p']:.3f}")


def show_responses(
    responses: Responses, confidence: ArrayLike | None = None, *, caption: str | None = None
) -> HTML:
    """Show up to 50 responses with each token shaded: the deeper the colour, the more doubt.

    Make it the last line of a cell. A confidence under 0.9 is also written after its token.
    ``confidence`` replaces the recorded values, as with those of ``predict_tokens``, and
    ``caption`` goes above, to say which they are.
    """
    if len(responses) > MOST_SHOWN:
        raise ValueError(f"That is too many to read. Pass a few, as in responses[:{MOST_SHOWN}].")
    values = as_probabilities(
        responses.confidence if confidence is None else confidence, "confidence"
    )
    means, tokens, blocks = responses.mean_confidence(values), np.asarray(responses.tokens), []
    if caption is not None:
        blocks.append(f"<p><b>{_literal(caption)}</b></p>")
    for position, row in enumerate(responses.table.to_dict("records")):
        own = responses.owner == position
        notes = [f"mean confidence {means[position]:.2f}"]
        if "correct" in row:
            notes.append("<b>right</b>" if row["correct"] else "<b>wrong</b>")
        if "answer" in row:
            notes.append(f"the answer is {_literal(row['answer'])}")
        lines = [_literal(row["question"])] if "question" in row else []
        lines += ["".join(map(_shaded, tokens[own], values[own])), " · ".join(notes)]
        blocks.append(f'<p style="line-height:1.9">{"<br>".join(lines)}</p>')
    return HTML("".join(blocks))  # type: ignore[no-untyped-call]


def _literal(text: object, style: str = PLAIN) -> str:
    """Escape markup. Inside <code>, a notebook does not read $ as mathematics either."""
    return f'<code style="{style};padding:0;white-space:pre-wrap">{html.escape(str(text))}</code>'


def _shaded(token: str, confidence: float) -> str:
    # In hex: JupyterLab strips newer CSS from a notebook that it does not yet trust.
    colour = to_hex(hls_to_rgb(38 / 360, 1 - 0.55 * (1 - confidence), 1))
    shade = f"background-color:{colour};color:#000;border:1px solid #ccc"
    shaded = _literal(token.replace("\n", "↵"), shade)
    if confidence >= 0.9:
        return shaded
    # Set apart, or in a sum it reads as more digits. The box keeps it on its token's line.
    apart = "font-style:italic;font-size:70%;margin:0 0.4em 0 0.15em"
    number = f'<sub style="{apart}">{confidence:.2f}</sub>'
    return f'<span style="display:inline-block">{shaded}{number}</span>'


@contextmanager
def print_warnings() -> Iterator[None]:
    """Print the warnings raised in a ``with`` block as plain text, without file paths."""
    with caught_warnings() as messages:
        yield
    for message in messages:
        print(textwrap.fill(f"Warning: {message}", 90, subsequent_indent="    "))
