# SPDX-License-Identifier: Apache-2.0
"""The HTML page, used as a reader would."""

import re
from typing import TYPE_CHECKING

from harness import FIXTURE, HOSTILE, MIB, ProfilerTest, quoted, temporary, timed

if TYPE_CHECKING:
    from browser import Page

STEP = f"push step push flux {temporary('flux', 4 * MIB, 1)} pop {temporary('slope', MIB, 1)} pop "
LONG_RUN = f"allocate Cuda state 1 {8 * MIB} " + STEP * 3000


def time_axis(page: "Page") -> list[str]:
    return [text for text in page.texts(".chart text") if re.fullmatch(r"[\d.]+ [num]?s", text)]


class Reading(ProfilerTest):
    def test_labels_stay_text_and_nothing_is_fetched(self) -> None:
        self.report_of(f"push {quoted(HOSTILE)} {temporary(HOSTILE, 450)} pop")
        page = self.open("p.json")
        self.assertEqual(page.legend(), {HOSTILE: "450 B"})
        self.assertEqual(
            page.rows("Temporaries")[0][0], HOSTILE.replace("\n", "\\n").replace("\x1b", "\\x1b")
        )
        self.assertEqual(page.value("[document.images.length, 'hit' in window]"), [0, False])
        self.assertEqual(page.value("performance.getEntriesByType('resource').length"), 0)

    def test_advice_has_the_lines_to_write_and_terms_are_explained(self) -> None:
        self.report_of(timed("flux", 10_000))
        page = self.open("p.json")
        self.assertIn("stiva::ScratchLock scratch(exec);", page.texts("pre")[2])
        self.assert_has(
            page.texts(page.section("Terms"))[0], "Loan:", "Host waited:", "Total size:", "Live size:"
        )
        self.assertNotIn("Bytes", page.texts("th"))
        self.assertEqual(page.texts("td details > div"), [])
        page.click("td summary")
        self.assertRegex(page.texts("td details > div")[-1], r"from .*replay.cpp:\d+ in main")

    def test_version_one(self) -> None:
        page = self.open(FIXTURE)
        self.assertEqual(page.texts(".chart h2"), ["Cuda memory over time", "Host memory over time"])
        self.assertEqual(len(page.legend()), 5)
        self.assertEqual(page.texts(".chart:first-child text.region").count("step"), 3)

    def test_long_labels_are_shortened_and_whole_on_demand(self) -> None:
        labels = [letter * 300 for letter in "abc"]
        self.report_of("".join(f" allocate Cuda {label} {i} 8" for i, label in enumerate(labels, 1)))
        page = self.open("p.json")
        self.assertEqual(set(page.each(".scroll", "node.scrollWidth - node.clientWidth")), {0})
        self.assertLess(page.each(".legend", "node.offsetHeight")[0], 60)
        for selector in ("td summary", ".legend summary"):
            is_whole = "node.firstChild.scrollWidth <= node.firstChild.clientWidth"
            self.assertFalse(page.each(selector, is_whole)[0])
            page.click(selector, labels[0])
            self.assertTrue(page.each(selector, is_whole)[0])

    def test_qualified_names_push_no_column_out_of_view(self) -> None:
        labels = [f"Kokkos::SortImpl::BinSortFunctor::{name}" for name in ("sorted_values", "sort_order")]
        region = "Library::Hierarchy::compute_linear_ordering"
        self.report_of(f"push {region}" + "".join(timed(label, 100) for label in labels) + "pop")
        page = self.open("p.json", width=1000)
        self.assertEqual(set(page.each(".scroll", "node.scrollWidth - node.clientWidth")), {0})
        self.assertEqual(set(page.each(".legend summary > *", "node.scrollWidth - node.clientWidth")), {0})


