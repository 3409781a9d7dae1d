// SPDX-License-Identifier: Apache-2.0
// Draws the charts and sorts the tables. A label only ever becomes a text node.
"use strict";

const COLOURS = ["#3d77b8", "#e58a2e", "#4ea36a", "#cf5560", "#8a6cc0", "#3aafb9",
                 "#c9b037", "#d67fb5", "#8c6a55", "#9bc56b", "#8fb4e3", "#f0b98a"];
const OTHER_COLOUR = "#a9b1bc";
const PLOT = { width: 1050, height: 260, left: 70, right: 1036, top: 24, bottom: 236 };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function withUnit(value, base, units) {
  let unit = 0;
  for (; value >= base && unit + 1 < units.length; ++unit) value /= base;
  return `${Number(value.toFixed(2))} ${units[unit]}`;
}
const formatSize = (bytes) => withUnit(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
const formatTime = (nanoseconds) => withUnit(nanoseconds, 1000, ["ns", "\u00b5s", "ms", "s"]);

// The largest labels, those that stay longest at the bottom, under one layer for the rest.
function layersOf(space) {
  const span = (i) => (space.times[i + 1] ?? space.duration) - space.times[i];
  const layers = space.series.slice(0, COLOURS.length).map((bytes, index) => ({
    name: space.labels[index] || "(no label)",
    colour: COLOURS[index],
    bytes,
    presence: bytes.reduce((sum, value, i) => sum + (value > 0 ? span(i) : 0), 0),
  }));
  layers.sort((a, b) => b.presence - a.presence);
  const rest = space.totals.map((total, i) => layers.reduce((left, layer) => left - layer.bytes[i], total));
  if (rest.some((bytes) => bytes > 0)) layers.push({ name: "others", colour: OTHER_COLOUR, bytes: rest });
  return layers;
}

function drawAxes(picture, x, y, duration, highest) {
  const sizeStep = 2 ** Math.max(0, Math.ceil(Math.log2(highest / 5)));
  for (let bytes = 0; bytes <= highest; bytes += sizeStep) {
    picture.append(svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y(bytes), y2: y(bytes) }),
                   svg("text", { x: PLOT.left - 8, y: y(bytes) + 4, "text-anchor": "end" }, formatSize(bytes)));
  }
  const decade = 10 ** Math.floor(Math.log10(duration / 8));
  const timeStep = decade * [1, 2, 5, 10, 20].find((factor) => duration / (decade * factor) <= 8);
  for (let time = 0; time <= duration; time += timeStep) {
    const anchor = x(time) > PLOT.right - 20 ? "end" : "middle";
    picture.append(svg("text", { x: x(time), y: PLOT.bottom + 17, "text-anchor": anchor }, formatTime(time)));
  }
}

function markPeak(picture, left, top, bytes) {
  const anchor = left > PLOT.right - 120 ? "end" : "start";
  picture.append(svg("circle", { cx: left, cy: top, r: 4.5 }),
                 svg("text", { class: "peak", x: left, y: top - 9, "text-anchor": anchor }, `peak ${formatSize(bytes)}`));
}

const swatch = (layer) => html("span", { class: "swatch", style: `background: ${layer.colour}` });

