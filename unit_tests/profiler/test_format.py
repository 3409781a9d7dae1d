# SPDX-License-Identifier: Apache-2.0
"""The file format: version-1.json and version-2.json must open for ever, and are never written again."""

import json
import re
from collections.abc import Iterator
from typing import Any

from harness import FIXTURE, MIB, Json, ProfilerTest, pick


def members(value: Json) -> Iterator[tuple[Json, Any]]:
    """Each container and key below `value`; of an array, the last element."""
    keys = list(value) if isinstance(value, dict) else [-1] if isinstance(value, list) and value else []
    for key in keys:
        yield value, key
        yield from members(value[key])


def keys_in(value: Json) -> set[str]:
    return {key for _, key in members(value) if isinstance(key, str)}


class VersionOne(ProfilerTest):
    def test_opens_whole(self) -> None:
        report = self.report(FIXTURE)
        self.assertEqual((report["format_version"], report["program"]), (1, "solver"))
        self.assertEqual(
            pick(report["spaces"], "name", "peak_bytes", "peak_held_bytes", "peak_region", "reserve_bytes"),
            [("Cuda", 13 * MIB + 1000, 14 * MIB + 1000, "limit", MIB - 4096), ("Host", 800, 800, "", 0)],
        )
        self.assertEqual(
            pick(report["spaces"][0]["live_at_peak"], "label", "kind", "bytes"),
            [
                ("state", "allocation", 8 * MIB),
                ("flux", "allocation", 4 * MIB),
                ("stage", "scratch", MIB - 4096),
                ("halo", "buffer", 4096),
                ('\u0394 "slope"\\\n', "allocation", 1000),
            ],
        )
        self.assertEqual(
            pick(report["temporaries"], "space", "count", "bytes", "fences", "region"),
            [("Cuda", 3, 12 * MIB, 3, "step"), ("Cuda", 3, 3000, 0, "limit")],
        )
        self.assertEqual(
            pick(report["regions"], "name", "parent", "calls", "allocations", "loans", "fences"),
            [
                ("", 0, 1, 9, 4, 4),
                ("step", 0, 3, 6, 3, 3),
                ("limit", 1, 3, 3, 0, 0),
                ("output", 0, 1, 0, 0, 1),
            ],
        )
        self.assertEqual(
            pick(report["copies"], "direction", "from_label", "to_label", "count", "bytes"),
            [("fill", "Scalar", "state", 1, 8 * MIB), ("to_host", "halo", "probe", 1, 800)],
        )
        self.assertEqual(
            pick(report["fences"], "name", "count"), [("Kokkos::View::initialization", 3), ("done", 1)]
        )

    def test_opens_after_an_editor(self) -> None:
        profile = self.load(FIXTURE)
        pretty = json.dumps(profile, indent="\t", ensure_ascii=False, sort_keys=True).replace("\n", "\r\n")
        for content in (
            FIXTURE.read_bytes().replace(b"\n", b"\r\n"),
            pretty.encode("utf-8-sig"),
            json.dumps(profile | {"a later addition": [{}]}).encode(),
        ):
            (self.directory / "edited.json").write_bytes(content)
            self.assertEqual(self.report("edited.json"), self.report(FIXTURE))

    def test_every_key_is_still_written_and_is_documented(self) -> None:
        calls = "call cuMemAlloc Cuda 9000 8 1 call cuMemAlloc Cuda 0 8 1"  # the second fails
        self.report_of(
            f"push r allocate Host a 1 8 copy Host a 1 8 Host a 1 0 reduce dot end fence f {calls} pop"
        )
        written = keys_in(self.load())
        self.assertLessEqual(keys_in(self.load(FIXTURE)), written)
        manual = (FIXTURE.parents[2] / "docs/profile-format.md").read_text(encoding="utf-8")
        documented = set(re.findall(r"`(\w+)`", manual))
        self.assertEqual(
            (written | keys_in(self.report("p.json", "--baseline", FIXTURE))) - documented, {"r"}
        )


class VersionTwo(ProfilerTest):
    """Of a run that a signal ended."""

    path = FIXTURE.with_name("version-2.json")

    def test_opens_whole(self) -> None:
        report = self.report(self.path)
        self.assertIn("was ended by signal 15", report["notes"][0])
        self.assertEqual(pick(report["last_moment"]["live"], "label", "bytes"), [("state", 8 * MIB)])
        self.assertEqual(report["last_moment"]["failure"]["bytes"], 1 << 40)
        self.assertEqual(
            pick(report["temporaries"], "label", "count", "bytes", "time_ns", "saving_ns", "region"),
            [("flux", 6, 6 * MIB, 600_000, 500_000, "step")],
        )
        self.assertEqual(pick(report["temporaries"][0]["sites"][0]["frames"], "function")[-1], ("main",))
        self.assertEqual(pick(report["direct"], "label", "count"), [("cuMemAllocAsync", 6)])
        self.assertIn('scratch.template zeros<ViewType>("flux"', self.stiva("report", self.path).stdout)

    def test_its_window_of_every_change_reaches_the_page(self) -> None:
        page = self.open(self.path)
        page.click(".chart button", "A few steps")
        page.value("document.querySelector('.chart svg').focus()")
        page.press("ARROW_RIGHT")
        self.assertIn("flux came (1.00 MiB)", page.texts(".moment")[0])


