"""The functions that the manual of a90165a gave a service to copy. Never edit them."""

import bisect
import math


def calibrated(saved, p, kind=None):
    fix, limit = saved["fix"], saved["logit_limit"]
    if saved["method"] == "leave_alone":
        return p
    z = math.log(p / (1 - p)) if p not in (0, 1) else math.copysign(limit, p - 0.5)
    z = min(max(z, -limit), limit)
    if saved["method"] == "isotonic":
        xs, ys = fix["logits"], fix["probabilities"]
        i = bisect.bisect(xs, z)
        if i in (0, len(xs)):
            return ys[0] if i == 0 else ys[-1]
        return ys[i - 1] + (ys[i] - ys[i - 1]) * (z - xs[i - 1]) / (xs[i] - xs[i - 1])
    if saved["method"] == "per_kind":
        fix = fix["kinds"].get(kind, fix["pooled"])
    z = z / fix["temperature"] if "temperature" in fix else fix["slope"] * z + fix["intercept"]
    return (1 + math.tanh(z / 2)) / 2  # the sigmoid, with no overflow


def accepted(saved, p):
    threshold = saved["promise"]["threshold"]
    sure = max(p, 1 - p) if saved["event"] == "yes" else p
    return threshold is not None and round(sure, 12) >= round(threshold, 12)
