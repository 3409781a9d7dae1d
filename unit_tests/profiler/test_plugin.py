# SPDX-License-Identifier: Apache-2.0
"""What the plug-in records, and that it never harms the program."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path

from harness import HOSTILE, MIB, ProfilerTest, find, pick, quoted, setting, temporary


class Recording(ProfilerTest):
    def test_agrees_with_a_model(self) -> None:
        for seed in range(4):
            generator = random.Random(seed)
            events: list[str] = []
            live: dict[int, tuple[str, str, int]] = {}
            totals: Counter[str] = Counter()
            at_peak: Counter[str] = Counter()
            peak_held = 0
            for _ in range(3000):
                address = generator.randrange(1, 40)
                if address in live:
                    event, label, size = live.pop(address)
                    events.append(
                        f"{'free' if event == 'allocate' else 'release'} Cuda {label} {address} {size}"
                    )
                    continue
                event = generator.choice(["allocate", "scratch", "buffer"])
                label = event + generator.choice("abcd")
                label = "stiva::block" if label == "allocated" else label
                size = generator.randrange(1, 10_000)
                live[address] = (event, label, size)
                events.append(f"{event} Cuda {label} {address} {size}")
                totals[label] += size
                in_use: Counter[str] = Counter()
                for _, name, live_size in live.values():
                    in_use[name] += live_size
                del in_use["stiva::block"]
                at_peak = max(at_peak, in_use, key=lambda level: sum(level.values()))
                peak_held = max(peak_held, sum(entry[2] for entry in live.values() if entry[0] == "allocate"))

            with self.subTest(seed=seed):
                report = self.report_of(" ".join(events))
                (space,) = report["spaces"]
                self.assertEqual(
                    (space["peak_bytes"], space["peak_held_bytes"]), (sum(at_peak.values()), peak_held)
                )
                self.assertEqual(dict(pick(space["live_at_peak"], "label", "bytes")), at_peak)
                self.assertEqual(dict(pick(report["labels"], "label", "bytes")), totals)
                timeline = self.load()["spaces"][0]["timeline"]
                self.assertLessEqual(len(timeline["bytes"]), 1024)
                self.assertEqual(timeline["time_ns"], sorted(timeline["time_ns"]))
                self.assertEqual(max(timeline["bytes"]), space["peak_bytes"])
                self.assertEqual(max(timeline["held_bytes"]), peak_held)
                layers = [series["bytes"] for series in timeline["series"]]
                self.assertEqual([sum(column) for column in zip(*layers, strict=True)], timeline["bytes"])

    def test_times(self) -> None:
        life = "allocate Cuda a 1 8 sleep {} free Cuda a 1 8 "
        report = self.report_of(f"sleep 7 push step {life.format(3)} {life.format(50)} pop")
        ms, event = 1_000_000, 1000
        self.assertEqual(find(report["regions"], name="step")["time_ns"], 53 * ms + 7 * event)
        self.assertEqual(report["spaces"][0]["peak_time_ns"], 7 * ms + 3 * event)
        self.assertEqual(
            pick(self.load()["labels"], "lifetime_ns", "longest_lifetime_ns"),
            [(53 * ms + 4 * event, 50 * ms + 2 * event)],
        )

    def test_label_survives_and_unseen_free_is_counted(self) -> None:  # kokkos-tools#141
        report = self.report_of(
            f"free Cuda ghost 7 100 release Cuda ghost 8 100 pop {temporary(HOSTILE, 64)}"
        )
        self.assertEqual(pick(report["temporaries"], "label", "count", "bytes"), [(HOSTILE, 2, 128)])
        self.assertEqual(pick(report["spaces"], "peak_bytes", "unmatched_frees"), [(64, 2)])

    def test_labels_that_are_too_long_or_not_utf8(self) -> None:
        report = self.report_of(temporary("caf\udce9!", 2) + temporary("x" * 5000, 1))
        self.assertEqual(pick(report["temporaries"], "label"), [("caf\ufffd!",), ("x" * 4096,)])

    def test_missed_free(self) -> None:
        report = self.report_of("allocate Cuda a 1 100 allocate Cuda b 1 30 free Cuda b 1 30")
        self.assertEqual(report["spaces"][0]["peak_bytes"], 100)

    def test_totals_do_not_wrap(self) -> None:
        self.assertEqual(self.report_of(temporary("vast", 1 << 62, 5))["temporaries"][0]["bytes"], 2**64 - 1)

    def test_fences_go_to_the_view_that_caused_them(self) -> None:
        header = quoted(
            "SharedAllocationRecord<Kokkos::CudaSpace, void>: fence after copying header from HostSpace"
        )
        before_free = quoted("HostSpace::impl_deallocate before free")
        report = self.report_of(
            f"allocate Host a 1 8 allocate Cuda b 2 8 fence {header} "
            "fence Kokkos::View::initialization fence mine "
            f"fence {before_free} on_thread allocate Cuda c 3 8 free Host a 1 8 "
            'copy Host Scalar 4 8 Cuda b 2 8 fence "HostSpace fence"'
        )
        self.assertEqual(dict(pick(report["labels"], "label", "fences")), {"a": 1, "b": 2, "c": 0})
        self.assertEqual(report["regions"][0]["fences"], 5)

    def test_each_call_stack_has_its_exact_count(self) -> None:
        generator = random.Random(1)
        depths = [generator.randrange(40) for _ in range(3000)]
        self.replay("".join(f' at_depth {depth} allocate Cuda "" 1 {depth + 1}' for depth in depths))
        sites = self.load()["labels"][0]["sites"]
        self.assertEqual({site["largest_bytes"] - 1: site["count"] for site in sites}, Counter(depths))

    def test_windows_agree_with_a_model(self) -> None:
        generator = random.Random(2)
        events, levels = [], []
        live: dict[int, tuple[str, int]] = {}
        for number in range(6000):
            if number % 50 == 0:
                events.append(f"pop push phase{number // 2000}")
            address = generator.randrange(1, 30)
            label, size = live.pop(address, ("abc"[address % 3], 0))
            if size == 0:
                live[address] = (label, 10**6 if 3333 < number < 3338 else generator.randrange(1, 1000))
            events.append(
                f"{'free' if size else 'allocate'} Cuda {label} {address} {size or live[address][1]}"
            )
            levels.append(sum(size for _, size in live.values()))
        self.report_of(" ".join(events))
        profile = self.load()
        seen: list[int] = []
        for window in profile["windows"]:
            now: dict[int, int] = {}
            for row, (time, index, size) in enumerate(
                zip(window["time_ns"], window["label"], window["bytes"], strict=True)
            ):
                now[index] = size
                if row >= window["opening_rows"]:
                    seen.append(time // 1000 - 1 - 2 * (1 + (time // 1000 - 1) // 52))  # less pushes and pops
                    self.assertEqual(sum(now.values()), levels[seen[-1]])
        self.assertEqual(seen, sorted(set(seen)))
        peak = levels.index(max(levels))
        self.assertLessEqual(set(range(peak - 200, peak + 200)), set(seen))
        self.assertEqual({number // 2000 for number in seen}, {0, 1, 2})
        self.assertLess(len(seen), 3000)

    def test_copies_by_direction(self) -> None:
        report = self.report_of(
            "scratch CudaHostPinned staging 9 100 "
            + 'copy CudaHostPinned "" 9 800 Cuda u 1 0 ' * 3
            + "copy Cuda u 1 80 Host h 2 0 copy Cuda u 1 7 CudaUVM v 3 0 copy Host h 2 5 Host g 4 0 "
            + "copy Host Scalar 5 2 Cuda u 1 0"
        )
        self.assertEqual(
            pick(report["directions"], "direction", "count", "bytes"),
            [
                ("to_device", 3, 2400),
                ("to_host", 1, 80),
                ("on_device", 1, 7),
                ("on_host", 1, 5),
                ("fill", 1, 2),
            ],
        )
        self.assertEqual(report["copies"][0]["from_label"], "staging")

    def test_threads_count_in_the_region_of_the_main_thread(self) -> None:
        report = self.report_of("push step churn 8 2000 3 pop")
        self.assertEqual(sum(row["count"] for row in report["temporaries"]), 16_000)
        step = find(report["regions"], name="step")
        self.assertEqual(
            pick([step], "allocations", "bytes", "loans", "fences"), [(16_000, 16_000_000, 16_000, 16_000)]
        )

    def test_endless_names_keep_the_totals_exact(self) -> None:
        report = self.report_of("churn 1 20000 20000")
        whole = report["regions"][0]
        self.assertEqual(
            pick([whole], "allocations", "bytes", "loans", "fences"), [(20_000, 20_000_000, 20_000, 20_000)]
        )
        self.assertEqual(sum(row["bytes"] for row in report["labels"]), 20_000 * 1024)
        self.assertEqual(sum(row["count"] for row in report["copies"]), 40_000)
        self.assertEqual(sum(row["count"] for row in report["fences"]), 20_000)
        self.assertLess(len(report["labels"]), 16_400)
        self.assert_has(" ".join(report["notes"]), "more labels", "more regions")
        self.assertEqual(len(self.load()["spans"]["region"]), 2048)
        self.assert_refused(
            ["check", "p.json", "--region", "x", "--max-peak", "1G"], "p.json", "more regions"
        )

    def test_regions_that_never_close(self) -> None:
        report = self.report_of("push deep " * 1000 + temporary("t", MIB) + "pop " * 900)
        self.assertEqual(len(report["regions"]), 129)
        self.assertEqual(report["regions"][-1]["allocations"], 2)
        self.assertTrue(all(0 < region["time_ns"] <= report["duration_ns"] for region in report["regions"]))


class Files(ProfilerTest):
    def test_named_by_rank(self) -> None:
        variables = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID", "PALS_RANKID"]
        for rank, variable in enumerate(variables):
            self.replay("finalize", env={variable: str(rank)})
            self.assertEqual(self.load(f"p.{rank}.json")["process"]["rank"], rank)
        self.replay("finalize", env={"SLURM_JOB_ID": "5", "SLURM_PROCID": "0"})
        self.assertIsNone(self.load("p.json")["process"]["rank"])

    def test_processes_of_one_run_keep_a_profile_each(self) -> None:
        self.replay("finalize")
        script = 'for n in 1 2 3; do echo "allocate Host a 1 $n finalize" | "$0" & done; wait'
        self.stiva("run", "-o", "p.json", "--", "sh", "-c", script, setting("REPLAY"))
        self.assertEqual(
            sorted(self.load(name)["spaces"][0]["peak_bytes"] for name in self.files()), [1, 2, 3]
        )

    def test_unwritable_profile_is_a_warning(self) -> None:
        for path, cause in (("absent/p.json", "No such file"), ("/dev/full", "No space"), (".", "directory")):
            self.assert_has(self.replay(temporary("t", 8) + "finalize", path).stderr, "warning", cause)

    def test_crash_leaves_no_earlier_profile_to_pass(self) -> None:
        self.skip_with_sanitizer("a forked child can inherit its allocator locked, and hang at exit")
        self.replay("finalize")
        self.replay("fork crash", status=9)
        self.assert_refused(["check", "p.json", "--max-peak", "1G"], "p.json", "cannot be judged")

    def test_exit_without_finalize(self) -> None:
        (self.directory / "elsewhere").mkdir()
        self.replay("chdir elsewhere allocate Host a 1 100")
        report = self.report("p.json")
        self.assertEqual(report["spaces"][0]["peak_bytes"], 100)
        self.assertIn("without Kokkos::finalize", report["notes"][0])

    def test_events_after_finalize_are_ignored(self) -> None:
        report = self.report_of("scratch Host a 1 100 finalize release Host a 1 100 allocate Host b 2 500")
        self.assertEqual(report["spaces"][0]["peak_bytes"], 100)

    def test_the_program_runs_on_while_symbols_are_read(self) -> None:
        plugin = shutil.copy(setting("PLUGIN"), self.directory)
        # The first call of this stand-in does not end until the program has said that it is done.
        helper = self.directory / "stiva-symbols"
        helper.write_text("#!/bin/sh\n[ -e heard ] && exit; echo >started; read x <said; echo $x >heard")
        helper.chmod(0o755)
        script = (
            "mkfifo started said; {"
            f" echo allocate Cuda state 9 {100 * MIB};"  # a checkpoint is due, and it asks for symbols
            " read word <started;"
            " echo churn 1 20000 1 say done finalize;"  # far more than the queue holds
            ' } | "$0" 1<>said'
        )
        tool = {"KOKKOS_TOOLS_LIBS": str(plugin), "STIVA_PROFILE": "p.json"}
        self.execute("sh", "-c", script, setting("REPLAY"), env=tool)
        self.assertEqual((self.directory / "heard").read_text(), "done\n")
        self.assertEqual(self.report("p.json")["regions"][0]["allocations"], 20_001)

    def test_exports_its_hooks_and_needs_only_the_runtime(self) -> None:
        plugin = Path(setting("PLUGIN"))
        symbols = self.execute("nm", "--dynamic", "--defined-only", plugin).stdout.splitlines()
        self.assertEqual([line for line in symbols if not re.search(" (kokkosp|stiva_profiler)_", line)], [])
        needed = re.findall(r"NEEDED +(\S+)", self.execute("objdump", "--private-headers", plugin).stdout)
        runtime = r"ld-|lib(std|c\+\+|gcc_s|[cm]\.|pthread|unwind|\w+san)"
        self.assertEqual([name for name in needed if not re.match(runtime, name)], [])
        preloaded = self.execute("objdump", "--private-headers", plugin.with_name("libstiva_signals.so"))
        self.assertNotRegex(preloaded.stdout, r"NEEDED +lib(std|\w+san)")
