"""Describe the installed package's public surface as plain data."""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import io
import re

import numpy as np

from calib_helpers.cli import main
from calib_helpers.datasets import (
    DOMAINS,
    MODELS,
    load_generated,
    load_readings,
    load_sweeps,
    load_yes_no,
    simulate_yes_no,
)
from calib_helpers.report import diagnose

MODULES = ("", ".datasets", ".display", ".exercises", ".lean", ".plots", ".readers", ".report")
MODULES += (".tokens", ".widgets")


def parameters(function):
    """Return [name, kind, default] for each parameter; a required one has no default."""
    return [
        [p.name, p.kind.name, *([] if p.default is p.empty else [plain(p.default)])]
        for p in inspect.signature(function).parameters.values()
    ]


def plain(default):
    return default.__name__ if inspect.isfunction(default) else repr(default)


def names():
    """Return every public name and method, with its parameters where it can be called."""
    found = {}
    for suffix in MODULES:
        module = importlib.import_module(f"calib_helpers{suffix}")
        found |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    report = diagnose(simulate_yes_no(60))
    returned = {"Report": type(report), "Calibrator": type(report.calibrator)}
    for path, thing in (found | returned).items():
        if inspect.isclass(thing) and not issubclass(thing, Warning):
            fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
            members = {field.name: None for field in fields} | dict(inspect.getmembers(thing))
            found |= {f"{path}.{name}": m for name, m in members.items() if name[0] != "_"}
    return {
        path: parameters(thing) if callable(thing) and "Warning" not in path else None
        for path, thing in found.items()
    }


def flags(command):
    """Return a command's flags, each with its choices if it has any."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([command, "--help"])
    listed = re.findall(r"^  (--[\w-]+)(?: \{(.*?)\})?", printed.getvalue(), re.MULTILINE)
    return {flag: choices.split(",") if choices else [] for flag, choices in listed}


def recordings():
    """Return each shipped table by name."""
    splits = ("dev", "test", "drift")
    tables = {f"{model} {split}": load_yes_no(model, split) for model in MODELS for split in splits}
    tables |= {f"readings {split}": load_readings(split) for split in ("dev", "test")}
    for domain in DOMAINS:
        for split in ("train", "test"):
            responses = load_generated(domain, split)
            tables[f"{domain} {split}"] = responses.table.assign(p=responses.mean_confidence())
    return tables | {"sweeps": load_sweeps()}


def fingerprint(column):
    """Return a sum of numbers, which rounding hardly moves, or else a digest of text."""
    if column.dtype.kind in "fib":
        return float((column * np.arange(len(column))).sum())
    column = column.where(column.notna(), np.nan)  # pandas 2 has None for missing text
    text = "\n".join(str(list(cell) if isinstance(cell, dict) else cell) for cell in column)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
