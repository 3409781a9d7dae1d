#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Plots the bandwidth of a sum of doubles against its size, as SVG, from `ratios.py --json`."""

import argparse
import json
import math
import re
import sys
from html import escape
from pathlib import Path
from typing import Any

Curves = dict[str, dict[int, float]]  # name -> log2 of the elements -> GB/s

BASELINES = {"kokkos": "Kokkos::parallel_reduce", "cub": "CUB"}
STYLES = (("#0072b2", "none"), ("#d55e00", "7 4"), ("#009e73", "2 3"))
FONT = 'font-family="sans-serif" font-size="13"'
WIDTH, HEIGHT = 720, 420
LEFT, RIGHT, TOP, BOTTOM = 70, WIDTH - 25, 45, HEIGHT - 55


def read_curves(rows: list[dict[str, Any]]) -> Curves:
    curves: Curves = {}
    for row in rows:
        match = re.match(r"sum_double/2\^(\d+)/vs_(kokkos|cub)\b", row["name"])
        if match and "error_message" not in row:
            for name, key in (("stiva::sum", "stiva_us"), (BASELINES[match[2]], "baseline_us")):
                curves.setdefault(name, {}).setdefault(int(match[1]), row["bytes"] / row[key] / 1e3)
    return curves


def text(x: float, y: float, content: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(content)}</text>'


def line(points: list[tuple[float, float]], colour: str, dashes: str = "none", width: int = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = f'fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
    return f'<polyline points="{path}" {style}/>'


def draw(curves: Curves, title: str) -> str:
    sizes = sorted({size for curve in curves.values() for size in curve})
    decades = [math.log10(rate) for curve in curves.values() for rate in curve.values()]
    low, high = math.floor(min(decades)), math.floor(max(decades)) + 1

    def x_of(size: int) -> float:
        return LEFT + (RIGHT - LEFT) * (size - sizes[0]) / max(sizes[-1] - sizes[0], 1)

    def y_of(rate: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(rate) - low) / (high - low)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" {FONT}>',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        text(WIDTH / 2, 22, title),
        text(LEFT - 8, TOP - 16, "GB/s", "end"),
        text((LEFT + RIGHT) / 2, HEIGHT - 12, "Elements"),
    ]
    for rate in (step * 10.0**decade for decade in range(low, high + 1) for step in (1, 2, 5)):
        if (y := y_of(rate)) >= TOP - 1:
            parts += [line([(LEFT, y), (RIGHT, y)], "#ddd"), text(LEFT - 8, y + 4, f"{rate:g}", "end")]
    parts += [text(x_of(size), BOTTOM + 20, f"2^{size}") for size in sizes]
    for place, ((name, curve), style) in enumerate(zip(curves.items(), STYLES, strict=False)):
        y = BOTTOM - 18 * (len(curves) - place)
        parts += [
            line([(x_of(size), y_of(rate)) for size, rate in sorted(curve.items())], *style, 2),
            line([(RIGHT - 210, y), (RIGHT - 180, y)], *style, 2),
            text(RIGHT - 172, y + 4, name, "start"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> int:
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
        arguments.svg.write_text(draw(curves, arguments.title), encoding="utf-8")
    except OSError as error:
        parser.error(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
