# SPDX-License-Identifier: Apache-2.0
"""A run that dies leaves a profile up to that moment, and dies as it would have."""

import contextlib
import resource
import signal
import subprocess
import time
from collections.abc import Iterator

from harness import MIB, ProfilerTest, environment, pick, setting, temporary

BEFORE = f"allocate Cuda state 100 {MIB} {temporary('flux', 64)} push step scratch Cuda work 200 100 "

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


class Crashes(ProfilerTest):
    def assert_survives(self, ending: str, number: int, *words: str) -> str:
        # A sanitizer would turn the signal into an exit status.
        plain = "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_abort=0"
        result = self.replay(
            BEFORE + ending, status=-number, env={"ASAN_OPTIONS": plain, "TSAN_OPTIONS": plain}
        )
        report = self.report("p.json")
        self.assertFalse(report["finished"])
        self.assert_has(report["notes"][0], *words)
        live = pick(report["last_moment"]["live"], "label", "bytes")
        self.assertEqual([entry for entry in live if len(entry[0]) < 9], [("state", MIB), ("work", 100)])
        self.assertEqual(self.files(), ["p.json"])
        return result.stderr

    @contextlib.contextmanager
    def started(self, events: str) -> Iterator[subprocess.Popen[str]]:
        """A program that has played the events, and waits for more."""
        command = [setting("COMMAND"), "run", "-o", "p.json", "--", setting("REPLAY")]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.directory, env=environment(), stdin=pipe, stdout=pipe, stderr=pipe, text=True
        ) as process:
            try:
                assert process.stdin and process.stdout
                print(events, "say ready", file=process.stdin, flush=True)
                self.assertEqual(process.stdout.readline(), "ready\n")
                yield process
            finally:
                process.kill()

    def test_fatal_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGXCPU):
            with self.subTest(number.name):
                self.assert_survives(f"raise {number.value}", number, f"ended by signal {number.value} ")

    def test_abort(self) -> None:
        self.assert_survives("abort", signal.SIGABRT, "Aborted")
        self.assertEqual(self.load()["format_version"], 2)
        self.assert_refused(["check", "p.json", "--max-peak", "1G"], "cannot be judged", "Aborted")

    def test_uncaught_exception(self) -> None:
        stderr = self.assert_survives('throw "no convergence"', signal.SIGABRT, 'exception: "no convergence"')
        self.assertIn("no convergence", stderr)

    def test_stack_overflow(self) -> None:
        self.assert_survives("overflow", signal.SIGSEGV, "Segmentation")

    def test_no_memory_is_left(self) -> None:
        command = [*self.with_address_limit(300_000), "run", "-o", "p.json", "--", setting("REPLAY")]
        self.execute(*command, stdin=BEFORE + "exhaust", status=-signal.SIGABRT)
        report = self.report("p.json")
        self.assertIn("bad_alloc", report["notes"][0])
        self.assertEqual(pick(report["last_moment"]["live"], "label"), [("state",), ("work",)])

    def test_signal_inside_the_profiler(self) -> None:
        for _ in range(5):
            self.assert_survives("signal_while_busy", signal.SIGTERM, "Terminated")

    def test_program_that_handles_the_signal_goes_on(self) -> None:
        events = BEFORE + f"raise 15 raise 15 allocate Cuda later 3 {MIB} pop finalize"
        result = self.stiva("run", "-o", "p.json", "--", setting("REPLAY"), "--handle-sigterm", stdin=events)
        self.assertEqual(result.stdout, "handled\n" * 2)
        report = self.report("p.json")
        self.assertEqual((report["finished"], report["spaces"][0]["peak_bytes"]), (True, 2 * MIB + 100))
        self.assertEqual(self.load()["format_version"], 1)

    def test_ignored_signal_stays_ignored(self) -> None:
        self.stiva("run", "-o", "p.json", "--", "nohup", setting("REPLAY"), stdin="raise 1 finalize")
        self.assertEqual(self.report("p.json")["notes"], [])

    def test_failed_allocation_and_what_was_live_then(self) -> None:
        calls = f"call cuMemAlloc Cuda 9000 500 1 call cuMemAlloc Cuda 0 {80 << 30} 1 "
        moment = self.report_of(BEFORE + calls + f"release Cuda work 200 100 free Cuda state 100 {MIB} pop")[
            "last_moment"
        ]
        self.assertEqual(pick(moment["live"], "label"), [("state",), ("work",)])
        self.assertEqual(moment["direct_bytes"], 500)
        self.assertRegex(
            self.text().split("\n\n")[1],
            r'cuMemAlloc could not allocate 80.00 GiB in Cuda, .* in region "step".\n.*\n.*replay.cpp:\d+',
        )

    def test_last_checkpoint_opens_after_sigkill(self) -> None:
        with self.started(BEFORE) as process:
            first = (self.directory / "p.json").open(encoding="ascii")
            self.addCleanup(first.close)
            whole = first.read()
            print("sleep 1000", file=process.stdin, flush=True)
            deadline = time.monotonic() + 60
            while not self.load()["frames"] and time.monotonic() < deadline:  # it parses at every moment
                time.sleep(0.01)
        first.seek(0)
        self.assertEqual(first.read(), whole)  # replaced, and not written over
        report = self.report("p.json")
        self.assertIn("SIGKILL", report["notes"][0])
        self.assertEqual(pick(report["last_moment"]["live"], "label"), [("state",), ("work",)])

    def test_signal_from_outside(self) -> None:
        with self.started(BEFORE) as process:
            process.terminate()
            self.assertEqual(process.wait(60), -signal.SIGTERM)
        self.assertIn("Terminated", self.report("p.json")["notes"][0])