class Chart(ProfilerTest):
    def test_zoom_to_every_event_of_a_few_steps(self) -> None:
        self.report_of(LONG_RUN)
        page = self.open("p.json")
        self.assertIn("12001 changes are merged", page.texts(".merged")[0])
        whole = time_axis(page)
        x, y = page.centre(".chart svg")
        page.point((x, y), (x + 100, y))
        self.assertNotEqual(time_axis(page), whole)
        page.click(".chart button", "Whole run")
        self.assertEqual(time_axis(page), whole)

        page.click(".chart button", "A few steps")
        self.assertIn("Every change", page.texts(".merged")[0])
        self.assertIn(page.texts("rect.region").count("step"), (3, 4))
        page.value("document.querySelector('.chart svg').focus()")
        seen = []
        for _ in range(12):
            page.press("ARROW_RIGHT")
            seen.append(sorted(page.legend()))
        self.assertEqual(seen, [["flux", "state"], ["state"], ["slope", "state"], ["state"]] * 3)

    def test_peak_is_the_tables(self) -> None:
        larger = "".join(temporary(f"early {chr(65 + i)}", 9 * MIB) for i in range(36))
        at_peak = "".join(f" allocate Cuda {name} {i} {i * 333_333}" for i, name in enumerate("abcdefgh", 1))
        self.report_of(f"{larger} sleep 20 {at_peak} free Cuda h 8 0 sleep 20")
        page = self.open("p.json")
        page.point((200, page.centre(".chart svg")[1]))
        self.assertEqual(page.legend(), {})
        page.point(page.centre(".chart circle"))
        self.assertEqual(page.legend(), {row[0]: row[3] for row in page.rows("Peak of")})
        self.assertIn(page.texts(".moment")[0].split(", ")[1], page.texts(page.section("Peak of"))[0])
        self.assertEqual(len(set(page.each(".legend .swatch", "node.style.background")[:8])), 8)

    def test_each_repeating_region_and_the_peak_have_every_change(self) -> None:
        def steps(name: str) -> str:
            return f" push {name} {temporary(name, MIB, 1)} pop" * 3000

        spike = f" push output push gather {temporary('copy', 9 * MIB, 1)} pop pop"
        self.report_of(steps("plain") + spike + steps("ported"))
        page = self.open("p.json")
        self.assertGreaterEqual(len(page.texts("rect.exact")), 3)
        self.assertRegex(page.texts(".moment")[0], "^Peak: .*, in gather$")
        shown = set()
        for _ in range(5):
            page.click(".chart button", "A few steps")
            self.assertIn("Every change", page.texts(".merged")[0])
            shown |= set(page.texts("rect.region"))
        self.assertLessEqual({"plain", "ported"}, shown)
        page.click(".chart button", "Peak")
        self.assertIn("Every change", page.texts(".merged")[0])
        self.assertIn("copy", page.legend())

    def test_the_peaks_region_is_the_tables_in_a_long_run(self) -> None:
        spike = f" push step push inner {temporary('copy', 9 * MIB, 1)} pop pop "
        self.report_of(STEP * 1500 + spike + STEP * 1500)
        self.assertRegex(self.open("p.json").texts(".moment")[0], ", in inner$")

    def test_names_the_label_that_came_or_went_among_many(self) -> None:
        labels = [f"{first}{second}" for first in "abcdefghij" for second in "abcdefghijklmnopqrst"]
        self.report_of("".join(temporary(label, 300 - i, 1) for i, label in enumerate(labels)))
        page = self.open("p.json")
        page.value("document.querySelector('.chart svg').focus()")
        page.press(*["ARROW_RIGHT"] * 80)
        self.assertIn("ca came (260 B)", page.texts(".moment")[0])
        page.press("ARROW_RIGHT")
        self.assertIn("ca went (260 B)", page.texts(".moment")[0])

    def test_the_zoom_stays_when_the_peak_is_just_out_of_view(self) -> None:
        self.report_of(f"sleep 100 {temporary('peak', 9 * MIB, 1)} {temporary('a', MIB, 1)} sleep 100")
        page = self.open("p.json")
        x, y = page.centre(".chart circle")
        page.point((x + 2, y + 50), (x + 550, y + 50))
        zoomed = time_axis(page)
        page.point((70, y + 50))
        self.assertEqual(time_axis(page), zoomed)

    def test_narrow_window_with_touch_and_keys(self) -> None:
        self.report_of(f"allocate Cuda state 1 {MIB} sleep 50 {temporary('flux', MIB)} sleep 10")
        page = self.open("p.json", width=360)
        self.assertLessEqual(page.value("document.documentElement.scrollWidth"), 360)
        self.assertGreaterEqual(min(page.each(".chart text", "node.getBoundingClientRect().height")), 12)
        self.assertIn("flux", page.legend())
        spot = (120, page.centre(".chart svg")[1])
        page.point(spot, spot, "touch")
        self.assertEqual(page.legend(), {"state": "1.00 MiB"})

        page.value("[...document.querySelectorAll('.chart button')].at(-1).focus()")
        whole = time_axis(page)
        page.press("TAB", "p", "+", "+")
        self.assertIn("flux", page.legend())
        self.assertNotEqual(time_axis(page), whole)
        page.press("HOME")
        self.assertEqual(time_axis(page), whole)


