#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Compares the time to compile five reductions with Stiva and in plain Kokkos, with a build's own flags."""

import argparse
import json
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 2.0


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_compilation(entry: dict[str, str]) -> float:
    command = shlex.split(entry["command"])
    with tempfile.TemporaryDirectory() as directory:
        command[command.index("-o") + 1] = str(Path(directory, "timed.o"))
        before = processor_seconds()
        subprocess.run(command, cwd=entry["directory"], check=True)
        return processor_seconds() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a directory configured with -DSTIVA_ENABLE_BENCHMARKS=ON")
    parser.add_argument("--rounds", type=int, default=3, help="the best of this many counts")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    try:
        entries = json.loads((arguments.build / "compile_commands.json").read_text())
        by_name = {Path(entry["file"]).parts[-2:]: entry for entry in entries}
        files = [by_name["compile_time", name] for name in ("with_stiva.cpp", "plain.cpp")]
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"configure {arguments.build} with -DSTIVA_ENABLE_BENCHMARKS=ON first ({error})")

    try:
        rounds = [[time_compilation(entry) for entry in files] for _ in range(arguments.rounds)]
    except subprocess.CalledProcessError:
        parser.error("the compiler failed; for CUDA, configure with Kokkos' nvcc_wrapper as the compiler")
    stiva, plain = (min(times) for times in zip(*rounds, strict=True))
    target = f"<= {TARGET:g}" + ("" if stiva <= TARGET * plain else " **missed**")
    print("| Benchmark | Stiva | Baseline | Ratio | Target |\n|---|--:|--:|--:|---|")
    print(f"| compile_five_reductions | {stiva:.1f} s | {plain:.1f} s | {stiva / plain:.2f} | {target} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
