#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Plots the bandwidth of a sum of doubles against its size, from `ratios.py --json`. It needs Matplotlib."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

Curves = dict[str, dict[int, float]]  # name -> elements -> GB/s

BASELINES = {"kokkos": "Kokkos::parallel_reduce", "cub": "CUB"}


def read_curves(rows: list[dict[str, Any]]) -> Curves:
    curves: Curves = {}
    for row in rows:
        match = re.match(r"sum_double/2\^(\d+)/vs_(kokkos|cub)\b", row["name"])
        if match and "error_message" not in row:
            for name, key in (("stiva::sum", "stiva_us"), (BASELINES[match[2]], "baseline_us")):
                curves.setdefault(name, {}).setdefault(1 << int(match[1]), row["bytes"] / row[key] / 1e3)
    return curves


def draw(curves: Curves, title: str, path: Path) -> None:
    from matplotlib import figure, style  # type: ignore[import]

    style.use(Path(__file__).with_name("plots.mplstyle"))
    axes = figure.Figure().subplots()
    for (name, curve), line in zip(curves.items(), ("-", "--", ":"), strict=False):
        axes.loglog(*zip(*sorted(curve.items()), strict=True), line, label=name)
    sizes = sorted({size for curve in curves.values() for size in curve})
    axes.set_xticks(sizes, [f"2^{size.bit_length() - 1}" for size in sizes])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.set(title=title, xlabel="Elements", ylabel="GB/s")
    axes.grid(axis="y")
    axes.legend()
    axes.figure.savefig(path, format="svg", metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="the file that ratios.py --json wrote")
    parser.add_argument("svg", type=Path, help="the file to write")
    parser.add_argument("--title", default="A sum of doubles, delivered to the host")
    arguments = parser.parse_args()
    try:
        curves = read_curves(json.loads(arguments.figures.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {arguments.figures} as the output of ratios.py --json: {error}")
    if not curves:
        parser.error(f"{arguments.figures} has no sum_double rows; run ratios.py on perf_reduce")
    try:
        draw(curves, arguments.title, arguments.svg)
    except ImportError as error:
        parser.error(f"{error}; run `pip install matplotlib`, or use a Python that has Matplotlib 3.6")
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
