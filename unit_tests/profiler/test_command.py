# SPDX-License-Identifier: Apache-2.0
"""stiva run, report and check."""

import signal
from pathlib import Path

from harness import FIXTURE, HOSTILE, MIB, ProfilerTest, find, pick, quoted, setting, temporary


class Run(ProfilerTest):
    def test_passes_arguments_and_status_on(self) -> None:
        arguments = ["-o", "two words", "", "--", "--help", "[a,b]", "$HOME", "report", "++"]
        for start in (["run", "--"], ["run"]):
            result = self.stiva(*start, "printf", "<%s>", *arguments)
            self.assertEqual(result.stdout, "".join(f"<{argument}>" for argument in arguments))
        self.stiva("run", "--", "sh", "-c", "exit 42", status=42)
        self.stiva("run", "--", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)

    def test_default_name(self) -> None:
        self.stiva("run", "--", setting("REPLAY"), stdin="finalize")
        self.assertEqual(self.files(), ["stiva-profile.json"])

    def test_mistakes(self) -> None:
        self.assert_has(self.stiva("run", "--", "./absent", status=127).stderr, "./absent", "No such file")
        self.assert_refused(["run"], "no program")
        self.assert_refused(["run", "--out", "p.json", "--", "true"], "--out")
        self.assert_refused(["run", "-o", "results/", "--", "true"], "results/")
        self.assert_refused([], "run, report and check")
        self.assert_refused(["profile"], "profile")

    def test_says_when_it_displaces_another_tool(self) -> None:
        result = self.replay("finalize", env={"KOKKOS_PROFILE_LIBRARY": "timer.so"})
        self.assert_has(result.stderr, "warning", "timer.so")

    def test_help_has_examples(self) -> None:
        for command in ("autopool", "run", "report", "check"):
            self.assertIn(f"\n  {command} ", self.stiva("--help").stdout)
            self.assert_has(self.stiva(command, "--help").stdout, "Examples:", f"  stiva {command} ")

    def test_installed_command_finds_its_plugin_after_a_move(self) -> None:
        for part in ("command", "profiler"):
            self.execute(setting("CMAKE"), "--install", f"{setting('BUILD')}/{part}", "--prefix", "first")
        prefix = (self.directory / "first").rename(self.directory / "second")
        (self.directory / "link").symlink_to(next(path for path in prefix.rglob("stiva") if path.is_file()))
        plugin = Path(self.execute("./link", "run", "--", "printenv", "KOKKOS_TOOLS_LIBS").stdout.strip())
        self.assertTrue(plugin.is_relative_to(prefix), plugin)
        self.execute("./link", "run", "-o", "p.json", "--", setting("REPLAY"), stdin="finalize")
        self.assertEqual(self.report("p.json")["ranks"], 1)
        plugin.unlink()
        self.assertIn("plug-in", self.execute("./link", "run", "--", "true", status=2).stderr)