class BadInput(ProfilerTest):
    def assert_file_refused(self, content: str | bytes, *words: str) -> None:
        (self.directory / "bad.json").write_bytes(content.encode() if isinstance(content, str) else content)
        self.assert_refused(["report", FIXTURE, "bad.json"], '"bad.json"', *words)
        self.assert_refused(["check", "bad.json", "--max-peak", "1G"], '"bad.json"', *words)

    def test_missing_or_empty(self) -> None:
        self.assert_refused(["report", "absent.json"], '"absent.json"', "No such file")
        self.assert_refused(["report", "."], "directory")
        self.assert_file_refused("", "empty")
        self.assert_file_refused("\r\n", "empty")

    def test_the_name_that_was_given_to_a_run_under_mpi(self) -> None:
        self.assertNotIn("MPI", self.stiva("report", "p.json", status=2).stderr)
        self.replay("finalize", env={"PMI_RANK": "0"})
        self.assert_refused(["report", "p.json"], "No such file", '"p.0.json"')
        self.assert_refused(["check", "p.json", "--max-peak", "1G"], '"p.0.json"')

    def test_cut_off_anywhere(self) -> None:
        whole = FIXTURE.read_bytes().rstrip()
        for length in [*range(1, len(whole), 211), len(whole) - 1]:
            self.assert_file_refused(whole[:length], "cut off")

    def test_foreign(self) -> None:
        contents: tuple[str | bytes, ...] = (
            "a,b\n1,2\n",
            b"\x89PNG\0\xff",
            "[1]",
            "7",
            '{"traceEvents": []}',
            '{"format": 1}',
            "1e999",
        )
        for content in contents:
            self.assert_file_refused(content, "not a Stiva profile")
        self.assert_file_refused(json.dumps(self.report(FIXTURE)), "not a Stiva profile")
        self.assert_file_refused(FIXTURE.read_text().encode("utf-16"), "UTF-8")

    def test_newer_version(self) -> None:
        self.assert_file_refused(
            '{"format": "stiva-profile", "format_version": 3}', "version 3", "newer stiva"
        )

    def test_limits(self) -> None:
        self.assert_file_refused("[" * 1_000_000, "limit of 64")
        with (self.directory / "large.json").open("wb") as file:
            file.truncate(129 * MIB)
        self.assert_refused(["report", "large.json"], "large.json", "limit of 128")

    def test_large_file_with_little_memory(self) -> None:
        limited = [*self.with_address_limit(2_000_000), "report"]
        large = FIXTURE.read_text().replace('"time_ns":[87154,', '"time_ns":[' + "{}," * 40_000_000)
        (self.directory / "large.json").write_text(large)
        self.assert_has(self.execute(*limited, "large.json", status=2).stderr, "out of memory", "large.json")
        self.assertIn("Peak of Cuda", self.execute(*limited, FIXTURE).stdout)

    def test_damage_is_named(self) -> None:
        profile = self.load(FIXTURE)
        profile["labels"][2]["bytes"] = -1
        self.assert_file_refused(json.dumps(profile), "labels[2].bytes must be a whole number")
        del profile["spaces"][1]["name"]
        self.assert_file_refused(json.dumps(profile), "spaces[1].name is missing")

    def test_no_index_of_todays_keys_crashes_it(self) -> None:
        self.report_of("push r allocate Host a 1 8 copy Host a 1 8 Host a 1 0 pop")
        profile = self.load()
        site, operation, window = (
            profile["labels"][0]["sites"][0],
            profile["operations"][0],
            profile["windows"][0],
        )
        places = [(site, "stack"), (site["places"][0], "region"), (operation, "stack"), (operation, "copy")]
        for container, key in [*places, (window["label"], 0)]:
            sound, container[key] = container[key], 999
            self.assert_file_refused(json.dumps(profile), "refers to an entry that is not there")
            container[key] = sound

    def test_no_value_crashes_it(self) -> None:
        profile = self.load(FIXTURE)
        indices = {"space", "from_space", "to_space", "region", "peak_region", "parent", "format_version"}
        for container, key in list(members(profile)):
            sound = container[key]
            is_index = key in indices or key == "label" or container is profile["spans"]["region"]
            container[key] = 2**64 - 1
            (self.directory / "odd.json").write_text(json.dumps(profile))
            is_refused = is_index or not (sound is None or type(sound) is int)
            with self.subTest(key=key):
                self.stiva("report", "odd.json", "--html", "h", "--trace", "t", status=2 if is_refused else 0)
            container[key] = sound
