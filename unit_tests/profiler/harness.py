# SPDX-License-Identifier: Apache-2.0
"""What the profiler's tests share. CMake passes the programs' paths in STIVA_TEST_* variables."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from browser import Page

Json = Any
Result = subprocess.CompletedProcess[str]
Environment = dict[str, str] | None

MIB = 1 << 20
FIXTURE = Path(__file__).resolve().with_name("version-1.json")
HOSTILE = (
    'a "quote", a \\, a\nnewline, \x1b[2J, '
    '</script><img src=x onerror="window.hit=1">, &amp; \u03c1\U0001f30a'
)

# Whatever launched the tests must not name their profiles or set up their pools.
FOREIGN_PREFIXES = (
    "OMPI_",
    "PMI",
    "MV2_",
    "PALS_",
    "FLUX_",
    "SLURM_",
    "KOKKOS_TOOLS",
    "KOKKOS_PROFILE",
    "STIVA_",
)


def setting(name: str) -> str:
    return os.environ[f"STIVA_TEST_{name}"]


def environment(additions: Environment = None) -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(FOREIGN_PREFIXES)}
    return inherited | (additions or {})


def quoted(text: str) -> str:
    """Text as replay.cpp reads it."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def temporary(label: str, size: int, times: int = 2, space: str = "Cuda") -> str:
    memory = f"{space} {quoted(label)} 4096 {size}"
    return f" allocate {memory} free {memory} " * times


def timed(label: str | None, call_us: int, times: int = 20, size: int = MIB, call: str = "cuMemAlloc") -> str:
    """A temporary with the driver's calls beneath it, or with no label those calls alone."""
    memory = f"{call} Cuda 4096 {size} {call_us * 500}"
    return f" call {memory} {'' if label is None else temporary(label, size, 1)} call_free {memory} " * times


def elsewhere(events: str, depth: int = 1) -> str:
    """The same allocations from another call stack."""
    return events.replace(" allocate ", f" at_depth {depth} allocate ")


def pick(rows: list[Json], *keys: str) -> list[Any]:
    return [tuple(row[key] for key in keys) for row in rows]


def find(rows: list[Json], **wanted: object) -> Json:
    (row,) = (row for row in rows if wanted.items() <= row.items())
    return row


class ProfilerTest(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="stiva test ")).resolve()
        self.addCleanup(shutil.rmtree, self.directory, ignore_errors=True)

    def execute(
        self, *command: str | Path, status: int = 0, stdin: str = "", env: Environment = None
    ) -> Result:
        result = subprocess.run(
            command,
            cwd=self.directory,
            env=environment(env),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=300,
            check=False,
        )
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result

    def stiva(
        self, *arguments: str | Path, status: int = 0, stdin: str = "", env: Environment = None
    ) -> Result:
        return self.execute(setting("COMMAND"), *arguments, status=status, stdin=stdin, env=env)

    def replay(self, events: str, output: str = "p.json", status: int = 0, env: Environment = None) -> Result:
        return self.stiva("run", "-o", output, "--", setting("REPLAY"), status=status, stdin=events, env=env)

    def report(self, *files: str | Path) -> Json:
        return json.loads(self.stiva("report", "--json", *files).stdout)

    def report_of(self, events: str) -> Json:
        self.replay(events + " finalize")
        return self.report("p.json")

    def report_of_one_second(self, events: str) -> Json:
        """The calls' times are made up, so the run's must be too."""
        self.replay(events + " finalize")
        profile = self.load()
        profile["process"]["duration_ns"] = 10**9
        self.save(profile)
        return self.report("p.json")

    def text(self, *options: str) -> str:
        return self.stiva("report", "p.json", *options).stdout

    def load(self, name: str | Path = "p.json") -> Json:
        return json.loads((self.directory / name).read_text(encoding="ascii"))

    def save(self, profile: Json, name: str = "p.json") -> None:
        (self.directory / name).write_text(json.dumps(profile), encoding="ascii")

    def open(self, *profiles: str | Path, width: int = 1200) -> "Page":
        """The report as a page. Without Selenium and Chromium, the rest of the test is skipped."""
        self.stiva("report", *profiles, "--html", "p.html")
        if not setting("CHROMEDRIVER"):
            self.skipTest("the page needs Selenium and chromedriver")
        from browser import Page

        page = Page(setting("CHROMEDRIVER"), self.directory / "p.html", width)
        self.addCleanup(lambda: self.assertEqual(page.errors(), []))
        return page

    def skip_with_sanitizer(self, reason: str) -> None:
        if re.search("__[at]san_", self.execute("nm", "--dynamic", setting("COMMAND")).stdout):
            self.skipTest(reason)

    def require_timed_calls(self) -> None:
        self.skip_with_sanitizer("a sanitizer has its own operator new")

    def with_address_limit(self, kib: int) -> list[str]:
        """The stiva command, under ulimit -v."""
        self.skip_with_sanitizer("a sanitizer reserves terabytes of addresses")
        return ["sh", "-c", f'ulimit -v {kib}; exec "$@"', "sh", setting("COMMAND")]

    def files(self) -> list[str]:
        return sorted(path.name for path in self.directory.iterdir())

    def assert_has(self, text: str, *parts: str) -> None:
        for part in parts:
            self.assertIn(part, text)

    def assert_refused(self, arguments: list[str | Path], *words: str) -> None:
        result = self.stiva(*arguments, status=2)
        self.assertEqual(result.stdout, "")
        self.assert_has(result.stderr, *words)
