# SPDX-License-Identifier: Apache-2.0
"""Real Kokkos programs whose allocations are known, on every back end."""

import re
import subprocess

from harness import MIB, Environment, Json, ProfilerTest, find, pick, setting


class Cases:
    """Hides the cases from unittest until they have a back end."""

    class OnBackend(ProfilerTest):
        backend: str
        space: str

        def profile(self, program: str, env: Environment = None) -> Json:
            command = [setting("PROGRAMS"), self.backend, program]
            self.output = self.stiva("run", "-o", "p.json", "--", *command, env=env).stdout
            return self.report("p.json")

        def test_views(self) -> None:
            report = self.profile("plain")
            self.assertEqual(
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
            self.stiva("check", "p.json", "--region", "warm-up", "--max-allocations", "1", status=1)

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

        def test_label_survives(self) -> None:  # kokkos-tools#141
            self.assertEqual(
                pick(self.profile("odd_label")["temporaries"], "label", "count", "bytes"),
                [('a "quote", a \\ and a\nnewline', 2, 128)],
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


for line in subprocess.check_output([setting("PROGRAMS")], text=True).splitlines():
    name, memory_space = line.split()
    globals()[name] = type(name, (Cases.OnBackend,), {"backend": name, "space": memory_space})
