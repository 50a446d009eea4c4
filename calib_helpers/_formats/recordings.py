"""The recording file: gzipped JSON Lines, a header and then one line per question."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from calib_helpers._formats.files import Json, check_version, whole_file
from calib_helpers.odds import sigmoid

YES_NO, OPTIONS, TEXT = "calib-yes-no", "calib-options", "calib-text"
VERSIONS = {YES_NO: 1, OPTIONS: 1, TEXT: 1}


def write_recording(path: Path, format_name: str, header: Json, rows: list[Json]) -> None:
    """Write a finished recording; the file appears whole or not at all."""
    first = {"format": format_name, "version": VERSIONS[format_name], **header}
    lines = [first | {"n_rows": len(rows)}, *rows]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    with whole_file(path) as file:
        file.write(gzip.compress(text.encode(), mtime=0))


def read_recording(path: Path) -> tuple[Json, list[Json]]:
    """Return a recording's header and rows."""
    try:
        header, *rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    except (gzip.BadGzipFile, EOFError, ValueError) as error:
        raise ValueError(f"{path} is not a finished recording from `calib record`.") from error
    if not isinstance(header, dict) or header.get("format") not in VERSIONS:
        raise ValueError(f"{path} is not a recording from `calib record`: it has no header.")
    check_version(path, header, VERSIONS[header["format"]])
    if header.get("n_rows", len(rows)) != len(rows):  # the first recordings did not say
        raise ValueError(f"{path} has {len(rows)} rows, and was recorded with {header['n_rows']}.")
    return header, rows


def recording_table(path: Path) -> pd.DataFrame:
    """Return a recording as a table, with the probabilities that its logits give."""
    header, rows = read_recording(path)
    table = pd.DataFrame(rows)
    if header["format"] == YES_NO:
        yes, no = (np.array(table[f"{word}_logits"].tolist()) for word in ("yes", "no"))
        for word in ("yes", "no"):
            tokens = header[f"{word}_tokens"]
            table[f"{word}_logits"] = [_by_token(tokens, row[f"{word}_logits"]) for row in rows]
        table["z"] = logsumexp(yes, axis=1) - logsumexp(no, axis=1)
        table["p"] = sigmoid(table["z"])
        answers = np.hstack([yes, no])
    if header["format"] == OPTIONS:
        names, spellings = list(header["option_tokens"]), table.pop("option_logits")
        by_option = [logsumexp([row[name] for row in spellings], axis=1) for name in names]
        answers = np.column_stack(by_option)
        table[[f"z_{name}" for name in names]] = answers
        table[[f"p_{name}" for name in names]] = softmax(answers, axis=1)
    if header["format"] != TEXT:
        table["mass"] = np.exp(logsumexp(answers, axis=1) - table["log_partition"])
        table["top_tokens"] = [_by_token(*zip(*row["top_tokens"], strict=True)) for row in rows]
    table.attrs = {key: header[key] for key in ("model", "revision", "dtype", "prompt")}
    return table


def _by_token(tokens: tuple[str, ...], logits: tuple[float, ...]) -> Any:
    """Pair tokens with logits. Two tokens can decode to one text, and then their mass adds."""
    merged: dict[str, float] = {}
    for token, logit in zip(tokens, logits, strict=True):
        merged[token] = float(np.logaddexp(merged[token], logit)) if token in merged else logit
    return merged
