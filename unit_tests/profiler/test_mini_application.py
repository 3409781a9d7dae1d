# SPDX-License-Identifier: Apache-2.0
"""The finite-volume example on the default back end, through to the page."""

from harness import ProfilerTest, find, pick, setting


class MiniApplication(ProfilerTest):
    def test_through_to_the_page(self) -> None:
        self.stiva("run", "-o", "p.json", "--", setting("MINI_APPLICATION"), "--cells", "26", "--steps", "12")
        report = self.report("p.json")
        self.assertEqual(
            dict(pick(report["temporaries"], "label", "count")),
            {"flux x": 24, "flux y": 24, "flux z": 24, "rate": 12, "midpoint": 12},  # and not its state
        )
        self.require_timed_calls()
        self.assertTrue(report["gain"]["measured"])
        for temporary in report["temporaries"]:
            self.assertEqual(temporary["timed_count"], temporary["count"])
            self.assertIn("finite_volume::plain::", temporary["sites"][0]["frames"][0]["function"])

        page = self.open("p.json")
        live = {row[0]: row[3] for row in page.rows("Peak of")}
        self.assertEqual(live["state"], "171.50 KiB")
        self.assertLessEqual(live.items(), page.legend().items())
        for region in ("plain step", "stiva step"):
            page.click(".chart button", "A few steps")
            self.assertIn("Every change", page.texts(".merged")[0])
            self.assertIn(page.texts("rect.region").count(region), (3, 4))

    def test_a_second_run_shows_what_the_port_did(self) -> None:
        for variant in ("plain", "stiva"):
            command = [setting("MINI_APPLICATION"), "--cells", "8", "--steps", "12", "--variant", variant]
            self.stiva("run", "-o", f"{variant}.json", "--", *command)
        changes = self.report("stiva.json", "--baseline", "plain.json")["changes"]
        flux = find(changes["labels"], name="flux x")
        self.assertEqual((flux["before"]["count"], flux["after"]["count"]), (26, 0))
        self.assertIn(
            "OVER  allocations",
            self.stiva("check", "plain.json", "--baseline", "stiva.json", status=1).stdout,
        )
