#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Checks that the library's sources keep to the layers of docs/architecture.md.

Each folder of src/ and include/stiva/detail/ is a layer. A public header belongs to no folder, so to include
it is to include every layer that it reaches.
"""

import argparse
import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A layer may include itself and the rows above its own.
ROWS = [
    {"support"},
    {"layout"},
    {"pool"},
    {"backend"},
    {"runtime"},
    {"memory"},
    {"arguments"},
    {"launch"},
    {"copy", "reduce", "exact", "scan", "scatter"},
    {"drop_in", "mpi", "kokkos_kernels", "autopool", "profiler"},
    {"command"},
]
ROW_OF = {layer: index for index, row in enumerate(ROWS) for layer in row}
SHARED_WITH_SIBLING = {("profiler", "src/autopool/watch_hook.hpp")}
WITHOUT_KOKKOS = {"support", "pool", "autopool", "profiler", "command"}
WITH_VENDORS = {"backend", "autopool"}
WITH_KOKKOS_IMPL = [
    "include/stiva/detail/drop_in/records.hpp",
    "include/stiva/detail/launch/tools.hpp",
    "include/stiva/detail/memory/view_owner.hpp",
]

SUFFIXES = {".hpp", ".cpp", ".h", ".c", ".cu"}
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"]+)[>"]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'""", re.DOTALL
)
KOKKOS_HEADER = re.compile(r"(^|/)Kokkos|^desul/")
VENDOR_HEADER = re.compile(r"^(cuda|cub/|cublas|cusparse|cupti|nv|thrust/|hip|hsa|roc|sycl|CL/|level_zero/)")
VENDOR_NAME = re.compile(
    r"\b(KOKKOS_ENABLE_(CUDA|HIP|SYCL)|KOKKOS_ARCH_|__(CUDA|NVCC|HIP|AMDGCN|SYCL)|sycl::"
    r"|Kokkos::(Experimental::)?(Cuda|HIP|SYCL))\w*"
)
KOKKOS_IMPL = re.compile(r"\bKokkos::Impl\b|\bKOKKOS_IMPL_\w+")


@dataclass(frozen=True)
class Source:
    layer: str | None  # none for a public header
    code: str  # without comments and literals
    includes: list[str]  # the library's own files
    external: list[str]


Tree = dict[str, Source]


def layer_of(path: str) -> str | None:
    folder = re.match(r"(?:src|include/stiva/detail)/([^/]+)", path)
    return folder[1] if folder else None


def resolve(root: Path, includer: Path, name: str, files: list[Path]) -> list[Path]:
    for directory in (includer.parent, root / "src", root / "include"):
        if (file := (directory / name).resolve()) in files:
            return [file]
    # The build chooses one back end's gpu_api.hpp by the include path.
    return [file for file in files if file.name == name == "gpu_api.hpp"]


def read_tree(root: Path) -> Tree:
    root = root.resolve()
    files = sorted(f for top in ("src", "include") for f in (root / top).rglob("*") if f.suffix in SUFFIXES)
    tree = {}
    for file in files:
        text = file.read_text(encoding="utf-8")
        uncommented = COMMENT_OR_LITERAL.sub(lambda match: "" if match[0][0] == "/" else match[0], text)
        found = {name: resolve(root, file, name, files) for name in INCLUDE.findall(uncommented)}
        path = file.relative_to(root).as_posix()
        tree[path] = Source(
            layer_of(path),
            COMMENT_OR_LITERAL.sub("", text),
            [target.relative_to(root).as_posix() for targets in found.values() for target in targets],
            [name for name, targets in found.items() if not targets],
        )
    return tree


def reached_from(tree: Tree, start: str, public_only: bool) -> list[str]:
    """The file and all that it includes, looking into every header or into the public ones only."""
    reached = [start]
    for path in reached:
        if not public_only or tree[path].layer is None:
            reached += [other for other in tree[path].includes if other not in reached]
    return reached


def may_include(tree: Tree, layer: str, path: str) -> bool:
    other = tree[path].layer
    if other is None or other == layer or (layer, path) in SHARED_WITH_SIBLING:
        return True
    return ROW_OF.get(other, len(ROWS)) < ROW_OF[layer]


def order_faults(tree: Tree, source: Source, layer: str) -> Iterator[str]:
    for header in source.includes:
        wrong = [p for p in reached_from(tree, header, public_only=True) if not may_include(tree, layer, p)]
        if wrong:
            yield f"{layer} may not include {header}, which is of the layer {tree[wrong[0]].layer}"


def faults_in(tree: Tree, path: str) -> Iterator[str]:
    source = tree[path]
    if source.layer in ROW_OF:
        yield from order_faults(tree, source, source.layer)
    elif source.layer is not None:
        yield "its folder is not a layer"
    if source.layer in WITHOUT_KOKKOS:
        for other in reached_from(tree, path, public_only=False):
            if any(KOKKOS_HEADER.search(name) for name in tree[other].external):
                yield f"{source.layer} may not include Kokkos, as {other} does"
                break
    if source.layer not in WITH_VENDORS:
        headers = [name for name in source.external if VENDOR_HEADER.match(name)]
        for name in headers + sorted({match[0] for match in VENDOR_NAME.finditer(source.code)}):
            yield f"{name} belongs under {' or '.join(sorted(WITH_VENDORS))}"
    if path not in WITH_KOKKOS_IMPL and (private := KOKKOS_IMPL.search(source.code)):
        yield f"{private[0]} is for {' and '.join(WITH_KOKKOS_IMPL)} alone"


def check(root: Path) -> list[str]:
    tree = read_tree(root)
    if not tree:
        return [f"{root} has no sources under src/ or include/"]
    faults = [f"{path}: {fault}" for path in tree for fault in faults_in(tree, path)]
    try:
        graphlib.TopologicalSorter({path: source.includes for path, source in tree.items()}).prepare()
    except graphlib.CycleError as error:
        faults.append("a cycle: " + " includes ".join(reversed(error.args[1])))
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parent.parent)
    faults = check(parser.parse_args().root)
    print("\n".join(faults) or "The sources keep to their layers.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