class Report(ProfilerTest):
    def test_ranks_give_one_summary(self) -> None:  # kokkos-tools#8
        for rank in range(4):
            events = temporary("flux", (rank + 1) * MIB) + (temporary("only here", 8) if rank == 2 else "")
            self.replay(events + "finalize", env={"PMI_RANK": str(rank), "PMI_SIZE": "4"})
        files = ["p.1.json", "p.3.json", "p.0.json", "p.2.json"]
        report = self.report(*files)
        self.assertEqual(
            pick(report["spaces"], "min_peak_bytes", "mean_peak_bytes", "peak_bytes", "peak_rank"),
            [(MIB, 2.5 * MIB, 4 * MIB, 3)],
        )
        self.assertEqual(
            pick(report["temporaries"], "label", "count", "bytes", "ranks"),
            [("flux", 8, 20 * MIB, 4), ("only here", 2, 16, 1)],
        )
        self.assertEqual((report["notes"], report["estimated_reserve"]), ([], "Cuda=4MiB"))
        text = self.stiva("report", *files).stdout
        self.assert_has(text, "min 1.00 MiB, mean 2.50 MiB, max 4.00 MiB on rank 3", "only here")
        self.assertIn("had 4 ranks", self.report(*files[:3])["notes"][0])
        self.assertIn("occurs twice", self.report(*files, files[0])["notes"][0])
        self.assertIn('in "p.3.json"', self.stiva("check", *files, "--max-peak", "3MiB", status=1).stdout)
        self.assertIn("had 4 ranks", self.stiva("check", files[0], "--max-peak", "3MiB").stderr)

        # A smaller run replaces only some of the files.
        self.replay("finalize", env={"PMI_RANK": "0", "PMI_SIZE": "1"})
        self.assertIn("not the ranks of one run", self.report(*files)["notes"][0])

    def test_rank_without_the_space_counts_as_zero(self) -> None:
        self.replay("finalize", "a.json")
        self.replay("allocate Cuda u 1 100 finalize", "b.json")
        spaces = self.report("a.json", "b.json")["spaces"]
        self.assertEqual(pick(spaces, "min_peak_bytes", "mean_peak_bytes", "peak_rank"), [(0, 50, 1)])

    def test_what_is_a_temporary_and_which_is_worst(self) -> None:
        report = self.report_of(
            "allocate Cuda state 1 999999999 allocate Cuda leaked 2 999999999"
            + " allocate Cuda resized 3 128 free Cuda resized 3 128 allocate Cuda resized 3 999999999"
            + temporary("once", 3 * MIB, 1)
            + (temporary("tiny and often", 8, 500) + temporary("large", 100 * MIB, 1)) * 2
            + temporary("stiva::workspace", 500 * MIB)
            + temporary("Kokkos::InternalScratchSpace", 500 * MIB)
            + "sleep 200 free Cuda state 1 999999999 free Cuda resized 3 999999999"
        )
        self.assertEqual(pick(report["temporaries"], "label"), [("large",), ("tiny and often",)])

    def test_advice_passes_over_what_kokkos_allocates_for_itself(self) -> None:
        report = self.report_of(temporary("Kokkos::SortImpl::copy", 9 * MIB) + temporary("permutation", MIB))
        self.assertEqual((len(report["temporaries"]), report["estimated_reserve"]), (2, "Cuda=1MiB"))
        self.assert_has(self.stiva("report", "p.json").stdout, 'Start with "permutation"', "for itself")

    def test_reserve_counts_what_overlaps_as_a_stack_rounds_it(self) -> None:
        report = self.report_of(
            f"scratch Cuda a 1 1 scratch Cuda b 2 {MIB - 255} scratch Host c 3 1 buffer Host d 4 {9 * MIB}"
            + temporary("first", 4 * MIB)
            + temporary("second", 5 * MIB)
            + temporary("elsewhere", 8, space=quoted("$(odd)"))
        )
        self.assertEqual(
            dict(pick(report["spaces"], "name", "reserve_bytes")),
            {"Cuda": MIB + 256, "Host": 64, "$(odd)": 0},
        )
        self.assertEqual(report["reserve"], "Host=1MiB,Cuda=2MiB")
        self.assertEqual(report["estimated_reserve"], "Host=1MiB,Cuda=7MiB")

    def test_opens_with_the_answer(self) -> None:
        text = self.stiva("report", FIXTURE).stdout
        titles = [block.splitlines()[0] for block in text.split("\n\n")[1:]]
        self.assertEqual(
            [title.split(":")[0] for title in titles[:5]],
            ["Step 1, autopool", "Step 2, the drop-in", "Step 3, edits", "Temporaries", "Peak of Cuda"],
        )
        self.assertRegex(text, r"flux +Cuda +3 +12.00 MiB +3 +.* step\n")
        self.assertRegex(text, r"\nFences\n.*\n +3 +350 ns +Kokkos::View::initialization\n")
        self.assertRegex(text, r"STIVA_RESERVE=Cuda=1MiB +measured")
        self.assertRegex(text, r"STIVA_RESERVE=Cuda=5MiB +estimated")
        self.assertIn("more; --rows 0", self.stiva("report", FIXTURE, "--rows", "1").stdout)

    def test_labels_stay_text_on_a_terminal(self) -> None:
        self.report_of(f"push {quoted(HOSTILE)} {temporary(HOSTILE, 64, space=quoted(chr(27)))} pop")
        for result in (
            self.stiva("report", "p.json"),
            self.stiva("check", "p.json", "--max-peak", "1", "--region", HOSTILE, status=1),
        ):
            self.assertIn("a\\nnewline, \\x1b[2J", result.stdout)
            self.assertNotIn("\x1b", result.stdout)

    def test_a_long_label_keeps_its_figures_in_their_columns(self) -> None:
        long_label = "flux " * 20 + "end"
        self.report_of(f"allocate Cuda {quoted(long_label)} 1 9000 allocate Cuda state 2 8")
        table = self.text().split("Peak of Cuda")[1].split("\n\n")[0].splitlines()[2:]
        self.assertEqual(len({line.find(word) for line in table for word in ("Kind", "View")} - {-1}), 1)
        self.assertIn(f"  {long_label}", table)

    def test_trace(self) -> None:
        self.stiva("report", FIXTURE, FIXTURE, "--trace", "trace.json")
        events = self.load("trace.json")["traceEvents"]
        self.assertEqual({event["pid"] for event in events}, {1, 2})
        events = [event for event in events if event["pid"] == 1]
        steps = [event for event in events if (event["ph"], event["name"]) == ("X", "step")]
        self.assertEqual(len(steps), 3)
        peak = find(events, name="Peak of Cuda")
        self.assertTrue(steps[0]["ts"] <= peak["ts"] <= steps[0]["ts"] + steps[0]["dur"])
        flux = [event["args"]["bytes"] for event in events if event["name"] == "Cuda: flux"]
        self.assertEqual(flux, [0, 4 * MIB] * 3 + [0])

    def test_outputs_harm_no_profile(self) -> None:
        self.replay("finalize")
        self.assert_refused(["report", "--html", "p.json", FIXTURE], "p.json", "overwritten")
        self.assert_refused(["report", "p.json", "--trace", "./p.json"], "p.json", "overwritten")
        self.assert_refused(["report", "p.json", "--html", "absent/p.html"], "absent/p.html", "No such file")
        self.assert_refused(["report", "p.json", "absent.json", "--html", "p.html"], "absent.json")
        self.assertEqual(self.files(), ["p.json"])
        self.assertEqual(self.report("p.json")["spaces"], [])


