# SPDX-License-Identifier: Apache-2.0
"""The time of reductions, scans and copies, and what the drop-in would save. An event takes 1 us."""

from harness import FIXTURE, MIB, ProfilerTest, find, pick, quoted, timed

RESULT = quoted("Kokkos::parallel_reduce: fence due to result being value, not view")
HEADER = quoted("SharedAllocationRecord<Kokkos::CudaSpace, void>: fence after copying header from HostSpace")


def reduction(label: str, microseconds: int, call: str = "reduce") -> str:
    """Kokkos waits inside the call, and fences once more after it."""
    return f" {call} {label} wait inner {microseconds - 3} end wait {RESULT} 0 "


def copy(source: str, target: str, size: int, earlier_us: int, own_us: int) -> str:
    return f" copy {source} 1 {size} {target} 2 0 wait pre {earlier_us} wait post {own_us - 2} end_copy "


class Times(ProfilerTest):
    def times(self, label: str) -> list[int]:
        times = find(self.load()["operations"], label=label)["times"]
        return [times[key] for key in ("count", "time_ns", "waits", "own_count", "own_ns")]

    def test_a_wait_for_earlier_kernels_is_not_a_calls_own_time(self) -> None:
        self.report_of(reduction("dot", 20) + "kernel axpy" + reduction("dot", 500) + reduction("dot", 30))
        self.assertEqual(self.times("dot"), [3, 550_000, 3, 1, 30_000])  # nor is a first launch

    def test_a_reduction_into_a_view_neither_waits_nor_takes_a_later_fence(self) -> None:
        self.report_of("reduce kept end wait mine 900 reduce kept end" + reduction("dot", 70))
        self.assertEqual(self.times("kept"), [2, 2000, 0, 0, 0])
        self.assertEqual(self.times("dot"), [1, 70_000, 1, 0, 0])

    def test_a_copys_own_time_follows_its_first_fence(self) -> None:
        self.report_of("kernel axpy" + copy("Cuda u", "Host Scalar", 8, 900, 10))
        self.assertEqual(self.times("u"), [1, 911_000, 1, 1, 10_000])

    def test_a_types_name_is_no_label(self) -> None:
        names = ("CombinedFunctorReducer<solve()::<lambda(int)>>", "__nv_hdl_wrapper_t<false>")
        report = self.report_of("".join(reduction(name, 10) for name in names))
        self.assertEqual(pick(report["operations"], "label", "count"), [("", 2)])

    def test_endless_labels_keep_the_totals_exact(self) -> None:
        report = self.report_of("".join(reduction(f"dot{i}", 10) for i in range(5000)))
        rows = report["operations"]
        self.assertEqual([sum(row[key] for row in rows) for key in ("count", "time_ns")], [5000, 50_000_000])
        self.assertEqual(len(rows), 4097)


class DropIn(ProfilerTest):
    def saving_us(self, events: str) -> float:
        return float(self.report_of_one_second(events)["gain"]["drop_in_saving_ns"] / 1000)

    def test_is_priced_by_this_runs_own_times(self) -> None:
        for scale in (1, 3):
            step = reduction("quick", 20 * scale) + reduction("long", 120 * scale)
            self.assertAlmostEqual(self.saving_us(step * 100), 100 * scale * (3 + 18), delta=1)
        self.assert_has(self.text(), "Step 2, the drop-in: saves about 0.6%", "DropIn.cmake")

    def test_other_kernels_time_is_not_saved(self) -> None:
        step = reduction("quick", 20) + "kernel stencil" + reduction("behind", 5000)
        self.assertAlmostEqual(self.saving_us(step * 100), 100 * (3 + 3), delta=1)

    def test_includes_caching_and_headers(self) -> None:
        views = f" allocate Cuda a 1 8 wait {HEADER} 9 free Cuda a 1 8" * 10
        self.assertAlmostEqual(self.saving_us(timed("flux", 1000) + views), 19_000 + 80, delta=1)

    def test_only_the_copies_that_stiva_speeds_up(self) -> None:
        for source, target, size, expected in [
            ("Cuda", "Host", 16 * MIB, 600),
            ("Host", "Cuda", 16 * MIB, 600),
            ("Cuda", "Host", 8, 150),
            ("Host", "Cuda", 8, 0),
            ("Cuda", "Host", MIB, 0),
            ("Cuda", "CudaHostPinned", 16 * MIB, 0),
            ("Cuda", "Cuda", 16 * MIB, 0),
        ]:
            with self.subTest(source=source, target=target, size=size):
                events = copy(f"{source} a", f"{target} b", size, 50, 1000)
                self.assertAlmostEqual(self.saving_us(events), expected, delta=1)

    def test_stivas_own_calls_have_nothing_more_to_give(self) -> None:
        self.assertEqual(self.saving_us(" reduce dot poll sleep 1 end" * 100), 0)

    def test_says_when_it_cannot_be_estimated(self) -> None:
        for events, cause in [
            (" host_reduce dot sleep 1 end" * 9, "None ran on CUDA or HIP"),
            (f" kernel stencil {reduction('behind', 900)}" * 9, "it saves less than that"),
            (f"{reduction('seen', 20)} wait {RESULT} 9", "has replaced"),
        ]:
            self.assertIsNone(self.report_of(events)["gain"]["drop_in_saving_ns"])
            self.assert_has(self.text(), "the drop-in: the gain cannot be estimated", cause)
        self.assertIn("earlier release", self.stiva("report", FIXTURE).stdout.split("Step 2")[1])

    def test_is_not_advised_twice(self) -> None:
        self.assertIsNone(self.report_of("drop_in" + reduction("dot", 20))["gain"]["drop_in_saving_ns"])
        self.assertIn("the drop-in: already on", self.text())
        self.assertNotIn("DropIn.cmake", self.text())

    def test_names_the_reductions_that_could_stay_on_the_device(self) -> None:
        step = (
            reduction("alpha", 300)
            + "reduce kept end reduce beta poll sleep 1 end"
            + reduction("size", 90, "scan")
        )
        report = self.report_of_one_second(reduction("once", 50_000) + step * 100)
        self.assertEqual(pick(report["operations"], "label")[:3], [("beta",), ("once",), ("alpha",)])
        third = self.text().split("\n\n")[3]
        self.assertRegex(third, r'stay on the device.*\n +"beta" at replay.cpp.* 100 waits\n +"alpha" at .*$')


