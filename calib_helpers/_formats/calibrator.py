"""The saved calibrator, as JSON. docs/report.md describes each key.

Version 2 added ``reading``, ``promise`` and ``baseline``. Version 3 adds the fixes for options and
for answers, and a promise about the model's own answers. Its new numbers have new keys, so that
code written for version 2 fails on them, and cannot apply them wrongly.
"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from calib_helpers._formats.files import Json, check_replaceable, check_version, whole_file
from calib_helpers._validation import Floats, choose
from calib_helpers.intervals import Mean

FORMAT, VERSION = "calib-calibrator", 3
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]


class _Temperature(Struct):
    temperature: Positive


class _Platt(Struct):
    slope: Finite
    intercept: Finite


class _Isotonic(Struct):
    logits: list[Finite]
    probabilities: list[Share]

    def __post_init__(self) -> None:
        is_rising = all(each == sorted(each) for each in (self.logits, self.probabilities))
        if not (is_rising and 0 < len(self.logits) == len(self.probabilities)):
            raise ValueError("the logits and their probabilities must pair up, in rising order")


class _PerKind(Struct):
    kinds: dict[str, _Platt]
    pooled: _Platt
    small_kinds: list[str]


class _OnOptions(Struct):
    option_temperature: Positive
    unlisted: Share
    offsets: dict[str, Finite]


NUMBERS = {"leave_alone": dict, "temperature": _Temperature, "platt": _Platt, "isotonic": _Isotonic}
NUMBERS |= {"per_kind": _PerKind, "per_answer": _PerKind, "per_option": _OnOptions}


class Fix(Struct, frozen=True):
    """A method, its fitted numbers, and the size that logits are clipped to first."""

    method: str
    numbers: dict[str, Any] = field(name="fix")
    logit_limit: Positive

    def __post_init__(self) -> None:
        choose("method", self.method, NUMBERS)
        shape = _OnOptions if self.is_on_options else NUMBERS[self.method]
        try:
            msgspec.convert(self.numbers, shape)
        except msgspec.ValidationError as error:
            raise ValueError(f"in fix, {error}") from error

    @property
    def is_on_options(self) -> bool:
        """Whether it takes every option's probability, and not only ``p``."""
        return "option_temperature" in self.numbers

    def clip(self, z: Floats) -> Floats:
        """Return logits as it takes them."""
        return z.clip(-self.logit_limit, self.logit_limit)


class Promise(Struct, frozen=True):
    """Of the answers whose score reaches ``threshold``, at least ``precision`` are right.

    The score is the model's confidence in its own answer or, with a ``ranking``, the chance which
    that fix gives the answer. With ``floor``, the saved fix must also give it half or more.
    ``threshold`` is None if nothing could be promised. The shares are of the labelled rows, and
    ``sides`` holds the share right among the accepted, for each answer.
    """

    precision: Share
    confidence: Share
    threshold: Share | None = field(name="at_least")
    share_accepted: Share
    share_right: Share | None
    ranking: Fix | None = None
    floor: bool = False
    largest_scenario: Count | None = None
    sides: dict[str, Share] = {}


class Baseline(Struct, frozen=True):
    """The mean and the deciles of the logits, the kinds, and each test's means by part."""

    centre: Finite
    edges: list[Finite]
    kinds: list[str]
    measures: dict[str, dict[str, Mean]]

    def __post_init__(self) -> None:
        means = [mean for parts in self.measures.values() for mean in parts.values()]
        if self.edges != sorted(self.edges) or not all(m.error >= 0 < m.n_rows for m in means):
            raise ValueError("no rows could have given this baseline")


class Saved(Fix, frozen=True):
    """All that the file holds."""

    event: Literal["yes", "right"]
    base_rate: Share
    n_rows: Count
    note: str
    reading: dict[str, Any] | None = None
    promise: Promise | None = None
    baseline: Baseline | None = None


def check_calibrator_path(path: Path) -> None:
    """Refuse to write over anything but a calibrator."""
    check_replaceable(path, rb'(?s)\W*\{.*"format":\s*"calib-calibrator"', "a saved calibrator")


def write_calibrator(path: Path, saved: Saved) -> None:
    """Write the latest version."""
    check_calibrator_path(path)
    plain = {"format": FORMAT, "version": VERSION}
    plain |= msgspec.to_builtins(saved, enc_hook=lambda numpy_number: numpy_number.item())
    with whole_file(path) as file:
        file.write(json.dumps(plain, indent=2, allow_nan=False).encode() + b"\n")


def read_calibrator(path: Path) -> Saved:
    """Return a file of any version. A value that no fit could have given is refused."""
    try:
        plain: Json = json.loads(path.read_bytes())
        choose("format", plain["format"], [FORMAT])
        plain["version"] = int(plain["version"])
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is not a saved calibrator.") from error
    check_version(path, plain, VERSION)
    if isinstance(promise := plain.get("promise"), dict) and "threshold" in promise:  # version 2
        promise["at_least"] = promise.pop("threshold")
    try:
        return msgspec.convert(plain, Saved)
    except msgspec.ValidationError as error:
        raise ValueError(f"{path} is a damaged calibrator: {error}") from error
