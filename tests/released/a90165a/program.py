"""The programs in the manual of a90165a. They leave what they found in RESULTS."""

import contextlib
import io
import json
import shutil

import pandas as pd

from calib_helpers import PlattScaling, log_loss
from calib_helpers.cli import main
from calib_helpers.datasets import load_yes_no, sample_path
from calib_helpers.display import scorecard
from calib_helpers.readers import read_logprobs, read_table
from calib_helpers.report import check_drift, diagnose, load_calibrator


def calib(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        return main(command.split()), printed.getvalue()


for name, own in {"new_answers.csv": "new.csv", "llama_server.jsonl": "replies.jsonl"}.items():
    shutil.copy(sample_path(name), own)
for name in ("answers.csv", "labels.csv"):
    shutil.copy(sample_path(name), name)

dev, test = load_yes_no("flan-t5-base", "dev"), load_yes_no("flan-t5-base", "test")
calibrated = PlattScaling().fit(dev.p, dev.label).predict(test.p)
print(scorecard(test.label, {"raw": test.p, "Platt": calibrated}))

mine = read_table("answers.csv")
new = read_table("new.csv", reading=mine.attrs["reading"])
served = read_logprobs("replies.jsonl", "labels.csv")
report = diagnose(mine)
print(report)
report.calibrator.save("fix.json", note="the model and the prompt")

on_replies = json.loads(calib("report replies.jsonl --labels labels.csv --json")[1])
statuses = [
    calib("report answers.csv --precision 0.7 --html report.html --save fix.json --note mine")[0],
    calib("apply fix.json new.csv --output calibrated.csv")[0],
]
status, printed = calib("check fix.json new.csv --json")
checked, applied = json.loads(printed), pd.read_csv("calibrated.csv")
calibrator = load_calibrator("fix.json")
check_keys = "verdict stale n n_skipped reading findings not_checked failed tests"
promise_keys = "precision confidence threshold share_accepted share_right"

RESULTS = {
    "platt": log_loss(test.label, calibrated),
    "mine": [len(mine), mine.attrs["n_skipped"], mine.p.mean(), mine.label.mean(), mine.z.median()],
    "columns": [name in mine for name in ("kind", "scenario", "p_event")],
    "event": [mine.attrs["event"], mine.p_event.iloc[0], calibrator.event],
    "new": [len(new), int(new.index[0]), new.p.mean()],
    "served": [served.p.mean(), int((served.bound != "").sum()), served.response.iloc[0]],
    "on replies": [on_replies[key] for key in ("n", "accuracy", "mean_confidence", "log_loss")],
    "recommendation": [report.recommendation, calibrator.method, calibrator.note],
    "statuses": [*statuses, status],
    "applied": [*applied.columns],
    "calibrated": [applied.calibrated.mean(), calibrator.predict(new).mean()],
    "accepted": applied.accepted.tolist() == calibrator.accepts(new).tolist(),
    "promise": [hasattr(calibrator.promise, key) for key in promise_keys.split()],
    "check": [checked["verdict"], *(key in checked for key in check_keys.split())],
    "drift": check_drift(calibrator, new).verdict,
}
