#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Plots the README's table of real programs as docs/images/programs.svg. It needs Matplotlib."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROW = re.compile(r"^\| (.+) \| (.+) \| (\d\.\d\d) \| (\d\.\d\d) \|$", re.MULTILINE)


def main() -> None:
    from matplotlib import figure, rcParams  # type: ignore[import]

    rows = ROW.findall((ROOT / "README.md").read_text())
    # Text stays text, and the same figures give the same file.
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "stiva", "text.parse_math": False})
    axes = figure.Figure(figsize=(7.2, 4.2), layout="constrained").subplots()
    for column, name, shift in ((2, "Autopool", -0.2), (3, "The drop-in", 0.2)):
        gains = [float(row[column]) - 1 for row in rows]
        axes.barh([place + shift for place in range(len(rows))], gains, 0.4, left=1, label=name)
    axes.set_yticks(range(len(rows)), [f"{program}, {size}" for program, size, *_ in rows])
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xlabel="Times as fast as the plain program, with no edit", axisbelow=True)
    axes.grid(axis="x")
    axes.legend()
    axes.figure.savefig(ROOT / "docs/images/programs.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
