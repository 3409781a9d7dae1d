# SPDX-License-Identifier: Apache-2.0
"""What the report says to do, and how much that would save."""

from harness import FIXTURE, MIB, ProfilerTest, elsewhere, find, pick, setting, temporary, timed


class Advice(ProfilerTest):
    def test_ranks_by_time_and_opens_with_the_saving(self) -> None:
        report = self.report_of_one_second(
            (timed("large", 100, 1, 900 * MIB) + timed("slow", 10_000, 1)) * 20
        )
        self.assertEqual(
            pick(report["temporaries"], "label", "time_ns", "saving_ns"),
            [("slow", 200_000_000, 190_000_000), ("large", 2_000_000, 1_900_000)],
        )
        self.assertEqual(pick([report["gain"]], "share", "first_step"), [(0.1919, "lock")])
        first, _, third = self.text().split("\n\n")[1:4]
        self.assert_has(
            first, "Step 1, autopool: saves about 19.2% of this run (192 ms)", "stiva autopool --"
        )
        self.assertNotIn("Start here", first)
        self.assert_has(third, "Step 3, edits", 'scratch.template view<ViewType>("slow"')

    def test_says_when_there_is_little_to_gain(self) -> None:
        report = self.report_of_one_second(timed("flux", 100))
        self.assertEqual(report["gain"]["first_step"], "none")
        self.assert_has(self.text(), "saves about 0.2%", "little to gain", "Step 3, edits: none stands out")
        self.assertNotIn("more steps", self.text())

    def test_a_single_step_proves_nothing(self) -> None:
        state = f"Cuda state 1 {MIB}"
        self.report_of_one_second(f"allocate {state} {timed('flux', 100, 1)} sleep 100 free {state}")
        self.assert_has(self.text(), "little to gain", "A run of more steps may")

    def test_many_labels_call_for_autopool(self) -> None:
        report = self.report_of_one_second("".join(timed(label, 1000) for label in "abcdef"))
        self.assertEqual(report["gain"]["first_step"], "autopool")
        self.assert_has(self.text().split("\n\n")[1], "stiva autopool -- ", "Start here")

    def test_lifetimes_that_do_not_nest_call_for_a_pooled_view(self) -> None:
        call = f"cuMemAlloc Cuda 4096 {MIB} 5000000"
        step = (
            f" call {call} allocate Cuda old 4096 {MIB} allocate Cuda new 8 8"
            f" free Cuda old 4096 {MIB} call_free {call} free Cuda new 8 8"
        )
        self.assertEqual(self.report_of_one_second(step * 20)["gain"]["first_step"], "pooled_view")
        self.assert_has(self.text(), 'WithoutInitializing, "old")', "zeroes and waits", '(exec, "old", ')

    def test_the_first_step_is_where_most_is_saved(self) -> None:
        steps = (timed("grown", 100_000, 1, size * MIB) + timed("flux", 5000, 5) for size in (4, 16, 64))
        report = self.report_of_one_second("".join(steps))
        self.assertEqual(pick(report["temporaries"], "label"), [("grown",), ("flux",)])
        self.assertIn('Start with "flux"', self.text())

    def test_each_temporary_that_is_worth_an_edit_is_named(self) -> None:
        step = timed("flux", 5000, 1) + timed("slope", 900, 1) + timed("tiny", 1, 1)
        self.report_of_one_second(step * 20)
        third = self.text().split("\n\n")[3]
        self.assertRegex(third, r'(?s)Start with "flux".*\n +"slope", at replay.cpp[^\n]*: a lock$')

    def test_no_edit_is_advised_for_a_temporary_that_costs_little(self) -> None:
        self.report_of_one_second((timed("Kokkos::sort", 10_000, 1) + timed("tiny", 1, 1)) * 20)
        self.assertIn("Step 3, edits: none stands out", self.text())

    def test_no_lock_is_advised_for_the_copies_of_a_scatter_view(self) -> None:  # as in ExaMPM
        report = self.report_of_one_second(timed("duplicated_force", 10_000))
        self.assertEqual((report["gain"]["first_step"], report["estimated_reserve"]), ("autopool", ""))
        self.assertIn("stiva::scatter_add", self.text())
        self.assertNotIn("ScratchLock", self.text())

    def test_no_lock_is_advised_for_the_flags_of_a_dual_view(self) -> None:  # as in AthenaK
        report = self.report_of_one_second(timed("DualView::modified_flags", 10_000))
        self.assertEqual(report["gain"]["first_step"], "autopool")

    def test_what_is_too_small_to_be_timed_is_not_said_to_take_no_time(self) -> None:  # as in AthenaK
        self.report_of_one_second(temporary("corners", 1000, 20, space="Host"))
        self.assert_has(self.text(), "too small to be timed", "the worst by estimated cost")
        self.assertNotIn("and took", self.text())

    def test_managed_memory_does_not_call_for_autopool(self) -> None:
        for space in ("CudaUVM", "HIPManaged"):
            events = "".join(timed(label, 1000) for label in "abcdef").replace("Cuda ", f"{space} ")
            self.assertEqual(self.report_of_one_second(events)["gain"]["first_step"], "lock")

    def test_where_passes_over_every_vendors_libraries(self) -> None:
        self.replay(timed(None, 100) + "finalize")
        profile = self.load()
        own = {"module": "app", "file": "solver.cpp", "line": 7, "function": "solve", "offset": 1}
        modules = ("libcudart.so", "libcusparse.so", "libamdhip64.so", "librocsparse.so", "libsycl.so")
        functions = ("rocprim::scan", "hipcub::sort", "hipMalloc")
        profile["frames"] = [
            *(own | {"module": module, "file": "", "function": ""} for module in modules),
            *(own | {"file": "", "function": name} for name in functions),
            own,
        ]
        profile["stacks"] = [list(range(len(profile["frames"]))) for _ in profile["stacks"]]
        self.save(profile)
        self.assertIn("solver.cpp:7 in solve", self.text())

    def test_each_caller_of_a_helper_is_listed(self) -> None:
        self.replay(temporary("flux", MIB) + "finalize")
        profile = self.load()
        profile["frames"] = [
            {"module": "app", "file": "solver.cpp", "line": line, "function": name, "offset": line}
            for line, name in enumerate(("allocate", "predict", "correct"), 1)
        ]
        profile["stacks"] = [[0, 1], [0, 2]]
        profile["labels"][0]["sites"] = [
            {"stack": 0, "count": 1},
            {"stack": 1, "count": 1},
        ]  # as 0.1 wrote them
        profile["direct"] = []
        self.save(profile)
        self.assertRegex(self.text(), r"solver.cpp:1 in allocate\n")
        self.assert_has(self.text("--callers", "1"), "solver.cpp:2 in predict", "solver.cpp:3 in correct")

    def test_a_wrapper_is_edited_once_for_all_its_callers(self) -> None:  # as in Omega_h
        self.report_of_one_second((timed("", 5000, 1) + elsewhere(timed("", 5000, 1))) * 20)
        profile = self.load()
        profile["frames"] = [
            {"module": "app", "file": "mesh.cpp", "line": line, "function": name, "offset": line}
            for line, name in enumerate(("Array::Array", "refine", "coarsen"), 1)
        ]
        profile["stacks"] = [[0, 1] for _ in profile["stacks"]]
        profile["stacks"][profile["labels"][0]["sites"][1]["stack"]] = [0, 2]
        self.save(profile)
        third = self.text().split("\n\n")[3]
        self.assert_has(third, "Start with mesh.cpp:1 in Array::Array,", "2 callers", "owning_view")
        self.assertNotIn("Then go on", third)
        self.assertEqual(self.report("p.json")["gain"]["first_step"], "pooled_view")

    def test_calls_that_bypass_kokkos(self) -> None:  # as in KokkosSparse::spmv without a handle
        report = self.report_of_one_second(
            f"allocate Cuda matrix 8 {MIB}" + timed(None, 2000, 101, call="cuMemAllocAsync")
        )
        self.assertEqual(
            pick(report["direct"], "label", "count", "time_ns"), [("cuMemAllocAsync", 101, 202_000_000)]
        )
        self.assertEqual(pick([report["gain"]], "share", "first_step"), [(0.2, "autopool")])
        self.assertIn("inside the next fence", self.text())
        self.assertRegex(self.text(), r"cuMemAllocAsync \(direct\) +202 ms +20.2% .* replay.cpp:\d+ in ")

    def test_does_not_guess_a_time_that_was_not_measured(self) -> None:
        self.assertFalse(self.report(FIXTURE)["gain"]["measured"])
        self.assertFalse(self.report_of(temporary("flux", MIB, space="SYCLDeviceUSM"))["gain"]["measured"])
        self.assertIn("was not measured", self.text())
        self.execute(
            setting("REPLAY"),
            stdin=temporary("flux", MIB) + "finalize",
            env={"KOKKOS_TOOLS_LIBS": setting("PLUGIN"), "STIVA_PROFILE": "p.json"},
        )
        self.assertIn("was not measured", self.text())

    def test_what_recurs_ranks_first_and_sets_the_reserve(self) -> None:
        start_up, shutdown = timed("mesh", 700, 5, 90 * MIB), timed("output", 900, 1, 668 * MIB)
        report = self.report_of(start_up + "sleep 5" + (timed("flux", 10, 1) + "sleep 20") * 20 + shutdown)
        self.assertEqual(pick(report["temporaries"], "label", "recurs"), [("flux", True), ("mesh", False)])
        phases = [report["gain"]["once"], report["gain"]["recurring"]]
        self.assertEqual(pick(phases, "allocations", "time_ns"), [(6, 4_400_000), (20, 200_000)])
        self.assertEqual(report["estimated_reserve"], "Cuda=1MiB")
        self.assert_has(self.text(), "mesh (outside the main loop)", "Start-up and steady state")

    def test_one_label_at_start_up_in_the_loop_and_at_the_end(self) -> None:  # as in LULESH and Omega_h
        steps = (timed("", 10, 1) + "sleep 20") * 20
        start_up, shutdown = elsewhere(timed("", 7, 5, 9 * MIB)), elsewhere(timed("", 7, 1, 668 * MIB), 2)
        report = self.report_of(start_up + steps + shutdown)
        self.assertEqual(pick(report["temporaries"], "count", "recurs"), [(20, True), (5, False)])
        self.assertEqual(report["estimated_reserve"], "Cuda=1MiB")

    def test_a_main_loop_that_allocates_nothing(self) -> None:
        report = self.report_of(timed("mesh", 7, 5) + " reduce dot end sleep 20" * 20)
        self.assertEqual(pick(report["temporaries"], "label", "recurs"), [("mesh", False)])
        self.assertEqual(report["estimated_reserve"], "")

    def test_state_that_shares_its_label_with_temporaries(self) -> None:  # as in AthenaK
        buffers = [f'Cuda "" {address} {MIB}' for address in range(1, 31)]
        take, free = ("".join(f" {verb} {buffer}" for buffer in buffers) for verb in ("allocate", "free"))
        report = self.report_of(elsewhere(take) + temporary("", 8, 5) + free)
        self.assertEqual(pick(report["temporaries"], "label", "count", "bytes"), [("", 5, 40)])

    def test_the_clock_does_not_decide_what_is_a_temporary(self) -> None:
        slow = " allocate Cuda flux 1 8 sleep {} free Cuda flux 1 8"
        report = self.report_of(slow.format(900) + slow.format(1) + temporary("once", 8, 1))
        self.assertEqual(pick(report["temporaries"], "label"), [("flux",)])

    def test_numbered_labels_are_one_row(self) -> None:
        fluxes = temporary("flux 0", 9 * MIB, 3) + temporary("flux 1", MIB)
        halves = ("".join(temporary(f"tmp_{i + j}", MIB, 1) for i in range(100)) for j in (0, 100))
        report = self.report_of(fluxes.join(halves))
        self.assertEqual(
            pick(report["temporaries"], "label", "labels", "count"),
            [("tmp_*", 200, 200), ("flux 0", 1, 3), ("flux 1", 1, 2)],
        )
        self.assertEqual(find(report["labels"], label="tmp_199")["count"], 1)

    def test_names_the_region_that_was_left_open(self) -> None:  # Cabana#736
        report = self.report_of("push gather push pack pop " * 300)
        self.assert_has(report["notes"][0], 'Region "gather" was left open', "popRegion")
        self.assert_refused(["check", "p.json", "--region", "pack", "--max-peak", "1G"], '"gather"')
        self.assertEqual(self.report_of("push gather push pack pop pop " * 300)["notes"], [])

    def test_what_the_highest_rank_has_more_of(self) -> None:
        for rank, (halo, block) in enumerate([(1, 50), (7, 0), (3, 0)]):
            events = f"allocate Cuda state 1 {MIB} allocate Cuda halo 2 {halo * MIB}"
            events += f" allocate Cuda stiva::block 3 {block * MIB} finalize"
            self.replay(events, env={"PMI_RANK": str(rank)})
        text = self.stiva("report", "p.0.json", "p.1.json", "p.2.json").stdout
        self.assertRegex(
            text, r"rank 1 has more of in Cuda\n.*\n.*\n +halo +View +7.00 MiB +2.00 MiB +5.00 MiB\n\n"
        )
        self.assertRegex(text, r"on each rank\n.*\n +1 +8.00 MiB.*\n +2 +4.00 MiB.*\n +0 +2.00 MiB")
        self.assertIn("held at most 52.00 MiB on rank 0", text)
