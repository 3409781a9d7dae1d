#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Checks that the manual's C++ is copied from the examples, and that its links lead somewhere.

A cpp block follows a line `<!-- from examples/DIRECTORY/FILE -->`, and must be consecutive lines of that
file under docs/, indentation aside.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CODE = re.compile(r"(?:<!-- from (\S+) -->\n)?```(?:cpp|c\+\+)\n(.*?)```", re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def unindented(text: str) -> str:
    return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def faults_in(page: Path) -> Iterator[str]:
    text = page.read_text()
    for source, code in CODE.findall(text):
        example = ROOT / "docs" / source
        if not example.is_file() or unindented(code) not in unindented(example.read_text()):
            yield f"the block that starts with {code.splitlines()[0]!r} is not in {source or 'any example'}"
    for path, anchor in LINK.findall(re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link to {path}#{anchor} leads nowhere"


def main() -> int:
    pages = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
    faults = [f"{page.relative_to(ROOT)}: {fault}" for page in pages for fault in faults_in(page)]
    print("\n".join(faults) or f"The code and links of {len(pages)} pages are right.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
