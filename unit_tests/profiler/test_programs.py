# SPDX-License-Identifier: Apache-2.0
"""Real Kokkos programs whose allocations are known, on every back end."""

import re
import signal
import subprocess
from pathlib import Path

from harness import MIB, Environment, Json, ProfilerTest, find, pick, quoted, setting

SOURCE = Path(__file__).with_name("known_allocations.cpp")
BACKENDS = [line.split() for line in subprocess.check_output([setting("PROGRAMS")], text=True).splitlines()]


def line_of(text: str) -> int:
    """The last line of the programs' source that has the text."""
    return max(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def place_of(frame: Json) -> tuple[str, int, str]:
    return Path(frame["file"]).name, frame["line"], frame["function"]


class Cases:
    """Hides the cases from unittest until they have a back end."""

    class OnBackend(ProfilerTest):
        backend: str
        space: str

        def profile(self, program: str, env: Environment = None, status: int = 0) -> Json:
            command = [setting("PROGRAMS"), self.backend, program]
            self.output = self.stiva("run", "-o", "p.json", "--", *command, env=env, status=status).stdout
            return self.report("p.json")

        def test_views(self) -> None:
            report = self.profile("plain")
            self.assertCountEqual(
                pick(report["temporaries"], "label", "space", "count", "bytes", "region"),
                [("flux", self.space, 20, 40 * MIB, "step"), ("slope", self.space, 60, 60_000, "stage")],
            )
            on_host = self.space == "Host"
            live = [("state", 4 * MIB), ("flux", 2 * MIB), ("slope", 1000)] + [("probe", 800)] * on_host
            space = find(report["spaces"], name=self.space)
            self.assertEqual(pick(space["live_at_peak"], "label", "bytes"), live)
            self.assertEqual(space["peak_bytes"], sum(size for _, size in live))
            self.assertEqual(space["peak_held_bytes"], space["peak_bytes"])
            self.assertEqual((report["reserve"], report["estimated_reserve"]), ("", f"{self.space}=3MiB"))

            copies = [("on_host", 4, 3200)] if on_host else [("to_device", 3, 2400), ("to_host", 1, 800)]
            self.assertEqual(
                pick(report["directions"], "direction", "count", "bytes"), [("fill", 1, 4 * MIB), *copies]
            )

            # A step does nothing but allocate and free, so each of its fences is owed to a temporary.
            step = find(report["regions"], name="step")
            self.assertEqual((step["calls"], step["allocations"]), (20, 80))
            self.assertGreaterEqual(find(report["temporaries"], label="flux")["fences"], 20)
            self.assertEqual(sum(row["fences"] for row in report["temporaries"]), step["fences"])
            self.assertEqual([row for row in report["fences"] if "Tool" in row["name"]], [])

        def test_names_the_line_and_its_callers(self) -> None:
            (site,) = find(self.profile("plain")["temporaries"], label="flux")["sites"]
            line = line_of('flux("flux", 2 * mebibyte)')
            self.assertEqual((site["count"], place_of(site["frames"][0])), (20, (SOURCE.name, line, "plain")))
            self.assertEqual(site["frames"][-1]["function"], "main")
            self.assertIn(f"{SOURCE.name}:{line} in plain", self.text())
            self.assertNotIn("in main", self.text().split("Temporaries")[1])
            self.assertRegex(self.text("--callers", "5"), rf"from \S+{SOURCE.name}:\d+ in main")

        def rows_by_line(self, program: str) -> list[tuple[int, int, int]]:
            rows = self.profile(program)["temporaries"]
            return [(row["sites"][0]["frames"][0]["line"], row["count"], row["bytes"]) for row in rows]

        def test_views_with_no_label_go_by_their_lines(self) -> None:
            self.assertCountEqual(
                self.rows_by_line("unlabelled"),
                [(line_of(f'{name}("", 64)'), 20, 20 * 64) for name in ("strain", "gradient")],
            )

        def test_a_wrapper_goes_by_its_callers(self) -> None:  # as in Omega_h
            self.assertCountEqual(
                self.rows_by_line("wrapped"),
                [(line_of("marks(16)"), 20, 320), (line_of("offsets(320)"), 20, 6400)],
            )
            self.assertNotIn("resize", self.text())

        def test_reductions_scans_and_copies_by_label_and_line(self) -> None:
            report = self.profile("operations")
            waits = 0 if self.space == "Host" else 20
            fences = 20 * any(space != "Host" for _, space in BACKENDS)  # a fill waits for every back end
            rows = report["operations"]
            self.assertCountEqual(
                [
                    (row["call"], row["label"], row["count"], row["waits"], row["frames"][0]["line"])
                    for row in rows
                ],
                [
                    ("deep_copy", "values", 20, fences, line_of("deep_copy(values, step)")),
                    ("parallel_reduce", "to the host", 20, waits, line_of('"to the host"')),
                    ("parallel_reduce", "to a View", 20, 0, line_of('"to a View"')),
                    ("parallel_scan", "offsets", 20, waits, line_of('"offsets"')),
                    ("parallel_reduce", "by Stiva", 20, waits, line_of('"by Stiva"')),
                ],
            )
            self.assertEqual(find(rows, label="by Stiva")["saving_ns"], 0)
            self.assertEqual(find(rows, label="to the host")["saving_ns"] > 0, waits > 0)

        def test_knows_which_views_kokkos_zeroed(self) -> None:
            self.profile("plain")
            labels = self.load()["labels"]
            self.assertEqual([find(labels, label=name)["initialized"] for name in ("flux", "slope")], [20, 0])

        def test_names_the_function_without_debug_information(self) -> None:
            self.execute("objcopy", "--strip-debug", setting("PROGRAMS"), "bare")
            self.stiva("run", "-o", "p.json", "--", "./bare", self.backend, "plain")
            (self.directory / "bare").unlink()
            self.assertRegex(self.text(), r"\n  flux .* plain +step\n")
            self.assertIn("compile with -g", self.text())

        def test_says_when_the_program_hides_its_allocations(self) -> None:
            report = self.profile("own_callbacks")
            self.assertIn("set_allocate_data_callback", report["notes"][0])
            self.assertFalse(report["gain"]["measured"])
            self.assertNotRegex(self.text(), "little to gain|saves about|no line allocates")
            self.assert_refused(["check", "p.json", "--max-allocations", "9"], "cannot be judged", "callback")

        def test_fills_are_no_copies(self) -> None:
            directions = self.profile("fills")["directions"]
            self.assertEqual(pick(directions, "direction", "count", "bytes"), [("fill", 100, 800_000)])

        def test_resized_state_is_no_temporary(self) -> None:
            report = self.profile("resized")
            self.assertEqual(pick(report["temporaries"], "label", "count"), [("flux", 100)])
            self.require_timed_calls()
            self.assertEqual(report["temporaries"][0]["timed_count"], 100)
            self.assertTrue(report["gain"]["measured"])

        def test_page_faults_and_calls_that_bypass_kokkos(self) -> None:
            self.require_timed_calls()
            report = self.profile("page_faults")
            self.assertEqual(
                pick(report["temporaries"], "label", "timed_count"), [("touched", 6), ("small", 0)]
            )
            direct = find(report["direct"], bytes=6 * 33 * MIB)
            place = (SOURCE.name, line_of("direct(operator"), "page_faults")
            self.assertEqual(place_of(direct["sites"][0]["frames"][0]), place)
            sees_faults = self.load()["watch"]["sees_fresh_pages"]
            self.assertEqual("page faults of host temporaries come on top" in self.text(), not sees_faults)
            for row in (direct, report["temporaries"][0]):
                self.assertEqual(0 < row["fault_ns"] < row["time_ns"], sees_faults, row)
                self.assertTrue(0 < row["saving_ns"] < row["time_ns"], row)  # the first is not saved

        def test_out_of_memory(self) -> None:  # kokkos-tools#10
            lenient = {
                "ASAN_OPTIONS": "allocator_may_return_null=1",
                "TSAN_OPTIONS": "allocator_may_return_null=1",
            }
            report = self.profile("out_of_memory", lenient, -signal.SIGABRT)
            self.assert_has(report["notes"][0], "uncaught exception", "vast")
            self.assertEqual(pick(report["last_moment"]["live"], "label", "bytes"), [("state", 4 * MIB)])
            self.require_timed_calls()
            failure = report["last_moment"]["failure"]
            self.assertEqual(
                (failure["space"], failure["bytes"] >> 40, failure["region"]), (self.space, 1024, "grow")
            )
            self.assertEqual(
                place_of(failure["frames"][0]), (SOURCE.name, line_of('"vast"'), "out_of_memory")
            )

        def test_loans_and_their_blocks_count_once(self) -> None:
            report = self.profile("pooled")
            self.assertEqual(report["temporaries"], [])
            space = find(report["spaces"], name=self.space)
            self.assertEqual(
                pick(space["live_at_peak"], "label", "kind", "bytes"),
                [
                    ("flux", "scratch", 6 * MIB),
                    ("state", "allocation", 4 * MIB),
                    ("halo", "buffer", 5000),
                    ("slope", "scratch", 1000),
                ],
            )
            self.assertEqual(space["peak_bytes"], 10 * MIB + 6000)
            self.assertGreater(space["peak_held_bytes"], space["peak_bytes"])
            self.assertEqual(space["reserve_bytes"], 6 * MIB + 1024)
            self.assertEqual(report["reserve"], f"{self.space}=7MiB")
            self.assertEqual(find(report["regions"], name="step")["loans"], 34)
            self.stiva("check", "p.json", "--region", "step", "--max-allocations", "0")
            self.stiva("check", "p.json", "--region", "warm-up", "--max-allocations", "0", status=1)

            # With the advice taken, the stack is allocated once at most.
            self.profile("pooled", env={"STIVA_RESERVE": report["reserve"]})
            self.stiva("check", "p.json", "--region", "warm-up", "--max-allocations", "1")

        def test_peak_names_what_was_live(self) -> None:  # kokkos#1105
            space = find(self.profile("nested")["spaces"], name=self.space)
            self.assertEqual(self.output.split(), ["3072", "1536"])
            self.assertEqual(space["peak_bytes"], 3072)
            self.assertEqual(pick(space["live_at_peak"], "label", "bytes"), [("first", 2048), ("held", 1024)])
            self.stiva("check", "p.json", "--region", "after reset", "--max-peak", "1536")
            self.stiva("check", "p.json", "--region", "after reset", "--max-peak", "1535", status=1)

        def test_team_scratch(self) -> None:
            rows = self.profile("teams")["team_scratch"]
            self.assertEqual(rows, [{"label": "<columns>", "given_bytes": 4096, "peak_bytes": 72}])
            self.assertRegex(self.stiva("report", "p.json").stdout, r"<columns>.* 4.00 KiB +72 B +72\n")

        def test_label_survives(self) -> None:  # kokkos-tools#141
            self.assertEqual(
                pick(self.profile("odd_label")["temporaries"], "label", "count", "bytes"),
                [('a "quote", a \\ and a\nnewline', 20, 1280)],
            )

        def test_other_tools_see_blocks_and_no_loans(self) -> None:
            tool = {"KOKKOS_TOOLS_LIBS": setting("OTHER_TOOL")}
            lines = self.execute(setting("PROGRAMS"), self.backend, "pooled", env=tool).stdout.splitlines()
            from_kokkos = re.compile(r"Kokkos::|\[unlabeled\]")
            events = [line.split("\t") for line in lines if "\t" in line and not from_kokkos.search(line)]
            allocated = sorted(event[1:] for event in events if event[0] == "allocate")
            self.assertEqual(allocated, sorted(event[1:] for event in events if event[0] == "free"))
            self.assertEqual(
                {(space, label) for space, label, _ in allocated},
                {(self.space, "state"), (self.space, "stiva::block")},
            )


class AdvisedLines(ProfilerTest):
    def test_compile_and_keep_the_label(self) -> None:
        hostile = 'int "??/\\\n1\u03c1'
        cases = [(hostile, True, True), ("scratch", False, True), ("", True, False), ("new", False, False)]
        for label, is_zeroed, is_nested in cases:
            view, call = f"Cuda {quoted(label)} 4096 8", "cuMemAlloc Cuda 4096 8 5000000"
            step = f" call {call} allocate {view}" + " kernel Kokkos::View::initialization" * is_zeroed
            step += (
                f" scratch Cuda other 8 8 release Cuda other 8 8 free {view}"
                if is_nested
                else f" allocate Cuda other 8 8 free {view} free Cuda other 8 8"
            )
            self.report_of_one_second(f"{step} call_free {call}" * 20)
            lines = re.findall(r"^      (.*)", self.text().split("Step 3")[1].split("\n\n")[0], re.MULTILINE)
            self.assertEqual(len(lines), 3)
            self.assert_has(SOURCE.read_text(), *lines)
            self.assertEqual("zeros<" in lines[-1], is_zeroed and is_nested)
        self.stiva("run", "-o", "p.json", "--", setting("PROGRAMS"), BACKENDS[0][0], "advised")
        self.assertLessEqual({case[0] for case in cases}, {row["label"] for row in self.load()["labels"]})


for name, memory_space in BACKENDS:
    globals()[name] = type(name, (Cases.OnBackend,), {"backend": name, "space": memory_space})
