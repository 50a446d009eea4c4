"""A user's program, written against 9a933ae. It leaves what it found in RESULTS."""

import json
from pathlib import Path

import pandas as pd

import calib_helpers as ch
from calib_helpers.cli import main
from calib_helpers.datasets import load_generated, load_yes_no, sample_path
from calib_helpers.lean import best_bias, lean_table
from calib_helpers.readers import read_logprobs, read_table
from calib_helpers.report import diagnose, load_calibrator
from calib_helpers.tokens import TokenScaling, XiResponseScaling, compare

dev, test = load_yes_no("flan-t5-base", "dev"), load_yes_no("flan-t5-base", "test")
platt = ch.PlattScaling().fit(dev.p, dev.label)
by_kind = ch.PerKindScaling(ch.PlattScaling()).fit(dev.p, dev.label, kind=dev.kind)
change = ch.paired_bootstrap(test.label, test.p, platt.predict(test.p), metric=ch.brier)

train = load_generated("units", "train")[:200]
methods = {
    "temperature": TokenScaling("temperature"),
    "ours": XiResponseScaling(tuned_for="templates"),
}
scores = compare(methods, train, {"new": load_generated("units", "test")}, progress=False).scores

table = read_table(sample_path("answers.csv"), quiet=True)
served = read_logprobs(sample_path("llama_server.jsonl"), sample_path("labels.csv"), quiet=True)
report = diagnose(table, n_bins=10)
report.calibrator.save("fix.json", note="mine")
new_rows = sample_path("new_answers.csv")
status = main(["apply", "fix.json", str(new_rows), "--output", "out.csv"])
applied = pd.read_csv("out.csv")

RESULTS = {
    "temperature": ch.TemperatureScaling().fit(dev.p, dev.label).temperature_,
    "platt": [platt.slope_, platt.intercept_],
    "isotonic": ch.brier(test.label, ch.IsotonicScaling().fit(dev.p, dev.label).predict(test.p)),
    "per kind": ch.log_loss(test.label, by_kind.predict(test.p, kind=test.kind)),
    "ece": [ch.ece(test.label, test.p), ch.ece_noise_floor(test.p).p95],
    "change": [change.low, change.high],
    "lean": lean_table(test.label, test.p, kind=test.kind).lean.tolist(),
    "ceiling": best_bias(test.label, test.p).accuracy,
    "tokens": scores.Brier.tolist(),
    "table": [len(table), table.p.mean(), table.label.mean(), table.attrs["n_skipped"]],
    "event": table.attrs["event"],
    "served": [served.p.mean(), served.label.mean()],
    "recommendation": report.recommendation,
    "report": [report.to_dict()[key] for key in ("n", "accuracy", "ece", "brier")],
    "note": json.loads(Path("fix.json").read_text(encoding="utf-8"))["note"],
    "loaded": load_calibrator("fix.json").predict(read_table(new_rows, quiet=True)).mean(),
    "applied": [status, int(applied.row.iloc[-1]), applied.p.mean(), applied.calibrated.mean()],
}
