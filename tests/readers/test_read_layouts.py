"""One table, written in many layouts, always gives the same figures or a message."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from calib_helpers.cli import main
from calib_helpers.readers import read_table

WORDS = [
    (1, 0),
    ("yes", "no"),
    (True, False),
    ("Y", "N"),
    ("1.00", "0.00"),
    (1, -1),
    ("TRUE", "no."),
]


def lay_out(rng, z, y, is_sampled=False):
    """Return the table in one form or another, the options that it needs, and who was right."""

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    (yes, no), options = pick(*WORDS, ("spam", "ham")), {}
    if yes == "spam":
        options["positive"] = yes
    p, is_yes = expit(z), rng.random(len(z)) < expit(z) if is_sampled else z > 0
    sure, said = np.where(is_yes, p, 1 - p), np.where(is_yes, yes, no)
    scores = pick(
        {pick("p", "p_yes", "P(Yes)", "prob", "score", "p_true"): p},
        {pick("p_yes", "probability", "P(yes) %"): 100 * p},
        {pick("p_yes", "prob"): [f"{100 * x}%" for x in p]},
        {pick("z", "logit", "log_odds", "score"): z},
        {"yes_logprob": np.log(p)},
        {"no_logit": np.full(len(z), 3), "yes_logit": z + 3},
        {"p_yes": p / 2, "p_no": (1 - p) / 2},
        {pick("p_yes", "score"): p, "prediction": said},
        {pick("confidence", "score", "p_true"): pick(1, 100) * sure, pick("answer", "pred"): said},
    )
    is_right = (is_yes if {"answer", "pred", "prediction"} & {*scores} else z > 0) == y
    outcome = {pick("label", "Gold", "ground truth"): np.where(y, yes, no)}
    if {"answer", "pred", "prediction", "p_yes"} & {*scores}:
        outcome = pick(outcome, {"correct": np.where(is_right, *pick(*WORDS))})
    frame = pd.DataFrame(
        scores | outcome | pick({}, {"note": 'a "b"; c,\nd é'}, {"id": range(len(z))})
    )
    frame = frame.rename(columns=pick(str, str.upper, " {} ".format))
    return frame[rng.permutation(frame.columns)], options, is_right


def save(rng, frame, folder):
    form = rng.choice(["csv", "csv", "csv", "csv.gz", "xlsx", "json", "jsonl"])
    path = folder / f"mine.{form}"
    if form == "xlsx":
        frame.to_excel(path, index=rng.random() < 0.5, startrow=rng.integers(3))
    elif form == "json":
        orient = rng.choice(["columns", "records", "split", "index"])
        frame.to_json(path, orient=orient, double_precision=15, indent=int(rng.integers(3)))
    elif form == "jsonl":
        frame.to_json(path, orient="records", lines=True, double_precision=15)
    else:
        text = rng.choice(["", "Results, run 2\n\n"]) + frame.to_csv(
            sep=str(rng.choice([*",;\t|"])),
            decimal=str(rng.choice([*".,"])),
            index=rng.random() < 0.5,
            lineterminator=str(rng.choice(["\n", "\r\n", "\n\n"])),
        )
        data = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        path.write_bytes(gzip.compress(data) if form == "csv.gz" else data)
    return path


def test_every_layout_gives_the_same_figures_or_names_an_option(tmp_path):
    messages = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        t = rng.normal(0, 2, 60)
        z, y = 2 * t, rng.random(60) < expit(t)
        frame, options, _ = lay_out(rng, z, y)
        try:
            table = read_table(save(rng, frame, tmp_path), quiet=True, **options)
        except ValueError as error:
            messages.append(str(error))
            continue
        assert table.p.to_numpy() == pytest.approx(expit(z), abs=1e-9), (seed, frame)
        assert (table.label.tolist(), table.attrs["event"]) == (y.tolist(), "yes"), (seed, frame)
    assert len(messages) <= 10, messages
    assert [text for text in messages if "=" not in text] == []


def test_the_accuracy_is_that_of_the_files_answers_and_apply_twice_is_apply_once(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    n_read = 0
    for seed in range(16):
        rng = np.random.default_rng(seed)
        t = rng.normal(0, 2, 200)
        frame, options, is_right = lay_out(rng, 2 * t, rng.random(200) < expit(t), is_sampled=True)
        path = str(save(rng, frame, tmp_path))
        flags = [word for name, value in options.items() for word in (f"--{name}", value)]
        status = main(["report", path, *flags, "--json", "--precision", "0.7", "--save", "f.json"])
        printed = capsys.readouterr()
        if status:
            assert "--" in printed.err, seed
            continue
        assert json.loads(printed.out)["accuracy"] == is_right.mean(), (seed, frame)
        if "Nothing was saved" not in printed.err:
            assert main(["apply", "f.json", path, "--output", "once.csv"]) == 0
            assert main(["apply", "f.json", "once.csv", "--output", "twice.csv"]) == 0
            assert Path("once.csv").read_bytes() == Path("twice.csv").read_bytes(), (seed, frame)
            n_read += 1
        capsys.readouterr()
    assert n_read >= 11
