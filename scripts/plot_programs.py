#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Plots the README's table of real programs as docs/images/programs.svg. It needs Matplotlib."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROW = re.compile(r"^\| (.+) \| (.+) \| (\d\.\d\d) \| (\d\.\d\d) \| (\d\.\d\d) \|$", re.MULTILINE)


def main() -> None:
    from matplotlib import figure, style  # type: ignore[import]

    rows = ROW.findall((ROOT / "README.md").read_text())
    style.use(Path(__file__).with_name("plots.mplstyle"))
    axes = figure.Figure(figsize=(7.2, 5.4)).subplots()
    for column, name, shift in ((2, "Autopool", -0.27), (3, "The drop-in", 0), (4, "With a port", 0.27)):
        gains = [float(row[column]) - 1 for row in rows]
        axes.barh([place + shift for place in range(len(rows))], gains, 0.27, left=1, label=name)
    axes.set_yticks(range(len(rows)), [f"{program}, {size}" for program, size, *_ in rows])
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xlabel="Times as fast as the plain program")
    axes.grid(axis="x")
    axes.legend()
    axes.figure.savefig(ROOT / "docs/images/programs.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