class Check(ProfilerTest):
    def test_each_budget_at_its_edge(self) -> None:
        for options, limit in (
            (["--max-peak"], 13 * MIB + 1000),
            (["--max-held"], 14 * MIB + 1000),
            (["--space", "HostSpace", "--max-peak"], 800),
            (["--region", "output", "--max-peak"], 8 * MIB + 4096),
            (["--max-allocations"], 9),
            (["--region", "step", "--max-allocations"], 6),
            (["--region", "limit", "--max-allocations"], 3),
            (["--space", "host", "--max-allocations"], 1),
        ):
            with self.subTest(options=options):
                self.assertNotIn("OVER", self.stiva("check", FIXTURE, *options, str(limit)).stdout)
                self.assertIn("OVER", self.stiva("check", FIXTURE, *options, str(limit - 1), status=1).stdout)

    def test_names_the_labels_at_fault(self) -> None:
        result = self.stiva("check", FIXTURE, "--max-peak", "12 MB", "--max-allocations", "0", status=1)
        self.assert_has(result.stdout, '"state" (8.00 MiB)', '"flux" (3)')

    def test_region_inside_itself_counts_once(self) -> None:
        self.report_of(f"push solve push solve {temporary('t', 8)} pop pop {temporary('outside', 80)}")
        self.stiva("check", "p.json", "--region", "solve", "--max-allocations", "2", "--max-peak", "8")

    def test_mistakes_do_not_pass(self) -> None:
        self.assert_refused(["check", FIXTURE], "no budget")
        self.assert_refused(["check", FIXTURE, "--max-peak", "1G", "--region", "stpe"], '"stpe"', '"step"')
        self.assert_refused(["check", FIXTURE, "--max-peak", "1G", "--space", "GPU"], '"GPU"', '"Cuda"')
        for size in ("lots", "", "1,5G", "-1"):
            self.assert_refused(["check", FIXTURE, "--max-peak", size], "--max-peak")
        for count in ("-1", "1e3", "1,000", "9" * 30):
            self.assert_refused(["check", FIXTURE, "--max-allocations", count], "--max-allocations")
