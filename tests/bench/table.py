# SPDX-License-Identifier: GPL-2.0-only
"""The rows of the table. A series has a value for each round, and ratios are taken within rounds."""

import math
import statistics
from collections.abc import Mapping, Sequence

from traces import Trace

Series = Sequence[float]

UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "B": 1, "MiB": 1 << 20, "%": 0.01, "x": 1, "": 1}
# Student's t for a two-sided 95% interval, by degrees of freedom. Between entries the wider one is used.
STUDENT = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 9: 2.26, 14: 2.14, 19: 2.09, 29: 2.05}


def ratios(above: Series, below: Series) -> list[float]:
    """Against a cost that noise has made zero or less, nothing counts as small."""
    return [a / b if b > 0 else math.inf for a, b in zip(above, below, strict=True)]


def differences(more: Series, less: Series) -> list[float]:
    return [a - b for a, b in zip(more, less, strict=True)]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def spread(series: Series, unit: str) -> str:
    low, middle, high = (number(pick(series) / UNITS[unit]) for pick in (min, statistics.median, max))
    return f"{middle} {unit}" + (f" ({low} to {high})" if len(series) > 1 else "")


def row(label: str, value: str, remark: str = "") -> None:
    print(f"  {label:<40} {value:<34} {remark}".rstrip(), flush=True)


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'MISSED'}"


def show(label: str, series: Series, unit: str, bare: Series | None = None) -> None:
    row(label, spread(series, unit), f"{spread(ratios(series, bare), 'x')} bare" if bare else "")


def at_most(label: str, series: Series, limit: float, unit: str = "x") -> None:
    is_met = statistics.median(series) <= limit
    row(label, spread(series, unit), verdict(f"at most {limit / UNITS[unit]:.3g} {unit}", is_met))


def at_most_of_bpftrace(label: str, by_tool: Mapping[str, Series], limit: float) -> None:
    label += ", shmwatch / bpftrace"
    if "bpftrace" in by_tool:
        at_most(label, ratios(by_tool["shmwatch"], by_tool["bpftrace"]), limit)
    else:
        row(label, "-", f"at most {limit:.3g} x: NOT MEASURED")


def at_most_one_percent_slower(label: str, watched: Series, bare: Series) -> None:
    """Met or missed only if the whole interval lies on one side of the target."""
    logarithms = [math.log(ratio) for ratio in ratios(watched, bare)]
    mean, rounds = statistics.fmean(logarithms), len(logarithms)
    target = "at most +1%"
    if rounds < 2:
        row(label, f"{math.expm1(mean):+.1%}", f"{target}: one round cannot tell")
        return
    student = STUDENT[max(freedom for freedom in STUDENT if freedom < rounds)]
    margin = student * statistics.stdev(logarithms) / math.sqrt(rounds)
    low, high = math.expm1(mean - margin), math.expm1(mean + margin)
    remark = f"{target}: within noise" if low <= 0.01 < high else verdict(target, high <= 0.01)
    row(label, f"{math.expm1(mean):+.1%} (95%: {low:+.1%} to {high:+.1%})", remark)


def delivery(tool: str, traces: Sequence[Trace]) -> None:
    delivered, expected = sum(trace.delivered for trace in traces), sum(trace.expected for trace in traces)
    is_exact = all(trace.delivered == trace.expected for trace in traces)
    row(f"{tool}: events delivered", f"{delivered:,} of {expected:,}", verdict("every one", is_exact))
