# SPDX-License-Identifier: Apache-2.0
"""stiva report and stiva check against the profiles of another run."""

from harness import FIXTURE, HOSTILE, MIB, ProfilerTest, find, pick, quoted, temporary

STATE = f" allocate Cuda state 1 {8 * MIB} "
PLAIN = (
    f" push step allocate Cuda flux 2 {2 * MIB} fence Kokkos::View::initialization"
    " reduce dot sleep 5 end free Cuda flux 2 0 pop"
)
PORTED = f" push step scratch Cuda flux 2 {MIB} reduce dot sleep 2 end release Cuda flux 2 0 pop"


class Report(ProfilerTest):
    def setUp(self) -> None:
        super().setUp()
        self.replay(STATE + PLAIN * 10 + " finalize", "before.json")
        self.replay(STATE + PORTED * 10 + f" scratch Host {quoted(HOSTILE)} 3 64 finalize")

    def test_json_has_both_figures_of_what_changed(self) -> None:
        changes = self.report("p.json", "--baseline", "before.json")["changes"]

        def both(change: dict[str, dict[str, int]]) -> list[tuple[int, ...]]:
            return pick([change["before"], change["after"]], "peak_bytes", "count", "fences")

        self.assertEqual(both(changes["run"]), [(10 * MIB, 11, 10), (9 * MIB, 1, 0)])
        self.assertEqual(pick(changes["labels"], "name", "part"), [("flux", "Cuda"), (HOSTILE, "Host")])
        self.assertEqual(both(changes["labels"][0]), [(2 * MIB, 10, 10), (MIB, 0, 0)])
        self.assertEqual(both(find(changes["regions"], name="step")), [(10 * MIB, 10, 10), (9 * MIB, 0, 0)])
        dot = find(changes["operations"], name="dot")
        self.assertEqual(dot["before"]["time_ns"] - dot["after"]["time_ns"], 30_000_000)
        self.assertIsNone(self.report("p.json")["changes"])

    def test_terminal_opens_with_it(self) -> None:
        text = self.text("--baseline", "before.json")
        self.assertIn("2.49 times as fast", text.split("\n\n")[1])
        self.assertRegex(text, r"\n  step +20.1 ms +-30 ms +9.00 MiB +-1.00 MiB +0 +-10 +0 +-10\n")
        self.assertNotIn("\x1b", text)

    def test_page_sorts_by_signed_change(self) -> None:
        page = self.open("p.json", "--baseline", "before.json")
        page.each(f"{page.section('Changes by label')} th button", "node")[5].click()
        self.assertEqual([row[5] for row in page.rows("Changes by label")], ["+64 B", "-1.00 MiB"])
        self.assertEqual(page.value("'hit' in window"), False)

    def test_a_run_against_itself(self) -> None:
        changes = self.report("p.json", "--baseline", "p.json")["changes"]
        self.assertEqual([changes[key] for key in ("spaces", "labels", "regions", "operations")], [[]] * 4)

    def test_other_releases_and_numbers_of_ranks(self) -> None:
        changes = self.report("p.json", "--baseline", FIXTURE, FIXTURE)["changes"]
        self.assertEqual(changes["operations"], [])  # which that release did not record
        self.assertIn("The baseline has 2 ranks, and this run has 1.", changes["notes"])

    def test_mistakes(self) -> None:
        self.assert_refused(["report", "p.json", "--baseline", "absent.json"], "absent.json")
        self.assert_refused(
            ["report", "p.json", "--baseline", "before.json", "--html", "before.json"], "overwritten"
        )


class Check(ProfilerTest):
    def check(self, events: str, *options: str, status: int = 0) -> str:
        self.replay(f"push step {temporary('flux', 1000, 20)} pop finalize", "before.json")
        self.replay(events + " finalize")
        return self.stiva("check", "p.json", "--baseline", "before.json", *options, status=status).stdout

    def test_each_figure_at_the_edge_of_the_margin(self) -> None:
        for margin in ("10%", "10.0 %"):
            self.check(temporary("flux", 1100, 22), "--margin", margin)
        self.assertIn(
            "OVER  peak of Cuda", self.check(temporary("flux", 1101, 22), "--margin", "10%", status=1)
        )
        self.assertIn(
            "OVER  allocations", self.check(temporary("flux", 1100, 23), "--margin", "10%", status=1)
        )

    def test_no_growth_without_a_margin(self) -> None:
        self.check(temporary("flux", 1000, 20))
        self.assertIn('"flux" (21)', self.check(temporary("flux", 1000, 21), status=1))
        self.assertIn("OVER  peak of Host", self.check(temporary("new", 1, 1, "Host"), status=1))

    def test_with_a_region_and_a_budget(self) -> None:
        events = f"{temporary('mesh', MIB)} push step {temporary('flux', 1000, 20)} pop push new pop"
        self.check(events, "--region", "step")
        self.check(events, "--region", "step", "--max-allocations", "19", status=1)
        self.assert_refused(
            ["check", "p.json", "--baseline", "before.json", "--region", "new"], "the baseline has no"
        )

    def test_mistakes_do_not_pass(self) -> None:
        for margin in ("0.05", "5", "-5%", "five%", "5,5%", "inf%", "nan%", "", "5%%"):
            self.assert_refused(["check", FIXTURE, "--baseline", FIXTURE, "--margin", margin], "--margin")
        self.assert_refused(["check", FIXTURE, "--max-peak", "1G", "--margin", "5%"], "--baseline")
        self.replay("allocate Cuda a 1 8 crash", status=9)
        self.assert_refused(["check", FIXTURE, "--baseline", "p.json"], "p.json", "cannot be judged")
