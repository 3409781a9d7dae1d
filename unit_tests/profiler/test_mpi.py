# SPDX-License-Identifier: Apache-2.0
"""A real MPI run of three ranks, through to the page."""

import subprocess

from harness import MIB, ProfilerTest, pick, setting

FILES = ["p.0.json", "p.1.json", "p.2.json"]


class Ranks(ProfilerTest):
    def launch(self, *arguments: str) -> int:
        command = [*setting("MPIEXEC").split(), setting("COMMAND"), "run", "-o", "p.json", "--"]
        return subprocess.call(
            [*command, setting("RANKS"), *arguments],
            cwd=self.directory,
            stdin=subprocess.DEVNULL,
            timeout=300,
        )

    def test_through_to_the_page(self) -> None:
        self.assertEqual((self.launch(), self.files()), (0, FILES))
        report = self.report(*FILES)
        self.assertEqual(report["notes"], [])
        self.assertEqual(pick(report["temporaries"], "label", "count", "ranks"), [("halo", 30, 3)])
        self.assertEqual(
            pick(report["spaces"][0]["rank_peaks"], "rank", "peak_bytes"),
            [(1, 7 * MIB), (0, 5 * MIB), (2, 5 * MIB)],
        )

        page = self.open(*FILES)
        self.assertEqual(
            page.rows("What rank 1 has more of"), [["halo", "View", "3.00 MiB", "1.00 MiB", "2.00 MiB"]]
        )
        self.assertEqual(page.legend(), {"state": "4.00 MiB", "halo": "3.00 MiB"})
        page.value("document.querySelector('.chart select').focus()")
        page.press("END")
        self.assertIn("on rank 2", page.texts(".chart h2")[0])
        self.assertEqual(page.legend(), {"state": "4.00 MiB", "halo": "1.00 MiB"})

    def test_one_rank_aborts(self) -> None:
        self.assertNotEqual(self.launch("abort"), 0)
        report = self.report(*FILES)  # the launcher ends the others, each in its own way
        self.assertRegex(" ".join(report["notes"]), r"On rank 1, the program was ended by signal 6 ")
        live = self.report(FILES[1])["last_moment"]["live"]
        self.assertEqual(pick(live, "label", "bytes")[:2], [("state", 4 * MIB), ("halo", 3 * MIB)])