function showDetailsOnHover(chart, picture, space, layers, x) {
  const cursor = svg("line", { class: "cursor", y1: PLOT.top, y2: PLOT.bottom, visibility: "hidden" });
  const details = html("div", { class: "details", hidden: "" });
  const line = (name, bytes) => html("div", {}, name, html("span", {}, formatSize(bytes)));
  const hide = () => {
    details.hidden = true;
    cursor.setAttribute("visibility", "hidden");
  };
  picture.append(cursor);
  chart.append(details);
  picture.addEventListener("pointerleave", hide);
  picture.addEventListener("pointermove", (event) => {
    const box = picture.getBoundingClientRect();
    const share = (event.clientX - box.left) / box.width;
    // A peak may be narrower than a pixel, so the pointer snaps to it.
    const isAtPeak = Math.abs(share * PLOT.width - x(space.peakTime)) < 5;
    const left = isAtPeak ? x(space.peakTime) : share * PLOT.width;
    const i = isAtPeak ? space.totals.indexOf(space.peak) : space.times.findLastIndex((time) => x(time) <= left);
    if (i < 0 || left > PLOT.right) return hide();
    const live = layers.filter((layer) => layer.bytes[i] > 0).reverse();
    details.replaceChildren(
      line(html("b", {}, `In use from ${formatTime(space.times[i])}`), space.totals[i]),
      ...live.map((layer) => line(html("span", {}, swatch(layer), layer.name), layer.bytes[i])),
      line(html("span", {}, "Held from Kokkos"), space.held[i]));
    details.style.cssText = share < 0.5 ? `left: ${share * 100 + 2}%` : `right: ${102 - share * 100}%`;
    details.hidden = false;
    fill(cursor, { x1: left, x2: left, visibility: "visible" }, []);
  });
}

function drawChart(space) {
  const duration = Math.max(space.duration, 10);
  const highest = space.held.reduce((most, bytes) => Math.max(most, bytes), Math.max(space.peak, 1));
  const x = (time) => PLOT.left + (PLOT.right - PLOT.left) * time / duration;
  const y = (bytes) => PLOT.bottom - (PLOT.bottom - PLOT.top) * bytes / highest;
  const steps = (levels) => `M${x(space.times[0])},${y(0)}` +
    levels.map((bytes, i) => `V${y(bytes).toFixed(1)}H${x(space.times[i + 1] ?? duration).toFixed(2)}`).join("");

  const title = `${space.name} memory over time` + (space.rank === null ? "" : `, on rank ${space.rank}`);
  const picture = svg("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": title });
  drawAxes(picture, x, y, duration, highest);
  const layers = layersOf(space);
  let tops = space.times.map(() => 0);
  const areas = layers.map((layer) => {
    tops = tops.map((top, i) => top + layer.bytes[i]);
    return svg("path", { class: "layer", d: `${steps(tops)}V${y(0)}Z`, fill: layer.colour });
  });
  picture.append(...areas.reverse());
  const legend = html("div", { class: "legend" }, ...layers.map((layer) => html("span", {}, swatch(layer), layer.name)));
  if (space.held.some((bytes, i) => bytes !== space.totals[i])) {
    // Drawn only where it differs, so that it does not hide the layers.
    const outline = space.held.map((bytes, i) => {
      if (bytes === space.totals[i]) return "";
      const isJoined = i > 0 && space.held[i - 1] !== space.totals[i - 1];
      return `${isJoined ? "L" : "M"}${x(space.times[i])},${y(bytes)}H${x(space.times[i + 1] ?? duration)}`;
    });
    picture.append(svg("path", { class: "held", d: outline.join("") }));
    legend.append(html("span", {}, html("span", { class: "swatch dashed" }), "held from Kokkos"));
  }
  markPeak(picture, x(space.peakTime), y(space.peak), space.peak);
  const chart = html("section", { class: "chart" }, html("h2", {}, title), picture, legend);
  showDetailsOnHover(chart, picture, space, layers, x);
  return chart;
}

function sortBy(header) {
  const isNumber = header.classList.contains("number");
  const order = header.getAttribute("aria-sort");
  const isDescending = order === null ? isNumber : order === "ascending";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  const compare = isNumber
    ? (a, b) => a.dataset.number - b.dataset.number
    : (a, b) => a.textContent.trim().localeCompare(b.textContent.trim(), "en", { numeric: true });
  const body = header.closest("table").tBodies[0];
  const column = header.cellIndex;
  body.append(...[...body.rows].sort((a, b) => (isDescending ? -1 : 1) * compare(a.cells[column], b.cells[column])));
}

for (const header of document.querySelectorAll("th")) header.addEventListener("click", () => sortBy(header));
const charts = document.getElementById("charts");
charts.append(...JSON.parse(charts.dataset.spaces).filter((space) => space.times.length > 0).map(drawChart));
