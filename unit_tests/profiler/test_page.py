# SPDX-License-Identifier: Apache-2.0
"""The HTML page, in headless Chromium."""

import json
from pathlib import Path
from urllib.parse import unquote

from harness import HOSTILE, MIB, ProfilerTest, quoted, setting, temporary

OFFLINE = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]


class Page(ProfilerTest):
    def test_in_a_browser(self) -> None:
        self.report_of(
            f"allocate Cuda state 1 {8 * MIB} allocate Host probe 2 8 push {quoted(HOSTILE)}"
            + temporary("flux", 4 * MIB, 3)
            + temporary("slope", 300, 10)
            + temporary(HOSTILE, 450, 2)
            + "pop"
        )
        self.stiva("report", "p.json", "--html", "p.html")
        page = self.directory / "p.html"
        html = page.read_text(encoding="utf-8")
        self.assertNotRegex(html, r"<link|<img|<script src|@import|url\(")
        script = Path(__file__).with_name("use_page.js").read_text(encoding="utf-8")
        page.write_text(f"{html}<script>{script}</script>", encoding="utf-8")

        # Containers seldom allow Chromium's sandbox, and the page is our own.
        options = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            f"--user-data-dir={self.directory / 'browser'}",
        ]
        result = self.execute(
            setting("CHROMIUM"), *options, *OFFLINE, "--window-size=1200,900", "--dump-dom", page.as_uri()
        )
        self.assertIn("<title>seen:", result.stdout, result.stderr)
        seen = json.loads(unquote(result.stdout.split("<title>seen:")[1].split(":")[0]))

        self.assertEqual(seen["charts"], ["Cuda memory over time", "Host memory over time"])
        self.assertCountEqual(seen["legend"], ["state", "flux", "slope", HOSTILE])
        self.assertEqual((seen["layers"], seen["peak"], seen["markIsOnTop"]), (4, ["peak 12 MiB"], True))
        self.assertEqual(
            seen["details"][1:], [["flux", "4 MiB"], ["state", "8 MiB"], ["Held from Kokkos", "12 MiB"]]
        )
        odd = HOSTILE.replace("\n", "\\n").replace("\x1b", "\\x1b")
        self.assertEqual(
            seen["sorted"],
            [["slope", "flux", odd], ["flux", "slope", odd], [odd, "slope", "flux"], [odd, "flux", "slope"]],
        )
        self.assertEqual((seen["detailsStay"], seen["injected"], seen["requests"]), (False, False, 0))
