#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Runs the nvcc command that follows, for registers.cpp, and holds ptxas' report to the bounds below.

An H100 keeps 8 teams of 256 threads on a multiprocessor at up to 32 registers, 6 at 40, 5 at 48,
4 at 64 and 3 at 80.
"""

import re
import subprocess
import sys
from typing import NamedTuple


class Bound(NamedTuple):
    what: str
    pattern: str  # in the mangled name
    least: int
    most: int
    spilled_bytes: int = 0


BOUNDS = [
    Bound("a functor's sum", r"FunctorWork.*6GatherJd", 0, 32),
    # These three have a RegisterFloor. Without it they get too few registers to gather at full speed.
    Bound("a functor's small struct", r"FunctorWork.*6TotalsILi2E", 56, 64),
    Bound("a functor's large struct", r"FunctorWork.*6TotalsILi16E", 66, 80),
    Bound("a functor's array", r"ArrayKernel.*GatherIntoArray", 56, 64),
    Bound("a whole View", r"WholeView", 0, 40),
    Bound("long axes", r"LongAxes", 0, 48),
    Bound("short axes", r"ShortAxesKernel", 0, 64),
    Bound("segments", r"SegmentKernel", 0, 80),
    # This one spills, but outside its inner loop.
    Bound("scatter_add", r"ScatterKernel.*DepositAtKeys", 0, 32, spilled_bytes=8),
    Bound("the scales of keys", r"ScatterKernel.*FindScales", 0, 32),
    Bound("the sums of keys", r"ScatterKernel.*PutWords", 0, 40),
]
KERNEL = re.compile(r"Function properties for (\S+)\n.*?(\d+) bytes spill stores.*\n.*Used (\d+) registers")


def failures(report: str) -> list[str]:
    kernels = [(name, int(spilled), int(used)) for name, spilled, used in KERNEL.findall(report)]
    found = []
    for bound in BOUNDS:
        matches = [kernel for kernel in kernels if re.search(bound.pattern, kernel[0])]
        if len(matches) != 1:
            found.append(f"{bound.what}: {len(matches)} kernels match {bound.pattern}, not one")
            continue
        _, spilled, used = matches[0]
        if not bound.least <= used <= bound.most:
            found.append(f"{bound.what}: {used} registers, not {bound.least} to {bound.most}")
        if spilled > bound.spilled_bytes:
            found.append(f"{bound.what}: spills {spilled} bytes, more than {bound.spilled_bytes}")
    return found


def main() -> int:
    result = subprocess.run([*sys.argv[1:], "-Xptxas=-v"], stderr=subprocess.PIPE, text=True, check=False)
    problems = [result.stderr] if result.returncode != 0 else failures(result.stderr)
    for problem in problems:
        print(f"check_registers: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
