#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Runs benchmarks and prints each ratio beside its target, as a Markdown table.

A ratio of times is the baseline's over Stiva's, so more is better. The exit status is 1 when a benchmark
computes a wrong result or crashes; a missed target is only marked.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def programs_in(paths: list[Path]) -> list[Path]:
    programs: list[Path] = []
    for path in paths:
        if path.is_dir():
            found = [*path.glob("perf_*"), *path.glob("perf_tests/perf_*")]
            programs += sorted(file for file in found if file.is_file() and os.access(file, os.X_OK))
        else:
            programs.append(path)
    return programs


def run(program: Path, pattern: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "results.json")
        command = [str(program.resolve()), f"--benchmark_filter={pattern}", f"--benchmark_out={output}"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stderr, file=sys.stderr)
            return [{"name": program.name, "error_message": f"exit status {result.returncode}"}]
        text = output.read_text() if output.exists() else ""
        rows: list[Row] = json.loads(text)["benchmarks"] if text else []
        return rows


def format_time(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    for limit, unit, scale in ((1, "ns", 1e3), (1e3, "us", 1.0), (1e6, "ms", 1e-3)):
        if microseconds < limit * 0.9995:
            return f"{microseconds * scale:.3g} {unit}"
    return f"{microseconds / 1e6:.3g} s"


def format_row(row: Row) -> str:
    name = row["name"].split("/iterations:")[0]
    if "error_message" in row:
        return f"| {name} | | | | | FAILED: {row['error_message']} |"
    ratio, target = row["ratio"], ""
    if "at_least" in row:
        target = f">= {row['at_least']:.4g}" + ("" if ratio >= row["at_least"] else " **missed**")
    if "at_most" in row:
        target = f"<= {row['at_most']:.4g}" + ("" if ratio <= row["at_most"] else " **missed**")
    times = " | ".join(format_time(row.get(key)) for key in ("stiva_us", "baseline_us"))
    spread = f"{row['lower_quartile']:.2f} to {row['upper_quartile']:.2f}" if "lower_quartile" in row else ""
    return f"| {name} | {times} | {ratio:.2f} | {spread} | {target} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="build directories, or perf_* programs")
    parser.add_argument("--filter", default=".", help="a regular expression for the benchmarks' names")
    parser.add_argument("--json", type=Path, help="also write every figure to this file")
    arguments = parser.parse_args()
    programs = programs_in(arguments.paths)
    if not programs or not all(program.is_file() for program in programs):
        parser.error("no perf_* program there; build with -DSTIVA_ENABLE_BENCHMARKS=ON")

    print("| Benchmark | Stiva | Baseline | Ratio | Quartiles | Target |\n|---|--:|--:|--:|--:|---|")
    rows: list[Row] = []
    for program in programs:
        for row in run(program, arguments.filter):
            rows.append(row)
            print(format_row(row), flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1))
    return int(any("error_message" in row for row in rows))


if __name__ == "__main__":
    sys.exit(main())