class Edits(ProfilerTest):
    def third_step(self, step: str) -> str:
        self.report_of_one_second(step * 100)
        return self.text().split("\n\n")[3]

    def test_fills_and_copies_on_the_device_are_named(self) -> None:  # as in ExaMPM
        third = self.third_step(
            copy("Host Scalar", "Cuda mass", MIB, 50, 300)
            + copy("Cuda old", "Cuda new", MIB, 50, 200)
            + copy("Cuda result", "Host mirror", MIB, 50, 900)
            + copy("Host mirror", "Cuda input", MIB, 50, 900)
            + f" copy Host (none) 1 {MIB} Cuda queued 2 0 end_copy "
        )
        self.assert_has(third, "5.0% of the run", "Kokkos::deep_copy(exec, view, 0.0)")
        self.assertRegex(third, r'\n +"mass" at replay.cpp.*: 30 ms in 100 waits\n +"new" at .* 100 waits$')

    def test_nothing_is_advised_where_an_instance_would_save_little(self) -> None:
        for step in (
            "kernel stencil" + copy("Host Scalar", "Cuda mass", MIB, 5000, 10),
            f" copy Host (none) 1 {MIB} Cuda mass 2 0 sleep 1 end_copy ",
            f" copy Cuda old 1 {MIB} Cuda new 2 0 end_copy ",
            f" copy Host Scalar 1 {MIB} Host mass 2 0 fence pre sleep 1 fence post end_copy ",
        ):
            self.assertEqual(self.third_step(step), "Step 3, edits: none stands out")

    def test_many_queued_copies_call_for_a_batch(self) -> None:  # as in AthenaK
        third = self.third_step(f" copy Cuda old 1 {MIB} Cuda block 2 0 sleep 1 end_copy ")
        self.assertRegex(third, r'10.0% of the run. A stiva::CopyBatch.*\n +"block" at .* in 100 calls$')

    def test_a_programs_own_fences_matter_when_they_are_many(self) -> None:  # as in Omega_h
        fence = quoted("Kokkos::fence: Unnamed Global Fence")
        many = self.third_step(f"reduce kept end wait {fence} 10 " * 50)
        self.assertIn("Kokkos::fence() and exec.fence() took 5.0% of the run", many)
        for step in (f"reduce kept end wait {fence} 5000 ", f"reduce kept end wait {fence} 0 " * 50):
            self.assertEqual(self.third_step(step), "Step 3, edits: none stands out")

    def test_a_temporary_is_worth_an_edit_for_its_fences(self) -> None:  # as in LULESH
        step = timed("strain", 100, 1)
        self.assertEqual(self.third_step(step), "Step 3, edits: none stands out")
        fenced = step.replace(" free ", f" wait {HEADER} 300 free ")
        self.assertIn('Start with "strain"', self.third_step(fenced))

    def test_cached_temporaries_are_worth_an_edit_for_their_frees(self) -> None:  # under the drop-in
        self.assertIn('Start with "strain"', self.third_step(timed("strain", 1, 40)))
