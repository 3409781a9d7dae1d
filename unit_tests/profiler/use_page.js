// SPDX-License-Identifier: Apache-2.0
// Appended to the page by test_page.py: uses it as a reader would, and writes down what it shows.
{
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const texts = (selector, within) => all(selector, within).map((node) => node.textContent);
  const chart = document.querySelector(".chart");
  const picture = chart.querySelector("svg");
  const details = chart.querySelector(".details");
  const table = document.querySelector("table");
  const labelsAfterClick = (column) => {
    all("th button", table).find((button) => button.textContent === column).click();
    return texts("td:first-child", table);
  };

  const seen = { charts: texts(".chart h2"), legend: texts(".legend > span", chart), peak: texts("text.peak", chart) };
  const mark = chart.querySelector("circle").getBoundingClientRect();
  const tops = all(".layer", chart).map((layer) => layer.getBoundingClientRect().top);
  seen.layers = tops.length;
  seen.markIsOnTop = Math.abs(Math.min(...tops) - (mark.top + mark.bottom) / 2) < 1;
  picture.dispatchEvent(new PointerEvent("pointermove", { clientX: (mark.left + mark.right) / 2 }));
  seen.details = details.offsetHeight > 0 ? all("div", details).map((line) => texts(":scope > *", line)) : [];
  picture.dispatchEvent(new PointerEvent("pointerleave"));
  seen.detailsStay = details.offsetHeight > 0;
  seen.sorted = ["Count", "Bytes", "Bytes", "Label"].map(labelsAfterClick);
  seen.injected = all("img").length > 0 || "hit" in window;
  seen.requests = performance.getEntriesByType("resource").length;
  document.title = `seen:${encodeURIComponent(JSON.stringify(seen))}:`;
}