class Tables(ProfilerTest):
    def test_sort_filter_and_the_way_back(self) -> None:
        self.report_of("".join(temporary(name, (20 - i) * MIB, 1) for i, name in enumerate("qwertyuiop")) * 3)
        page = self.open("p.json")
        table = page.section("Temporaries")

        def labels() -> str:
            return "".join(row[0][0] for row in page.rows("Temporaries"))

        first = labels()
        page.click(f"{table} th button", "Label")
        self.assertEqual(labels(), "eiopqrtuwy")
        page.click(f"{table} th button", "Label")
        self.assertEqual(labels(), "ywutrqpoie")
        page.click(f"{table} button", "First order")
        self.assertEqual(labels(), first)
        page.click(f"{table} input")
        page.press(" Q")
        self.assertEqual(labels(), "q")
        page.press("BACKSPACE", "a")  # which "Cuda" and the callers have
        self.assertEqual(labels(), "")
        self.assertIn("No row has", page.texts(f"{table} [role=status]")[0])

    def test_a_heading_stays_under_the_pointer(self) -> None:
        self.report_of((temporary("a", MIB, 1) + temporary("b", 2 * MIB, 1)) * 3)
        page = self.open("p.json")
        spot = page.centre(f"{page.section('Temporaries')} th.number button")
        for order in ("descending", "ascending"):
            page.point(spot, spot)
            self.assertEqual(page.each("th[aria-sort]", "node.ariaSort"), [order])

    def test_a_phone_shows_label_and_line_and_the_ends_of_long_names(self) -> None:
        names = [f"Solver::Hydrodynamics::Reconstruction::piecewise_parabolic::slope_{axis}" for axis in "xy"]
        self.report_of("".join(timed(name, 100, 1) for name in names) * 3)
        page = self.open("p.json", width=390)
        table = page.section("Temporaries")
        self.assertEqual(set(page.each(".scroll", "node.scrollWidth - node.clientWidth")), {0})
        ends = f"{table} summary > :last-child"
        self.assertLessEqual(max(page.each(ends, "node.getBoundingClientRect().right")), 390)
        self.assertLessEqual({"bolic::slope_x", "bolic::slope_y"}, set(page.texts(ends)))
        self.assertIn("replay.cpp", page.texts(f"{table} summary")[1])

    def test_a_tree_stays_a_tree(self) -> None:
        self.report_of("push z push y pop push b pop push b pop pop push c push x pop pop")
        page = self.open("p.json")
        table = page.section("Regions")
        page.click(f"{table} th button", "Region")
        self.assertEqual([row[0] for row in page.rows("Regions")], ["(whole run)", "c", "x", "z", "b", "y"])
        page.click(f"{table} input")
        page.press("y")
        self.assertEqual([row[0] for row in page.rows("Regions")], ["(whole run)", "z", "y"])

    def test_print_has_whole_tables(self) -> None:
        self.report_of("".join(f" push {'r' * (i + 1)} pop" for i in range(200)))
        page = self.open("p.json", width=700)
        hidden = "node.scrollHeight - node.clientHeight + node.scrollWidth - node.clientWidth"
        self.assertGreater(max(page.each(".scroll", hidden)), 1000)
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        self.assertEqual(max(page.each(".scroll, summary", hidden)), 0)
